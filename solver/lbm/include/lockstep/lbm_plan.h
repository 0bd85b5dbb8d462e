/* The staged schedule as data: its launches and its tables. A test can read a plan, or alter one
 * and run it through the real kernels to see that a gate notices. */
#ifndef LOCKSTEP_LBM_PLAN_H
#define LOCKSTEP_LBM_PLAN_H

#include <lockstep/lbm.h>

/* How a level is stored. Each tile has nine planes, one for each direction. A slot is the position
 * of one value in a buffer. */
typedef struct {
    int32_t nx, ny;
    lk_lbm_tile tile;
    int32_t halo;   /* cells on each side of a tile */
    int32_t pitch;  /* slots in a row of a plane */
    uint64_t plane; /* slots in a plane */
} lk_lbm_layout;

LK_POINTWISE uint64_t lk_lbm_tile_count(lk_lbm_layout layout)
{
    return (uint64_t)(layout.nx / layout.tile.columns) * (uint64_t)(layout.ny / layout.tile.rows);
}

/* The slot of direction 0 of a cell, in the tile that owns it. */
LK_POINTWISE uint64_t lk_lbm_slot(lk_lbm_layout layout, int x, int y)
{
    const int rows = layout.tile.rows, columns = layout.tile.columns;
    const uint64_t tile =
        (uint64_t)(y / rows) * (uint64_t)(layout.nx / columns) + (uint64_t)(x / columns);
    return tile * LK_LBM_Q * layout.plane +
           (uint64_t)(y % rows + layout.halo) * (uint64_t)layout.pitch +
           (uint64_t)(x % columns + layout.halo);
}

/* The slot that the cell at `slot` reads when it pulls q. It may lie in that tile's halo. */
LK_POINTWISE uint64_t lk_lbm_pulled_slot(lk_lbm_layout layout, uint64_t slot, int q)
{
    return slot + (uint64_t)q * layout.plane -
           (uint64_t)(int64_t)(lk_lbm_ey(q) * layout.pitch + lk_lbm_ex(q));
}

LK_BEGIN_API

/* What the step kernel does with a cell. */
typedef enum {
    LK_LBM_ACTIVE,      /* pulls and collides */
    LK_LBM_INNER_GHOST, /* pulls */
    LK_LBM_OUTER_GHOST  /* writes NaN; also solid and covered cells, wall rows and halos */
} lk_lbm_kind;

typedef enum {
    LK_LBM_EXPLODE,
    LK_LBM_HALO,
    LK_LBM_CURVED,
    LK_LBM_COALESCE,
    LK_LBM_STEP, /* and then the level's buffers swap */
    LK_LBM_ACTIONS
} lk_lbm_action;

typedef struct {
    lk_lbm_action action;
    int level; /* the one that it writes */
} lk_lbm_stage;

/* A ghost cell of the patch and its parent, as slots of direction 0. */
typedef struct {
    uint64_t ghost, donor;
    uint64_t ahead, behind; /* the donor's neighbours along the edge of the patch */
    uint32_t tangential;    /* 1 << q for each direction that is corrected with those */
    int32_t along, across;  /* as for lk_lbm_tangential */
} lk_lbm_explode_row;

/* A root slot that gets the mean of four slots of the patch. */
typedef struct {
    uint64_t target, children[4];
} lk_lbm_coalesce_row;

/* A link from a fluid cell to a body. */
typedef struct {
    int32_t x, y;
    lk_lbm_link rule;
} lk_lbm_link_row;

typedef struct {
    lk_lbm_layout layout;
    uint8_t *kinds; /* an lk_lbm_kind for each slot of one plane of each tile */
    size_t kind_count;
    lk_lbm_link_row *links; /* in the order of y, x and q */
    size_t link_count;
} lk_lbm_level_plan;

enum { LK_LBM_MAX_STAGES = 16 };

typedef struct {
    lk_lbm_stage stages[LK_LBM_MAX_STAGES]; /* of one base step */
    size_t stage_count;
    lk_lbm_level_plan levels[LK_LBM_MAX_LEVELS];
    lk_lbm_explode_row *explode; /* in the order of the ghosts' y and x */
    size_t explode_count;
    lk_lbm_coalesce_row *coalesce; /* in the order of the receivers' y, x and q */
    size_t coalesce_count;
} lk_lbm_plan;

/* A level of a checked, staged case: its tiles, each with a halo of one cell. */
lk_lbm_layout lk_lbm_tiled_layout(const lk_lbm_case *setup, int level);

/* Plans a staged case, with no device. Free the plan after a failure too. */
lk_status lk_lbm_plan_make(const lk_lbm_case *setup, lk_lbm_plan *plan, lk_error *err);
void lk_lbm_plan_free(lk_lbm_plan *plan);

/* lk_lbm_create with a plan that was made for this case. The solver keeps no pointer to it. */
lk_status lk_lbm_create_planned(const lk_lbm_case *setup, const lk_lbm_plan *plan, lk_lbm **out,
                                lk_error *err);

LK_END_API
#endif
