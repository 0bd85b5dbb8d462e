/* A solver and a stepping loop as a variant of the harness. */
#include "trial.h"

#include <lockstep/lbm_oracle.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Seeded noise puts a value of its own in every cell, so that equal checksums mean something. */
static const double NOISE = 1e-3;

static lk_status construct(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event;
    lk_lbm_trial *trial = self;
    trial->history = calloc(trial->setup.history_steps, sizeof *trial->history);
    if (!trial->history)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the force history");
    LK_TRY(trial->device ? lk_lbm_create_on(trial->device, &trial->setup, &trial->solver, err)
                         : lk_lbm_create_with(&trial->setup, lk_lbm_oracle, &trial->solver, err));
    return lk_lbm_initialize(trial->solver, NULL, err);
}

static lk_status read_forces(lk_lbm_trial *trial, uint64_t steps, lk_error *err)
{
    if (trial->reading == LK_LBM_READ_NOTHING)
        return LK_OK;
    if (trial->reading == LK_LBM_READ_LAST)
        return lk_lbm_read_force(trial->solver, &trial->force, err);
    LK_TRY(lk_lbm_read_history(trial->solver, steps, trial->history, err));
    if (trial->reading == LK_LBM_READ_HISTORY)
        return LK_OK;
    trial->force = (lk_lbm_force){0};
    for (uint64_t step = 0; step < steps; step++) {
        trial->force.x += trial->history[step].x / (double)steps;
        trial->force.y += trial->history[step].y / (double)steps;
        trial->force.torque += trial->history[step].torque / (double)steps;
    }
    return LK_OK;
}

static lk_status take_steps(lk_lbm_trial *trial, uint64_t left, const lk_bench_event *event,
                            lk_error *err)
{
    while (left) {
        const uint64_t steps = trial->stride && trial->stride < left ? trial->stride : left;
        LK_TRY(lk_lbm_step(trial->solver, steps, err));
        LK_TRY(read_forces(trial, steps, err));
        LK_TRY(lk_bench_in_time(event, err));
        left -= steps;
    }
    return LK_OK;
}

static lk_status warm_up(void *self, lk_bench_event *event, lk_error *err)
{
    lk_lbm_trial *trial = self;
    return take_steps(trial, trial->warm_up_steps, event, err);
}

static lk_status window(void *self, lk_bench_event *event, lk_error *err)
{
    lk_lbm_trial *trial = self;
    return take_steps(trial, trial->steps, event, err);
}

static lk_status check_history(const lk_lbm_trial *trial, lk_error *err)
{
    for (size_t step = 0; trial->reading == LK_LBM_READ_HISTORY && step < trial->steps; step++) {
        const lk_lbm_force force = trial->history[step];
        if (!isfinite(force.x + force.y + force.torque) || (force.x == 0 && force.y == 0))
            return lk_fail(err, LK_ERR_CHECK, "step %zu of the window has the force (%g, %g)", step,
                           force.x, force.y);
    }
    return LK_OK;
}

static lk_status inspect(void *self, lk_bench_event *event, lk_error *err)
{
    lk_lbm_trial *trial = self;
    LK_TRY(lk_lbm_check_health(trial->solver, err));
    if (!event->after_window)
        return LK_OK;
    LK_TRY(check_history(trial, err));
    lk_lbm_survey survey;
    lk_lbm_force force = {0};
    LK_TRY(lk_lbm_take_survey(trial->solver, &survey, err));
    LK_TRY(lk_lbm_read_force(trial->solver, &force, err));
    uint64_t bits[sizeof force / sizeof(uint64_t)];
    memcpy(bits, &force, sizeof bits);
    event->checksum = survey.checksum;
    for (size_t i = 0; i < LK_COUNT(bits); i++)
        event->checksum = lk_mix64(event->checksum ^ bits[i]);
    trial->device_bytes = trial->device ? lk_device_allocated(trial->device) : 0;
    return LK_OK;
}

static void release(void *self)
{
    lk_lbm_trial *trial = self;
    lk_lbm_destroy(trial->solver);
    free(trial->history);
    trial->solver = NULL;
    trial->history = NULL;
}

void lk_lbm_bench_begin(lk_lbm_bench *bench, const char *workload,
                        const lk_lbm_bench_options *options)
{
    memset(bench, 0, sizeof *bench);
    bench->plan = (lk_bench_plan){.workload = workload,
                                  .unit = "cell updates",
                                  .repeats = options->repeats,
                                  .variants = bench->variants,
                                  .settings = bench->settings,
                                  .self = bench};
    lk_lbm_bench_note(bench, "fused", options->schedule == LK_LBM_FUSED);
}

void lk_lbm_bench_note(lk_lbm_bench *bench, const char *setting, double value)
{
    bench->settings[bench->plan.setting_count++] = (lk_bench_setting){setting, value};
}

static uint64_t history_needed(const lk_lbm_trial *trial)
{
    if (trial->reading < LK_LBM_READ_MEAN)
        return 1;
    if (trial->stride)
        return trial->stride;
    return trial->steps > trial->warm_up_steps ? trial->steps : trial->warm_up_steps;
}

lk_status lk_lbm_bench_add(lk_lbm_bench *bench, const lk_lbm_bench_options *options,
                           const lk_lbm_case *setup, uint64_t steps_each, lbm_loop loop,
                           lk_error *err)
{
    lk_lbm_trial *trial = &bench->trials[bench->plan.variant_count];
    *trial = (lk_lbm_trial){.setup = *setup,
                            .steps = steps_each * options->steps,
                            .warm_up_steps = steps_each * options->warm_up_steps,
                            .stride = loop.stride,
                            .reading = loop.reading,
                            .device = options->on_oracle ? NULL : options->device};
    trial->setup.schedule = options->schedule;
    trial->setup.noise = NOISE;
    trial->setup.history_steps = history_needed(trial);
    lk_lbm_case_whole_tiles(&trial->setup);
    LK_TRY(lk_lbm_case_check(&trial->setup, err));

    const double work = lk_lbm_updates_per_step(&trial->setup) * (double)trial->steps;
    bench->variants[bench->plan.variant_count++] =
        (lk_bench_variant){.name = loop.name,
                           .case_name = loop.case_name,
                           .loop = loop.words,
                           .work = work,
                           .bytes = work * 2 * LK_LBM_Q * (double)lk_dtype_size(setup->precision),
                           .on_host = options->on_oracle,
                           .timing_only = loop.reading == LK_LBM_READ_NOTHING,
                           .force_history_valid = loop.reading == LK_LBM_READ_HISTORY,
                           .self = trial,
                           .construct = construct,
                           .warm_up = warm_up,
                           .window = window,
                           .inspect = inspect,
                           .release = release};
    return LK_OK;
}
