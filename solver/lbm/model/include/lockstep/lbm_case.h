/* A D2Q9 lattice Boltzmann case, in lattice units of the root level.
 *
 * Cell (x, y) has its centre at those integer coordinates. Level 0 is the root grid; level 1 is the
 * patch, with half the spacing, half the time step, and four layers of ghost cells on each side. */
#ifndef LOCKSTEP_LBM_CASE_H
#define LOCKSTEP_LBM_CASE_H

#include <lockstep/array.h>
#include <lockstep/json_input.h>

LK_BEGIN_API

enum {
    LK_LBM_Q = 9,
    LK_LBM_MAX_LEVELS = 2,
    LK_LBM_GHOSTS = 4,
    LK_LBM_MAX_BODIES = 256,
    LK_LBM_MAX_SIDE = 1 << 20,
    LK_LBM_MAX_CELLS = 2000000000, /* on one level */
    LK_LBM_MAX_HISTORY = 1 << 24
};

typedef enum { LK_LBM_MRT, LK_LBM_BGK } lk_lbm_collision;
typedef enum { LK_LBM_RATES_DEFAULT, LK_LBM_RATES_MAGIC, LK_LBM_RATES_GIVEN } lk_lbm_rate_choice;
typedef enum { LK_LBM_TANGENTIAL, LK_LBM_PLAIN } lk_lbm_explosion;
typedef enum { LK_LBM_STAGED, LK_LBM_FUSED } lk_lbm_schedule;

/* In all but the first, rows 0 and ny - 1 are walls, whose faces are at y = 0.5 and ny - 1.5. */
typedef enum {
    LK_LBM_PERIODIC,
    LK_LBM_WALLS,   /* periodic in x; the ceiling slides along x at `speed` */
    LK_LBM_CAVITY,  /* the same, with walls at x = -0.5 and nx - 0.5 */
    LK_LBM_CHANNEL, /* parabolic inflow of mean `speed` at x = -0.5; an absorbing outlet */
    LK_LBM_SLOT     /* periodic in x; `slot` cells of the floor blow at `speed`; open ceiling */
} lk_lbm_boundary;

/* How a channel's inflow depends on time t, with T = `inflow_steps`. */
typedef enum {
    LK_LBM_STEADY,
    LK_LBM_RAMP,     /* (1 - cos(pi t / T)) / 2 until T, then 1 */
    LK_LBM_HALF_SINE /* sin(pi t / T) until T, then 0 */
} lk_lbm_inflow;

/* The cells with x0 <= x < x1 and y0 <= y < y1. */
typedef struct {
    int32_t x0, y0, x1, y1;
} lk_lbm_box;

/* A circle. It lives on the patch if it lies inside it, and else on the root level. */
typedef struct {
    double x, y, radius;
    double spin;    /* counter-clockwise speed of its surface */
    bool container; /* the fluid is inside, and the solid outside */
} lk_lbm_body;

typedef struct {
    int32_t rows, columns;
} lk_lbm_tile;

typedef struct {
    int32_t nx, ny;
    lk_dtype precision; /* LK_FLOAT32 or LK_FLOAT64 */
    lk_lbm_schedule schedule;

    lk_lbm_collision collision;
    double tau; /* the viscosity is (tau - 1/2) / 3 */
    lk_lbm_rate_choice rates;
    double energy_rate, flux_rate; /* for LK_LBM_RATES_GIVEN */
    double force[2];               /* on each unit of volume */

    lk_lbm_boundary boundary;
    double speed; /* rounded to FP32 in either precision */
    int32_t slot;
    lk_lbm_inflow inflow;
    double inflow_steps;

    bool refined;
    lk_lbm_box patch; /* the root cells that it covers */
    lk_lbm_explosion explosion;

    /* One for each level, dividing it. `staged` needs them; `fused` may have none. */
    int tile_count;
    lk_lbm_tile tiles[LK_LBM_MAX_LEVELS];

    int body_count;
    lk_lbm_body bodies[LK_LBM_MAX_BODIES];

    /* The initial state: uniform flow, with each population off by up to `noise` of its weight. */
    double velocity[2], noise;
    uint64_t seed;

    uint64_t history_steps; /* for how many past steps the forces stay readable; at least 1 */
} lk_lbm_case;

/* A periodic, staged FP32 case at rest, with MRT and its default rates. It still needs tiles. */
lk_lbm_case lk_lbm_case_default(int32_t nx, int32_t ny, double tau);

/* Gives each level one tile as large as itself, which is always valid. */
void lk_lbm_case_whole_tiles(lk_lbm_case *setup);

/* LK_ERR_ARGUMENT if the case cannot be run. The message starts with the case file's key. */
lk_status lk_lbm_case_check(const lk_lbm_case *setup, lk_error *err);

/* Reads and checks a case file. `schedule` is used if the file names none. */
lk_status lk_lbm_case_read(const char *path, lk_lbm_schedule schedule, lk_lbm_case *setup,
                           lk_error *err);

/* The same from the root of an open file, where faults are recorded. */
void lk_lbm_case_from_json(lk_json root, lk_lbm_schedule schedule, lk_lbm_case *setup);

LK_END_API
#endif
