/* Cuts a launch into the groups of threads that run in step.
 *
 * A thread's place has six digits: three of %tid and three of %ctaid. A group is a box that spans
 * up to three of them, or parts of them, along its axes. Where threads know of each other, it holds
 * whole blocks, which are its layers along the last axis. Where they do not, its rows are as long
 * as they can be, whatever the shape of a block. */
#pragma once

#include "ptx/fast/plan.h"
#include "ptx/fast/thread_set.h"

enum { DIGITS = 6, GRID_DIGIT = 3, MOST_DIMENSIONS = DIGITS + 2 };

/* `extent` steps of `unit` in one digit, of which a group takes `tile`. */
typedef struct {
    uint32_t digit, unit, extent, tile, tiles;
    uint32_t axis; /* AXES if it has none */
} lk_dimension;

typedef struct {
    lk_dimension dimensions[MOST_DIMENSIONS]; /* the first changes fastest from group to group */
    unsigned dimension_count;
    uint8_t ways[WAYS], way_count; /* the first dimensions that have several tiles */
    uint64_t groups;
    uint32_t tile[AXES];
    uint32_t shape[AXES]; /* the same, but that rows may be padded to whole warps */
    uint32_t threads, warps;
    int64_t gain[DIGITS][AXES]; /* what a step along an axis adds to a digit */
    uint32_t limit;             /* of the first dimension's digit, if its last row is short; or 0 */
    uint32_t flat_threads;      /* of a launch that is just one index, cut into rows; or 0 */
    bool whole_blocks, merged, may_reorder; /* the last: any dimension could be the first */
    uint32_t layers, layer_warps;
    uint8_t layer_of[LK_BLOCK_WARPS];
    int32_t plane_starts[2][DISTANCES]; /* narrow and wide: see lk_strides */
    _Alignas(64) uint32_t coordinates[AXES][LK_BLOCK_THREADS];
} lk_tiling;

/* With atomic operations, threads keep their order and groups do not depend on `host_threads`. */
void lk_tile_launch(lk_tiling *tiling, const lk_attempt *attempt, const lk_plan *plan,
                    unsigned lessons, unsigned host_threads);

/* The digits of a group's first thread, and how far the group reaches along each axis. Its place is
 * its tile along each way, and then a number for the other dimensions. */
void lk_locate_group(const lk_tiling *tiling, uint64_t group, uint32_t origin[DIGITS],
                     uint32_t count[AXES], uint64_t place[WAYS + 1]);

/* For a launch with `flat_threads`. Groups go on past the last, as far as an index may. */
uint64_t lk_group_with(const lk_tiling *tiling, uint64_t index);

/* At most. */
static inline int64_t lk_tiles_along(const lk_tiling *tiling, unsigned way)
{
    if (way >= tiling->way_count)
        return 1;
    const lk_dimension *dimension = &tiling->dimensions[tiling->ways[way]];
    return tiling->flat_threads ? INT32_MAX / dimension->unit / dimension->tile + 1
                                : dimension->tiles;
}

static inline uint32_t warps_of_layer(const lk_tiling *tiling, unsigned layer)
{
    return (uint32_t)(low_bits(tiling->layer_warps) << layer * tiling->layer_warps % 64);
}
