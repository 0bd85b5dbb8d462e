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

/* Whether the words of its parity look like random bits, as the low halves of doubles do. A second
 * word of poison among them is no chance. */
static bool is_amid_noise(const uint32_t *words, size_t at, size_t count)
{
    enum { LOOKS = 25, VARIED = 15 };
    const size_t wanted = at / 2 > LOOKS / 2 ? at / 2 - LOOKS / 2 : 0, pairs = count / 2;
    if (pairs < LOOKS || at == 0 || at + 1 == count)
        return false;
    const size_t first = wanted < pairs - LOOKS ? wanted : pairs - LOOKS;
    bool seen[256] = {false};
    unsigned kinds = 0;
    for (size_t i = 2 * first; i < 2 * (first + LOOKS); i++) {
        if (i != at && words[i] == LK_POISON_WORD)
            return false;
        if (i != at && i % 2 == at % 2) {
            kinds += !seen[words[i] >> 24];
            seen[words[i] >> 24] = true;
        }
    }
    return kinds >= VARIED;
}

/* Whether data that a program wrote may have the poison's value here: in a ramp of negative
 * integers, as a char before padding when others show the rest of the word, or amid noise. */
static bool is_by_chance(const uint32_t *words, size_t at, size_t count)
{
    enum { REACH = 32 };
    const bool has_before = at > 0, has_after = at + 1 < count;
    if (has_before && words[at - 1] == LK_POISON_WORD)
        return false;
    if ((has_before || has_after) && (!has_before || is_near_poison(words[at - 1])) &&
        (!has_after || is_near_poison(words[at + 1])))
        return true;
    for (size_t i = at > REACH ? at - REACH : 0; i < count && i <= at + REACH; i++)
        if (i + 1 != at && words[i] != LK_POISON_WORD && words[i] >> 8 == LK_POISON_WORD >> 8)
            return true;
    return is_amid_noise(words, at, count);
}

uint64_t lk_poison_find(const void *bytes, uint64_t from, uint64_t size)
{
    const uint64_t skew = (0 - (uintptr_t)bytes) % 4;
    const uint32_t *words = (const uint32_t *)((const unsigned char *)bytes + skew);
    const size_t count = size > skew ? (size - skew) / 4 : 0;
    for (size_t at = (from + 3 - skew) / 4; at < count; at++) {
        at += first_poisoned(words + at, count - at);
        if (at < count && !is_by_chance(words, at, count))
            return skew + 4 * at;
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
