#include "ptx/fast/marks.h"

#include "ptx/execute/threads.h"

/* One host thread seldom has a byte in more than three sets. */
static __attribute__((noinline)) uint64_t *make_page(lk_runner *runner, lk_byte_set *set,
                                                     uint64_t page)
{
    if (runner->team->runner_count > 1 &&
        lk_records_are_too_many(runner->team->attempt, &runner->record_bytes, sizeof(lk_byte_node),
                                3 * sizeof(lk_byte_node)))
        lk_learn(runner, LESSON_ONE_THREAD);
    uint64_t *bits = lk_byte_set_make_page(set, page, &runner->spare_leaves);
    runner->gave_up |= !bits;
    return bits;
}

/* NULL, having given up, without memory. */
SPECIALISED uint64_t *open_page(lk_runner *runner, lk_area *area, lk_use set, uint64_t page)
{
    uint64_t *bits = lk_byte_set_used_page(&area->sets[set], page);
    return __builtin_expect(bits != NULL, 1) ? bits : make_page(runner, &area->sets[set], page);
}

/* A bit for each set that a use goes into. */
static inline uint32_t sets_for(lk_use use)
{
    return 1U << use | (uint32_t)lk_is_exclusive(use) << USE_WRITE;
}

/* Words from `first` to `last` of one page. Returns whether any bit was set before. */
SPECIALISED bool set_bits(uint64_t *bits, uint64_t first, uint64_t last, uint64_t head,
                          uint64_t middle, uint64_t tail)
{
    if (!bits || bits == lk_byte_node_full.bits)
        return true;
    uint64_t before = 0, wanted = head;
    for (uint64_t word = first; word < last; word++, wanted = middle) {
        before |= bits[word] & wanted;
        bits[word] |= wanted;
    }
    before |= bits[last] & wanted & tail;
    bits[last] |= wanted & tail;
    return before;
}

SPECIALISED void mark_words(lk_runner *runner, lk_area *area, lk_use use, uint64_t first,
                            uint64_t last, uint64_t head, uint64_t middle, uint64_t tail)
{
    const uint64_t page = first / LK_PAGE_WORDS;
    first %= LK_PAGE_WORDS;
    last %= LK_PAGE_WORDS;
    EACH_LANE (set, sets_for(use))
        if (set_bits(open_page(runner, area, set, page), first, last, head, middle, tail) &&
            set == USE_WRITE)
            lk_learn(runner, LESSON_CELLS);
}

void lk_mark_word(lk_runner *runner, lk_area *area, lk_use use, uint64_t word, uint64_t bits)
{
    mark_words(runner, area, use, word, word, bits, bits, bits);
}

void lk_mark_comb(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset, uint64_t bytes,
                  uint64_t teeth)
{
    for (uint64_t part; teeth && bytes > 0; offset += part, bytes -= part) {
        part = bytes < LK_PAGE_BYTES - offset % LK_PAGE_BYTES
                   ? bytes
                   : LK_PAGE_BYTES - offset % LK_PAGE_BYTES;
        const uint64_t last = offset + part - 1, head = teeth & UINT64_MAX << offset % 64,
                       tail = UINT64_MAX >> (63 - last % 64);
        if (offset / 64 == last / 64 ? head & tail
                                     : head || teeth & tail || last / 64 - offset / 64 > 1)
            mark_words(runner, area, use, offset / 64, last / 64, head, teeth, tail);
    }
}

/* The rows that start from `at` to `last`. Returns whether any bit was set before. */
SPECIALISED bool set_rows(uint64_t *bits, uint64_t at, uint64_t last, uint64_t bytes,
                          uint64_t stride)
{
    bool before = false;
    for (; at <= last; at += stride)
        before |= set_bits(bits, at / 64, (at + bytes - 1) / 64, UINT64_MAX << at % 64, UINT64_MAX,
                           UINT64_MAX >> (0 - at - bytes) % 64);
    return before;
}

LK_WIDEST_VECTORS static void mark_rows(lk_runner *runner, lk_area *area, const lk_box *box,
                                        uint64_t offset, uint64_t count)
{
    const uint64_t bytes = box->bytes, stride = box->stride[0];
    for (uint64_t rows; count > 0; count -= rows, offset += rows * stride) {
        const uint64_t at = offset % LK_PAGE_BYTES;
        rows = 1;
        if (at + bytes > LK_PAGE_BYTES || !stride) {
            lk_mark_range(runner, area, box->use, offset, bytes);
            continue;
        }
        if (stride < LK_PAGE_BYTES)
            rows += (uint32_t)(LK_PAGE_BYTES - at - bytes) / (uint32_t)stride;
        rows = rows < count ? rows : count;
        EACH_LANE (set, sets_for(box->use))
            if (set_rows(open_page(runner, area, set, offset / LK_PAGE_BYTES), at,
                         at + (rows - 1) * stride, bytes, stride) &&
                set == USE_WRITE)
                lk_learn(runner, LESSON_CELLS);
    }
}

void lk_mark_rows(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset,
                  uint64_t count)
{
    mark_rows(runner, area, box, offset, count);
}

/* Returns whether any was set before. */
SPECIALISED bool add_bits(uint64_t *bits, unsigned first, const uint64_t *words, unsigned count)
{
    uint64_t before = 0;
    if (!bits || bits == lk_byte_node_full.bits)
        return true;
    LK_INDEPENDENT for (size_t i = 0; i < count; i++)
    {
        before |= bits[first + i] & words[i];
        bits[first + i] |= words[i];
    }
    return before;
}

LK_WIDEST_VECTORS static void mark_bits(lk_runner *runner, lk_area *area, lk_use use,
                                        uint64_t offset, const uint64_t *words, unsigned count)
{
    uint64_t shifted[LK_BLOCK_THREADS / 8 + 1];
    const unsigned shift = offset % 64;
    shifted[0] = words[0] << shift;
    for (size_t i = 1; i < count; i++)
        shifted[i] = words[i] << shift | words[i - 1] >> 1 >> (63 - shift);
    shifted[count] = words[count - 1] >> 1 >> (63 - shift);
    for (unsigned at = 0, part; at <= count; at += part) {
        const uint64_t word = (offset + UINT64_C(64) * at) / 64, page = word / LK_PAGE_WORDS;
        const unsigned first = word % LK_PAGE_WORDS;
        part = !shifted[at]                             ? 1
               : count + 1 - at < LK_PAGE_WORDS - first ? count + 1 - at
                                                        : LK_PAGE_WORDS - first;
        EACH_LANE (set, shifted[at] ? sets_for(use) : 0)
            if (add_bits(open_page(runner, area, set, page), first, shifted + at, part) &&
                set == USE_WRITE)
                lk_learn(runner, LESSON_CELLS);
    }
}

void lk_mark_bits(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset,
                  const uint64_t *words, unsigned count)
{
    mark_bits(runner, area, use, offset, words, count);
}

/* Sixty-four fields fill as many words as their stride has bytes. */
static void draw_fields(const lk_box *box, uint64_t count, uint64_t words[LK_WIDEST_COMB])
{
    const uint64_t stride = box->stride[0];
    memset(words, 0, stride * sizeof *words);
    for (uint64_t start = 0; start < count * stride; start += stride)
        for (uint64_t at = start, end = start + box->bytes; at < end; at = (at | 63) + 1)
            words[at / 64] |= low_bits((unsigned)(end - at)) << at % 64;
}

void lk_mark_fields(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset)
{
    const uint64_t stride = box->stride[0], copies = LK_WIDEST_COMB / stride;
    uint64_t words[LK_WIDEST_COMB], left = box->count[0];
    draw_fields(box, 64, words);
    for (uint64_t i = stride; i < copies * stride; i++)
        words[i] = words[i - stride];
    for (uint64_t part; left >= 64; left -= 64 * part, offset += 64 * part * stride) {
        part = left / 64 < copies ? left / 64 : copies;
        mark_bits(runner, area, box->use, offset, words, (unsigned)(part * stride));
    }
    draw_fields(box, left, words);
    mark_bits(runner, area, box->use, offset, words, (unsigned)stride);
}

void lk_mark_range(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset, uint64_t bytes)
{
    if (bytes >= LK_PAGE_BYTES) {
        if (lk_is_exclusive(use) &&
            lk_byte_set_find(&area->sets[USE_WRITE], offset, offset + bytes, true) < offset + bytes)
            lk_learn(runner, LESSON_CELLS);
        EACH_LANE (set, sets_for(use))
            runner->gave_up |= !lk_byte_set_add(&area->sets[set], offset, bytes);
        return;
    }
    lk_mark_comb(runner, area, use, offset, bytes, UINT64_MAX);
}
