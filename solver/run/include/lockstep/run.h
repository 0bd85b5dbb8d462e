/* The run loop: progress, health, histories, fields, checkpoints and a manifest, for any solver. */
#ifndef LOCKSTEP_RUN_H
#define LOCKSTEP_RUN_H

#include <lockstep/field.h>
#include <lockstep/history.h>
#include <lockstep/json_input.h>
#include <lockstep/result.h>

#include <lockstep/stepper.h>
#include <signal.h>

LK_BEGIN_API

enum { LK_MAX_HISTORIES = 4, LK_MAX_EXPECTATIONS = 32 };
#define LK_RUN_MAX_STEPS 1000000000000

/* A metric that the finished run must give, to within `tolerance` of `value`. */
typedef struct {
    char metric[64];
    double value, tolerance;
} lk_expectation;

/* The "run" section of a case file. Intervals are in steps. */
typedef struct {
    uint64_t steps;            /* 0 if the case does not say */
    uint64_t check_every;      /* health */
    uint64_t record_every;     /* rows of the main history */
    uint64_t fields_every;     /* 0: only at the end */
    uint64_t checkpoint_every; /* 0: by the clock, at a cost of at most 5% */
    lk_expectation expectations[LK_MAX_EXPECTATIONS];
    size_t expectation_count;
} lk_run_settings;

/* Reads the keys steps, time, check_every, record_every, fields_every, checkpoint_every and expect
 * of `section`, which may be absent. It allows the solver's `own_keys` too, a list like "a, b" or
 * "". What `settings` holds on entry is the default; a zero check_every or record_every means 1. */
void lk_run_settings_read(lk_json section, double time_step, const char *own_keys,
                          lk_run_settings *settings);

/* The path in a string of a case file, which is relative to that file; NULL if there is none. The
 * caller frees it. */
char *lk_case_read_path(lk_json at);

/* The key "spacing" of `root`, or else its "length" (default 1) over `cells`. */
double lk_case_read_spacing(lk_json root, int cells);

/* A stepper, and what the run loop needs beyond that. Nothing that it gives may depend on how the
 * steps are batched. */
typedef struct lk_simulation {
    lk_run_settings settings;
    double time_step;         /* in the case's units */
    double cell_updates;      /* in one step */
    uint64_t kernel_checksum; /* of the embedded kernels; 0 on the oracle */
    uint64_t input_checksum;  /* of what the case reads from other files; may be 0 */
    lk_history histories[LK_MAX_HISTORIES];
    size_t history_count;

    void *self;
    /* Optional, in place of `step`: takes `steps` steps after the first `done`, and appends their
     * rows to the histories. */
    lk_status (*advance)(void *self, uint64_t done, uint64_t steps, lk_history *histories,
                         lk_error *err);
    /* LK_ERR_CHECK, with the place, if the state is not physical. */
    lk_status (*health)(void *self, lk_error *err);
    /* Fills the zeroed `scene`; the caller frees it, after a failure too. */
    lk_status (*view)(void *self, lk_scene *scene, lk_error *err);
    /* `save` adds to `state` all that `restore` needs to go on with the same bits, in at most 48
     * arrays whose names do not start with "run_". `restore` checks their shapes. */
    lk_status (*save)(void *self, lk_arrays *state, lk_error *err);
    lk_status (*restore)(void *self, const lk_arrays *state, lk_error *err);
    /* Optional. Adds the metrics and exhibits of a healthy run that has reached its end. */
    lk_status (*conclude)(void *self, const lk_history *histories, lk_result *result,
                          lk_error *err);
    void (*destroy)(void *self);

    /* As in lk_stepper, for parity. */
    lk_status (*step)(void *self, uint64_t steps, lk_error *err);
    lk_status (*read)(void *self, lk_arrays *state, lk_error *err);
    lk_status (*check_finite)(void *self, lk_error *err);

    /* Optional, for a benchmark: the least memory traffic of a cell update, and for a solver whose
     * steps vary, the cell updates so far. */
    double update_bytes;
    double (*updates_done)(void *self);

    /* Optional, before `restore`: may remake the simulation as it was when that run began. */
    lk_status (*adopt)(struct lk_simulation *simulation, const lk_arrays *state, lk_error *err);
} lk_simulation;

static inline lk_stepper lk_simulation_stepper(const lk_simulation *simulation)
{
    const lk_stepper stepper = {simulation->self, simulation->step, simulation->read,
                                simulation->check_finite, simulation->destroy};
    return stepper;
}

/* The cell updates of a simulation that has taken `steps` steps in all. */
double lk_simulation_updates(const lk_simulation *simulation, uint64_t steps);

/* Calls `destroy` and frees the histories. Accepts a zeroed or partly filled simulation. */
void lk_simulation_free(lk_simulation *simulation);

typedef struct {
    const char *case_path; /* for the manifest, and to match a checkpoint to its case */
    const char *folder;    /* NULL to write nothing */
    uint64_t steps;        /* 0 for those of the settings */
    bool resume;           /* from the folder's checkpoint, or from the start if it has none */
    bool overwrite;        /* replace an unfinished or longer run, or one of another case */
    const char *device_kind, *device_name, *driver; /* for the manifest */
    FILE *progress;                                 /* optional */
    const volatile sig_atomic_t *stop;              /* optional: when set, checkpoint and give up */
} lk_run_options;

/* LK_ERR_ARGUMENT if running would destroy a run in the folder, or resume one of another case. */
lk_status lk_run_check_folder(const lk_run_options *options, lk_error *err);

/* Runs to the end. Health and each expectation become checks in `result`. An unhealthy run stops,
 * keeps its last good checkpoint and writes its histories and fields as they are. A stopped run is
 * LK_ERR_UNAVAILABLE. */
lk_status lk_run(lk_simulation *simulation, const lk_run_options *options, lk_result *result,
                 lk_error *err);

LK_END_API
#endif
