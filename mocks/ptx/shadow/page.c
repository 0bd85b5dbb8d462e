#include "ptx/shadow/page.h"

unsigned lk_page_initialized_bytes(const lk_page *page, unsigned begin, unsigned size)
{
    for (unsigned at = begin; page->initialized && at < begin + size; at = (at | 63) + 1) {
        const uint64_t unset =
            ~(page->initialized[at / 64] | lk_page_word(page, LK_WRITE, at / 64) |
              lk_page_word(page, LK_ATOMIC, at / 64)) >>
            at % 64;
        if (unset) {
            const unsigned count = at - begin + (unsigned)__builtin_ctzll(unset);
            return count < size ? count : size;
        }
    }
    return size;
}

/* Histories start as coarse as the first access allows, and split when a finer one comes. */
static bool refine(lk_page *page, unsigned shift, lk_arena *arena)
{
    const size_t count = (size_t)LK_PAGE_BYTES >> shift;
    lk_page_history *finer = lk_arena_take_zeroed(arena, count * sizeof *finer);
    if (!finer)
        return false;
    for (size_t i = 0; page->histories && i < count; i++)
        finer[i] = page->histories[i >> (page->granule_shift - shift)];
    page->histories = finer;
    page->granule_shift = shift;
    return true;
}

static inline bool concurrent(const lk_access *access, const lk_stamp *earlier)
{
    const uint32_t thread = access->stamp.thread;
    if (!earlier->flags || (access->shared && (thread ^ earlier->thread) >= LK_BLOCK_THREADS))
        return false;
    return (earlier->flags & LK_STAMP_IN_FLIGHT) ||
           !lk_order_precedes(access->order, access->block, thread, earlier->thread, earlier->time,
                              earlier->flags & LK_STAMP_STRONG);
}

static inline bool excused(const lk_stamp *read, const lk_stamp *write)
{
    return (read->flags & write->flags & LK_STAMP_STRONG) ||
           (write->flags & (LK_STAMP_PEEKABLE | LK_STAMP_REPEATED));
}

static inline bool record_read(lk_page_history *history, const lk_access *access, lk_stamp *rival)
{
    history->reads[concurrent(access, &history->reads[0])] = access->stamp;
    if (!concurrent(access, &history->write) || excused(&access->stamp, &history->write))
        return false;
    *rival = history->write;
    return true;
}

static inline bool record_write(lk_page_history *history, const lk_access *access, lk_stamp *rival)
{
    lk_stamp stamp = access->stamp;
    bool races = false;
    if (!(stamp.flags & history->write.flags & LK_STAMP_STRONG) &&
        concurrent(access, &history->write)) {
        races = !access->same_value;
        *rival = history->write;
        if (access->same_value)
            stamp.flags |= LK_STAMP_REPEATED;
    }
    for (unsigned i = 0; i < 2 && !races; i++) {
        const lk_stamp *earlier = &history->reads[i];
        races =
            !(earlier->flags & LK_STAMP_WRITES ? access->same_value : excused(earlier, &stamp)) &&
            concurrent(access, earlier);
        if (races)
            *rival = *earlier;
    }
    /* Strong writes do not race with each other, so one must not hide a plain write from the next.
     */
    if (stamp.flags & ~history->write.flags & LK_STAMP_STRONG && history->write.flags &&
        !concurrent(access, &history->write))
        history->reads[0] = history->write;
    history->write = stamp;
    if (!(stamp.flags & LK_STAMP_STRONG))
        history->reads[0].flags = history->reads[1].flags = 0;
    return races;
}

lk_race_verdict lk_page_record(lk_page *page, const lk_access *access, unsigned begin,
                               unsigned size, lk_arena *arena, lk_stamp *rival)
{
    const unsigned shift = (unsigned)__builtin_ctz(begin | size);
    if ((!page->histories || shift < page->granule_shift) && !refine(page, shift, arena))
        return LK_RACE_NO_MEMORY;
    bool races = false;
    lk_stamp ignored;
    lk_page_history *history = page->histories + (begin >> page->granule_shift);
    for (unsigned left = size >> page->granule_shift; left > 0; left--, history++) {
        lk_stamp *first = races ? &ignored : rival;
        races |= access->stamp.flags & LK_STAMP_WRITES ? record_write(history, access, first)
                                                       : record_read(history, access, first);
    }
    return races ? LK_RACE_FOUND : LK_RACE_NONE;
}

void lk_page_land(lk_page *page, unsigned begin, unsigned size, uint32_t time, bool strong)
{
    lk_page_history *history = page->histories + (begin >> page->granule_shift);
    for (unsigned left = size >> page->granule_shift; left > 0; left--, history++) {
        if (history->write.flags & LK_STAMP_IN_FLIGHT) {
            history->write.time = time;
            history->write.flags = LK_STAMP_USED | LK_STAMP_WRITES | (strong ? LK_STAMP_STRONG : 0);
        }
    }
}
