/* What the host passes to the scalar solver's kernels. Valid as C and as device code. */
#pragma once

#include <lockstep/scalar_engine.h>

#ifdef __CUDACC__
typedef double *lk_reals_ptr;
typedef uint8_t *lk_bytes_ptr;
typedef uint32_t *lk_cells_ptr;
#else
#include <lockstep/device.h>
typedef lk_device_ptr lk_reals_ptr, lk_bytes_ptr, lk_cells_ptr;
#endif

/* Every kernel over a grid takes a block for each tile; see LK_SCALAR_TILE_WIDTH. */
typedef struct {
    int cells[3];
} lk_extent;

/* The kind of a row, in one byte, which is all that most rows need from memory. A row that is
 * active and not irregular has the matrix's regular diagonal and six weights of 1. */
enum {
    LK_ROW_LINKS = 63, /* a bit for each face: its weight, in a matrix with no arrays of weights */
    LK_ROW_ACTIVE = 64,
    LK_ROW_IRREGULAR = 128
};

/* A 7-point matrix of lk_scalar_row. Vectors are left alone at cells that are not active, and those
 * that a stencil reads hold 0 there. */
typedef struct {
    lk_extent extent;
    int weighted; /* residuals are judged with lk_scalar_residual_weight */
    double scale;
    double regular_diagonal;
    double regular_inverse; /* lk_scalar_row_inverse of a regular row */
    lk_bytes_ptr d_kinds;
    lk_reals_ptr d_diagonal;  /* at the irregular rows */
    lk_reals_ptr d_inverse;   /* likewise; a solve fills it in */
    lk_reals_ptr d_weight[3]; /* of the low faces; may be null */
} lk_matrix;

typedef struct {
    lk_extent extent;
    lk_reals_ptr d_distance;
    lk_reals_ptr d_kappa;
    lk_reals_ptr d_aperture[3];
    lk_reals_ptr d_area; /* of the wall */
    lk_reals_ptr d_gap;  /* lk_scalar_gap */
    lk_bytes_ptr d_marks;
    lk_bytes_ptr d_kinds; /* of a scalar's rows: irregular in cut cells and beside them */
} lk_geometry;

typedef struct {
    lk_reals_ptr d_velocity[3];
    lk_reals_ptr d_pressure;
} lk_flow;

/* All that a stage of advection needs but its fields. */
typedef struct {
    double courant; /* dt / h of a sub-step */
    lk_scalar_advection advection;
    unsigned small_count;
    lk_cells_ptr d_small_cells; /* a count, and then the cells in any order */
    lk_bytes_ptr d_is_small;    /* at the irregular rows */
    lk_reals_ptr d_mixed;       /* at the small cells: their new values */
} lk_stage;

/* BiCGStab's vectors. `d_r` holds s in the second half of an iteration. Until its product is
 * formed, `d_t` is the preconditioner's scratch, and receives its first sweep. */
typedef struct {
    lk_reals_ptr d_r, d_shadow, d_p, d_p_hat, d_v, d_s_hat, d_t;
    lk_reals_ptr d_dots; /* an lk_scalar_dots */
} lk_vectors;

/* No kernel reduces more numbers than this. */
enum { LK_MAX_TOTALS = 5 };
