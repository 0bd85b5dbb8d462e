/* From a generic address to host bytes, through every check on the way. */
#ifndef LOCKSTEP_PTX_ACCESS_H
#define LOCKSTEP_PTX_ACCESS_H

#include "ptx/execute/machine.h"

/* What an instruction does at each lane's address. */
typedef struct {
    const lk_step *step;
    lk_access_kind kind;
    unsigned size;               /* a power of two */
    const unsigned char *values; /* of a store, lane after lane */
} lk_request;

/* The bytes at `address` for `count` lanes from `lane` on, which stand side by side. NULL if the
 * worker stopped, or if the lanes cannot be served in one piece. One lane always can be unless its
 * access is wrong, which is then reported. */
unsigned char *lk_reach(const lk_request *request, uint64_t address, unsigned lane, unsigned count);

static inline bool is_global_address(uint64_t address)
{
    return address < WINDOW_BASE || address >= GRID_WORKSPACE;
}

/* The same for the usual case alone: global bytes in the page that the instruction last used, with
 * nothing to report. Otherwise NULL, and nothing has been recorded. */
static inline unsigned char *lk_reach_recent(lk_page *page, lk_access_kind kind, uint64_t address,
                                             unsigned bytes)
{
    if (!page || address - page->address >= page->size)
        return NULL;
    const unsigned begin = (unsigned)(address - page->address);
    if (begin + bytes > page->size || page->watch != LK_WATCH_BYTES ||
        (kind != LK_READ && !page->saved) || lk_page_examine(page, kind, begin, bytes))
        return NULL;
    lk_page_mark(page, kind, begin, bytes);
    return page->data + begin;
}

#endif
