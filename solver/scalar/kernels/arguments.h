/* What the host passes to the scalar solver's kernels. Valid as C and as device code. */
#pragma once

#include <lockstep/scalar_engine.h>

#ifdef __CUDACC__
typedef double *lk_reals_ptr;
typedef uint8_t *lk_bytes_ptr;
typedef struct lk_band_cell *lk_band_ptr;
typedef lk_scalar_facet *lk_facets_ptr;
#else
#include <lockstep/device.h>
typedef lk_device_ptr lk_reals_ptr, lk_bytes_ptr, lk_band_ptr, lk_facets_ptr;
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
    int coupled; /* a product's output comes in holding what to add at the irregular rows */
    double scale;
    double regular_diagonal;
    double regular_inverse; /* lk_scalar_row_inverse of a regular row */
    lk_bytes_ptr d_kinds;
    lk_reals_ptr d_diagonal;  /* at the irregular rows */
    lk_reals_ptr d_weight[3]; /* of the low faces; may be null */
} lk_matrix;

typedef struct {
    lk_extent extent;
    lk_reals_ptr d_distance;
    lk_reals_ptr d_kappa;
    lk_reals_ptr d_aperture[3];
    lk_bytes_ptr d_marks;
    lk_bytes_ptr d_kinds; /* of a scalar's rows: irregular in the band */
} lk_geometry;

typedef struct {
    lk_reals_ptr d_velocity[3];
    lk_reals_ptr d_pressure;
    lk_bytes_ptr d_implicit_faces; /* a bit for each face of a cell */
} lk_flow;

typedef struct lk_band_cell {
    uint32_t cell;
    uint32_t first_facet;
} lk_band_cell;

/* The cut cells and their neighbours: every row that a wall or a small cell can change. A thread
 * serves each. One more entry than `count` ends the last cell's facets. */
typedef struct {
    lk_band_ptr d_cells;
    lk_facets_ptr d_facets;
    size_t count;
} lk_band;

/* BiCGStab's vectors. `d_r` holds s in the second half of an iteration. Until its product is
 * formed, `d_t` is the preconditioner's scratch, and receives its first sweep. */
typedef struct {
    lk_reals_ptr d_r, d_shadow, d_p, d_p_hat, d_v, d_s_hat, d_t;
    lk_reals_ptr d_dots; /* an lk_scalar_dots */
} lk_vectors;

/* No kernel reduces more numbers than this. */
enum { LK_MAX_TOTALS = 5 };
