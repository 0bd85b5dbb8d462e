#include "ptx/shadow/page.h"

static uint64_t written_word(const lk_page *page, unsigned word)
{
    return page->initialized ? page->initialized[word] | lk_page_word(page, LK_WRITE, word) |
                                   lk_page_word(page, LK_ATOMIC, word)
                             : UINT64_MAX;
}

bool lk_page_is_written(const lk_page *page, unsigned begin, unsigned size)
{
    if (page->marks)
        return !lk_any_marked(page->marks + begin, size);
    const lk_span span = lk_span_of(begin, size);
    for (unsigned word = span.first; word <= span.last; word++)
        if (~written_word(page, word) & (word == span.first  ? span.head
                                         : word == span.last ? span.tail
                                                             : UINT64_MAX))
            return false;
    return true;
}

unsigned char *lk_page_marks(lk_page *page, lk_arena *arena)
{
    if (page->marks)
        return page->marks;
    page->marks = lk_arena_take_zeroed(arena, page->size);
    for (unsigned word = 0; page->marks && word < LK_PAGE_WORDS; word++) {
        for (uint64_t unset = ~written_word(page, word); unset; unset &= unset - 1) {
            const unsigned at = 64 * word + (unsigned)__builtin_ctzll(unset);
            if (at < page->size)
                page->marks[at] = LK_MARK_FRESH;
        }
    }
    return page->marks;
}

/* Histories start as coarse as the first access allows, and split when a finer one comes. */
static bool refine(lk_page *page, unsigned shift, lk_stamp_pool *pool)
{
    const size_t count = (size_t)LK_PAGE_BYTES >> shift;
    lk_stamp **finer = (lk_stamp **)lk_arena_take_zeroed(pool->arena, count * sizeof *finer);
    if (!finer)
        return false;
    for (size_t i = 0; page->histories && i < count; i++) {
        const unsigned finer_by = page->granule_shift - shift;
        lk_stamp *coarse = page->histories[i >> finer_by];
        if (i >> finer_by << finer_by == i)
            finer[i] = coarse;
        else if (!lk_history_copy(&finer[i], coarse, pool))
            return false;
    }
    page->histories = finer;
    page->granule_shift = shift;
    return true;
}

lk_race_verdict lk_page_record(lk_page *page, lk_access *access, unsigned begin, unsigned size,
                               lk_stamp_pool *pool, lk_stamp *rival)
{
    const unsigned shift = (unsigned)__builtin_ctz(begin | size);
    if ((!page->histories || shift < page->granule_shift) && !refine(page, shift, pool))
        return LK_RACE_NO_MEMORY;
    lk_race_verdict worst = LK_RACE_NONE;
    lk_stamp ignored;
    lk_stamp **history = page->histories + (begin >> page->granule_shift);
    for (unsigned done = 0, each = 1U << page->granule_shift; done < size;
         done += each, history++) {
        access->same_value =
            access->values && memcmp(page->data + begin + done, access->values + done, each) == 0;
        const lk_race_verdict verdict =
            lk_history_add(history, access, pool, worst ? &ignored : rival);
        worst = verdict > worst ? verdict : worst;
    }
    return worst;
}

void lk_page_land(lk_page *page, unsigned begin, unsigned size, const uint32_t *time)
{
    lk_stamp **history = page->histories + (begin >> page->granule_shift);
    for (unsigned left = size >> page->granule_shift; left > 0; left--, history++) {
        for (lk_stamp *stamp = *history; stamp; stamp = stamp->next) {
            if (stamp->flags & LK_STAMP_IN_FLIGHT) {
                stamp->time = time ? *time : stamp->time;
                stamp->flags = LK_STAMP_WRITES;
            }
        }
    }
}
