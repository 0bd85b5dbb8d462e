/* From a generic address to host bytes, through every check on the way. */
#pragma once

#include "ptx/execute/target.h"

/* What an instruction does at each lane's address. */
typedef struct {
    const lk_step *step;
    lk_access_kind kind;
    unsigned size;               /* a power of two */
    const unsigned char *values; /* of a store, lane after lane */
} lk_request;

/* The bytes at `address` for `count` lanes from `lane` on, which stand side by side. NULL if the
 * worker stopped, or if the lanes cannot be served in one piece. One lane always can be unless its
 * access is wrong, which is then reported. A page that it uses becomes recent. */
unsigned char *lk_reach(const lk_request *request, uint64_t address, unsigned lane, unsigned count);

/* The marks of `size` bytes that lk_reach has just served to a lane; NULL if it did not, or if they
 * can have none. */
unsigned char *lk_marks_at(const lk_step *step, unsigned lane, uint64_t address, unsigned size);

/* Adds an access within one page to its histories, and reports its races. */
void lk_record(const lk_request *request, lk_page *page, unsigned begin, unsigned lane,
               unsigned count);

/* For `count` lanes from `lane` on that read what the lane before them just has. Returns how many
 * of them need no further check. */
unsigned lk_reread(const lk_step *step, unsigned size, uint64_t address, unsigned lane,
                   unsigned count);

/* lk_reach for the usual case alone, a load or store of `size` bytes a lane within one page and
 * with nothing to report but races. Otherwise false, and it is as if nothing had happened. */
SPECIALISED bool lk_admit(const lk_step *step, lk_page *page, lk_access_kind kind, unsigned begin,
                          unsigned size, unsigned lane, unsigned count, const unsigned char *values)
{
    const lk_span span =
        count == 1 ? lk_span_in_word(begin, size) : lk_span_of(begin, count * size);
    if (kind != LK_READ ? page->region && !page->saved
        : page->marks   ? lk_any_marked(page->marks + begin, count * size)
                        : !lk_page_was_initialized(page, span))
        return false;
    if (page->watch == LK_WATCH_BYTES) {
        if (lk_page_overlaps(page, kind, span))
            return false;
    } else if (page->watch == LK_WATCH_HISTORIES) {
        if (step->worker->attempt->watchpoint_count)
            return false;
        lk_record(&(lk_request){step, kind, size, kind == LK_WRITE ? values : NULL}, page, begin,
                  lane, count);
    } else if (!page->owners || (step->op->flags & FLAG_NON_COHERENT) ||
               (!lk_page_claim(page, begin, count * size,
                               lk_thread_number(&step->warp->block->order, step->warp->index, lane),
                               size, 0) &&
                lk_page_overlaps(page, kind, span))) {
        return false;
    }
    lk_page_mark(page, kind, span);
    if (kind != LK_READ && page->marks)
        memset(page->marks + begin, 0, count * size);
    return true;
}
