/* What the host and the kernels must agree on. */
#pragma once

#include <lockstep/lbm_plan.h>

#ifdef __CUDACC__
#define ON_DEVICE(type) type *
#else
#define ON_DEVICE(type) lk_device_ptr
#endif

enum { CELL_BLOCK = 128, SUM_BLOCK = LK_LBM_FORCE_LANES };

/* The root level's size and what drives its boundary. */
typedef struct {
    uint32_t width, height, slot;
    float speed;
} wall_constants;

/* A ring of forces, as [step][substep][body]. A body on the root level uses substep 0 alone. */
typedef struct {
    ON_DEVICE(lk_lbm_force) forces;
    uint32_t first; /* the row of the launch's first step */
    uint32_t steps, substeps, bodies;
} force_history;

/* ---- The fused schedule ---- */

enum {
    DEPTH = 4,         /* steps in a deep pass */
    CACHED_DEPTH = 6,  /* and in FP32 with no patch, on a grid that fits the cache */
    LONG_DEPTH = 8,    /* or on a larger one */
    WARP_COLUMNS = 64, /* that a marching warp reads; each step spoils one on either side */
    MARCH_BLOCK = 32,  /* one warp, so that the compiler knows that it does not diverge */
    FIXUP_BLOCK = 512, /* a thread for each cell of a box grown by its depth less 1 */
};

/* Nine planes of rows that start at cell (x0, y0). */
typedef struct {
    ON_DEVICE(lk_real) values;
    uint64_t plane;
    int32_t pitch, x0, y0;
} level_view;

/* All that makes one cell's step differ from another's, but for the patch. */
typedef struct {
    int32_t nx, ny;
    int32_t boundary;
    uint32_t link_count;
    lk_lbm_box link_box;
    ON_DEVICE(const uint32_t) link_map; /* see lbm_links */
    ON_DEVICE(const lk_lbm_link_row) links;
    /* These two start at the launch's first step. */
    ON_DEVICE(lk_real) exchange;    /* [step][link]: the momentum that the link gave its body */
    ON_DEVICE(const double) inflow; /* [step] */
    lk_lbm_factors factors;
} level_rules;

/* One step of a box of cells. */
typedef struct {
    level_view from, to;
    lk_lbm_box cells;
    level_rules rules;
} box_step;
