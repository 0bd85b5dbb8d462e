/* A lattice Boltzmann run, as its parts see it. All that leaves it is in the case file's units. */
#pragma once

#include <lockstep/lbm_run.h>
#include <lockstep/lbm_units.h>

enum { MAX_PROBES = 64, NAME_SIZE = 48, COLUMN_NAME_SIZE = 64 };

/* Both histories begin with these columns. */
enum { COLUMN_STEP, COLUMN_TIME, FIRST_VALUE };
/* Then forces.csv has these for each body, the last two only if there is a reference speed. */
enum { FORCE_X, FORCE_Y, TORQUE, DRAG, LIFT, MOST_BODY_COLUMNS };
/* And probes.csv has these for each probe, and last "dp" if there is one. */
enum { PRESSURE, VELOCITY_X, VELOCITY_Y, PROBE_COLUMNS };

enum {
    MOST_FORCE_COLUMNS = FIRST_VALUE + LK_LBM_MAX_BODIES * MOST_BODY_COLUMNS,
    MOST_PROBE_COLUMNS = FIRST_VALUE + MAX_PROBES * PROBE_COLUMNS + 1,
    STENCIL_CELLS = 6
};

/* The leaves whose weighted sum is the flow at one point. */
typedef struct {
    int level, count;
    struct {
        int x, y;
        double weight;
    } cells[STENCIL_CELLS];
} lbm_stencil;

typedef struct {
    char name[NAME_SIZE];
    lbm_stencil stencil;
} lbm_probe;

typedef struct {
    lk_lbm_case setup;
    lk_lbm_units units;
    lk_lbm_level levels[LK_LBM_MAX_LEVELS];
    lk_lbm *solver;

    /* What it was made from. */
    char *path;
    lk_lbm_engine_maker *host_engine;
    uint64_t defaults; /* their version */

    uint64_t record_every, probe_every;
    double measure_from; /* negative if the case does not say */
    lbm_probe probes[MAX_PROBES];
    size_t probe_count;
    bool has_dp; /* the pressure difference across the first body, from `front` to `back` */
    lbm_stencil front, back;

    int force_history, probe_history; /* their places in the simulation; -1 for none */
    lk_lbm_force *forces;             /* room for the device's whole history */
    char column_text[MOST_FORCE_COLUMNS + MOST_PROBE_COLUMNS][COLUMN_NAME_SIZE];
    const char *column_names[MOST_FORCE_COLUMNS + MOST_PROBE_COLUMNS];
    size_t column_count;
} lbm_flow;

/* ---- probe.c ---- */

/* The stencil of a point in root cells, on the finest level there. Beside a surface it extrapolates
 * from the fluid. False if the point is not in the fluid or on its edge. */
bool lk_lbm_stencil_at(const lbm_flow *flow, double x, double y, lbm_stencil *stencil);

lk_status lk_lbm_sample(const lbm_flow *flow, const lbm_stencil *stencil,
                        double values[PROBE_COLUMNS], lk_error *err);

lk_status lk_lbm_sample_dp(const lbm_flow *flow, double *dp, lk_error *err);

void lk_lbm_convert_moments(const lk_lbm_units *units, lk_lbm_moments moments,
                            double values[PROBE_COLUMNS]);

/* ---- record.c ---- */

size_t lk_lbm_body_columns(const lbm_flow *flow);

/* Gives the simulation the histories that the case has. */
void lk_lbm_describe_histories(lbm_flow *flow, lk_simulation *simulation);

/* The callbacks of lk_simulation; `self` is an lbm_flow. */
lk_status lk_lbm_advance(void *self, uint64_t done, uint64_t steps, lk_history *histories,
                         lk_error *err);

/* ---- view.c ---- */

lk_status lk_lbm_view(void *self, lk_scene *scene, lk_error *err);

/* ---- measures.c ---- */

lk_status lk_lbm_conclude(void *self, const lk_history *histories, lk_result *result,
                          lk_error *err);
