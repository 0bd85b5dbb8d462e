#include "ptx/shadow/poison.h"

#include "ptx/shadow/vectors.h"

enum { WORDS_AT_ONCE = 64 };

static unsigned char poison_at(const unsigned char *byte)
{
    return (unsigned char)(LK_POISON_WORD >> 8 * ((uintptr_t)byte % 4));
}

void lk_poison_fill(void *bytes, size_t size)
{
    unsigned char *at = bytes, *const end = at + size;
    for (; at < end && (uintptr_t)at % 4; at++)
        *at = poison_at(at);
    const size_t words = (size_t)(end - at) / 4;
    for (size_t i = 0; i < words; i++)
        ((uint32_t *)at)[i] = LK_POISON_WORD;
    for (at += 4 * words; at < end; at++)
        *at = poison_at(at);
}

void lk_poison_unwritten(void *bytes, const lk_byte_set *written, uint64_t offset, uint64_t size)
{
    const uint64_t end = offset + size;
    for (uint64_t at = lk_byte_set_next(written, offset, false); at < end;) {
        const uint64_t next = lk_byte_set_next(written, at, true);
        lk_poison_fill((unsigned char *)bytes + (at - offset), (next < end ? next : end) - at);
        at = lk_byte_set_next(written, next, false);
    }
}

LK_WIDEST_VECTORS static size_t first_poisoned(const uint32_t *words, size_t count)
{
    size_t at = 0;
    for (; at + WORDS_AT_ONCE <= count; at += WORDS_AT_ONCE) {
        uint32_t found = 0;
        for (size_t i = 0; i < WORDS_AT_ONCE; i++)
            found |= words[at + i] == LK_POISON_WORD ? UINT32_MAX : 0;
        if (found)
            break;
    }
    while (at < count && words[at] != LK_POISON_WORD)
        at++;
    return at;
}

static bool is_near_poison(uint32_t word)
{
    enum { NEAR = 1 << 16 };
    return word != LK_POISON_WORD && word - (LK_POISON_WORD - NEAR) <= 2 * NEAR;
}

/* A ramp of negative integers passes through the poison's value. */
static bool is_in_ramp(const unsigned char *bytes, uint64_t at, uint64_t size)
{
    const uint32_t *word = (const uint32_t *)(bytes + at);
    const bool has_before = at >= 4, has_after = at + 8 <= size;
    return (has_before || has_after) && (!has_before || is_near_poison(word[-1])) &&
           (!has_after || is_near_poison(word[1]));
}

uint64_t lk_poison_find(const void *bytes, uint64_t from, uint64_t size)
{
    from += (0 - ((uintptr_t)bytes + from)) % 4;
    for (; from + 4 <= size; from += 4) {
        from += 4 * first_poisoned((const uint32_t *)((const unsigned char *)bytes + from),
                                   (size - from) / 4);
        if (from + 4 <= size && !is_in_ramp(bytes, from, size))
            return from;
    }
    return size;
}

uint64_t lk_poison_end(const void *bytes, uint64_t at, uint64_t size)
{
    while (at + 4 <= size &&
           *(const uint32_t *)((const unsigned char *)bytes + at) == LK_POISON_WORD)
        at += 4;
    return at;
}
