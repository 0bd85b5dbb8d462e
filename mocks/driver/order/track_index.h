/* Finds the tracks of a history by their lane, and by where they have touched the buffer. An extent
 * is filed in the grid whose cells are about its size. */
#pragma once

#include "control/containers.h"

typedef struct {
    uint64_t begin, end;
} lk_extent;

enum { LK_TRACK_MODES = 3 };

/* Zero-initialised means empty. `mode` is below LK_TRACK_MODES throughout. */
typedef struct lk_track_index {
    lk_table lanes, cells;
    LK_LIST(struct lk_filed_track) filed;
    uint64_t grids[LK_TRACK_MODES]; /* a bit for each that is in use */
    size_t rebuild_at;              /* for its owner */
} lk_track_index;

/* The number of that track plus one, for the caller to set if it is 0. */
uint64_t *lk_track_index_lane(lk_track_index *index, size_t lane, unsigned mode);

void lk_track_index_add(lk_track_index *index, size_t track, unsigned mode, lk_extent extent);

/* How many cells a search would look at. */
uint64_t lk_track_index_cost(const lk_track_index *index, unsigned mode, lk_extent extent);

/* Calls `visit` for each track that may overlap the extent, until that returns true. */
bool lk_track_index_search(const lk_track_index *index, unsigned mode, lk_extent extent,
                           bool (*visit)(size_t track, void *context), void *context);

void lk_track_index_clear(lk_track_index *index);
