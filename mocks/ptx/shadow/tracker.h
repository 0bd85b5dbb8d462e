/* The pages of global memory that one host thread has touched during a launch. Together, the
 * trackers of a launch can tell whether their threads met, and can undo it or give its footprint.
 */
#pragma once

#include "ptx/shadow/page.h"

#include <internal/table.h>

/* Zero-initialised, but for `arena`, at the start. Its pages are the arena's. */
typedef struct {
    lk_arena *arena;
    lk_table pages; /* by address, but for the first few */
    lk_page *first_pages[4];
    size_t page_count;
    lk_page *newest;
} lk_tracker;

/* The page that holds `offset` of `region`. *added says whether it is new. NULL without memory. */
lk_page *lk_tracker_page(lk_tracker *tracker, lk_region *region, uint64_t offset, bool *added);

/* Keeps a copy of the page, before its first change. False without memory. */
bool lk_tracker_save(lk_tracker *tracker, lk_page *page);

/* Whether one thread wrote a byte that another touched. */
bool lk_trackers_conflict(const lk_tracker *const *trackers, size_t count);

/* Of a page, only the changed bytes go back: the host may be using the rest of a pinned one. */
void lk_restore_bytes(unsigned char *data, const unsigned char *original,
                      const uint64_t changed[LK_PAGE_WORDS]);

/* Puts back every byte that was changed. */
void lk_trackers_undo(const lk_tracker *const *trackers, size_t count);

/* Each thread fills an empty footprint, one of these absorbs the rest, and the commit marks what
 * was written as initialized. All three are false without memory. */
bool lk_tracker_footprint(const lk_tracker *tracker, lk_footprint *footprint);
bool lk_footprint_absorb(lk_footprint *footprint, lk_footprint *part);
bool lk_footprint_commit(lk_footprint *footprint);

/* Adds the bytes read, written and updated in `from` to those of `to`. */
bool lk_footprint_copy(lk_footprint *to, const lk_footprint *from);
