/* The loop itself: batches of steps, with health checks, output and progress between them. */
#include "run_files.h"

#include <lockstep/clock.h>

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <unistd.h>

/* A batch grows until it takes this long, which keeps progress and Ctrl-C prompt on any device. */
static const double BATCH_SECONDS = 0.25;
/* Checkpoints grow rarer as a run goes on: a kill loses at most a fifth of it, or five minutes. */
static const double LEAST_SAVE_SECONDS = 1, MOST_SAVE_SECONDS = 300, SAVE_COST_SHARE = 0.05;

typedef struct {
    double start, first_updates;
    double next_progress, next_save;
    uint64_t batch;
    bool terminal, line_open;
} pacing;

void lk_simulation_free(lk_simulation *simulation)
{
    if (simulation->destroy)
        simulation->destroy(simulation->self);
    for (size_t i = 0; i < LK_MAX_HISTORIES; i++)
        lk_history_free(&simulation->histories[i]);
    *simulation = (lk_simulation){0};
}

static bool due(uint64_t step, uint64_t interval)
{
    return interval && step % interval == 0;
}

static uint64_t next_batch(const lk_run_state *run, uint64_t batch)
{
    const lk_run_settings *settings = &run->simulation->settings;
    const uint64_t intervals[] = {settings->check_every, settings->fields_every,
                                  settings->checkpoint_every, run->steps};
    for (size_t i = 0; i < LK_COUNT(intervals); i++)
        if (intervals[i] && intervals[i] - run->step % intervals[i] < batch)
            batch = intervals[i] - run->step % intervals[i];
    return batch;
}

double lk_simulation_updates(const lk_simulation *simulation, uint64_t steps)
{
    return simulation->updates_done ? simulation->updates_done(simulation->self)
                                    : (double)steps * simulation->cell_updates;
}

static void show_progress(const lk_run_state *run, pacing *pace)
{
    FILE *stream = run->options->progress;
    const double now = lk_clock_seconds(), elapsed = now - pace->start;
    if (!stream || (now < pace->next_progress && run->step < run->steps))
        return;
    /* A log gets lines ever more rarely; a terminal has one line, redrawn. */
    pace->next_progress = now + (pace->terminal ? 0.5 : fmin(fmax(elapsed / 4, 1), 60));
    const double taken = (double)(run->step - run->first_step);
    const double left = round(elapsed * (double)(run->steps - run->step) / taken);
    fprintf(stream,
            "%sstep %" PRIu64 " of %" PRIu64 " (%.0f%%), time %.5g, %.4g million cell updates/s, "
            "%.0f:%02.0f:%02.0f left%s",
            pace->terminal ? "\r" : "", run->step, run->steps,
            floor(100 * (double)run->step / (double)run->steps), lk_run_time(run),
            1e-6 * (lk_simulation_updates(run->simulation, run->step) - pace->first_updates) /
                elapsed,
            floor(left / 3600), floor(fmod(left, 3600) / 60), fmod(left, 60),
            pace->terminal ? "\033[K" : "\n");
    fflush(stream);
    pace->line_open = pace->terminal;
}

static lk_status check_health(const lk_run_state *run, lk_error *err)
{
    return run->simulation->health(run->simulation->self, err);
}

/* Nothing is saved that has not just passed the health check. */
static lk_status after_batch(const lk_run_state *run, pacing *pace, lk_error *err)
{
    const lk_run_settings *settings = &run->simulation->settings;
    const bool writes = run->options->folder != NULL, last = run->step == run->steps;
    const double now = lk_clock_seconds();
    const bool stopping = !last && run->options->stop && *run->options->stop;
    const bool publish = writes && (last || stopping || now >= pace->next_save);
    const bool save = publish || (writes && due(run->step, settings->checkpoint_every));
    const bool show = writes && due(run->step, settings->fields_every);
    if (last || save || show || due(run->step, settings->check_every))
        LK_TRY(check_health(run, err));
    /* Fields first: a run resumed from this step does not come back to it. */
    if (show)
        LK_TRY(lk_folder_add_to_series(run, err));
    const double before = lk_clock_seconds();
    if (save)
        LK_TRY(lk_checkpoint_write(run, err));
    if (publish && !last) {
        LK_TRY(lk_folder_write_histories(run, err));
        LK_TRY(lk_manifest_write(run, stopping ? "stopped" : "running", err));
        const double after = lk_clock_seconds();
        const double wait =
            fmin(fmax((after - pace->start) / 4, LEAST_SAVE_SECONDS), MOST_SAVE_SECONDS);
        pace->next_save = after + fmax(wait, (after - before) / SAVE_COST_SHARE);
    }
    if (stopping)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "stopped at step %" PRIu64 " of %" PRIu64 "%s",
                       run->step, run->steps, writes ? "; go on with --resume" : "");
    return LK_OK;
}

static lk_status take_steps(lk_run_state *run, pacing *pace, lk_error *err)
{
    lk_simulation *simulation = run->simulation;
    LK_TRY(check_health(run, err));
    if (run->options->folder && run->step == 0 && simulation->settings.fields_every)
        LK_TRY(lk_folder_add_to_series(run, err));
    while (run->step < run->steps) {
        const uint64_t batch = next_batch(run, pace->batch);
        const double before = lk_clock_seconds();
        LK_TRY(simulation->advance ? simulation->advance(simulation->self, run->step, batch,
                                                         simulation->histories, err)
                                   : simulation->step(simulation->self, batch, err));
        run->step += batch;
        const double took = lk_clock_seconds() - before;
        if (batch == pace->batch && took < BATCH_SECONDS)
            pace->batch *= 2;
        LK_TRY(after_batch(run, pace, err));
        show_progress(run, pace);
    }
    return LK_OK;
}

static void check_expectation(const lk_run_state *run, const lk_expectation *expected,
                              lk_result *result)
{
    const uint64_t case_steps = run->simulation->settings.steps;
    const double found = lk_result_get_metric(result, expected->metric);
    if (run->steps < case_steps) {
        lk_result_check(result, expected->metric, LK_SKIP,
                        "the run ended at step %" PRIu64 ", before the case's %" PRIu64, run->steps,
                        case_steps);
        return;
    }
    if (isnan(found)) {
        lk_result_check(result, expected->metric, LK_FAIL,
                        "expected %.6g, but the run gave no such metric", expected->value);
        return;
    }
    const double error = found - expected->value;
    const double scale = expected->value != 0 ? 100 / fabs(expected->value) : 1;
    const char *unit = expected->value != 0 ? "%" : "";
    lk_result_check(result, expected->metric,
                    fabs(error) <= expected->tolerance ? LK_PASS : LK_FAIL,
                    "%.6g against %.6g: %+.3g%s, with a limit of %.3g%s", found, expected->value,
                    scale * error, unit, scale * expected->tolerance, unit);
}

static lk_status conclude(const lk_run_state *run, lk_result *result, lk_error *err)
{
    const lk_simulation *simulation = run->simulation;
    const uint64_t every = simulation->settings.check_every;
    if (every == 1)
        lk_result_check(result, "health", LK_PASS, "healthy at every step up to %" PRIu64,
                        run->step);
    else
        lk_result_check(result, "health", LK_PASS,
                        "healthy at step %" PRIu64 ", and at least every %" PRIu64 " steps before",
                        run->step, every);
    if (simulation->conclude)
        LK_TRY(simulation->conclude(simulation->self, simulation->histories, result, err));
    for (size_t i = 0; i < simulation->settings.expectation_count; i++)
        check_expectation(run, &simulation->settings.expectations[i], result);
    return LK_OK;
}

static lk_status write_output(lk_run_state *run, const char *status, lk_result *result,
                              lk_error *err)
{
    if (!run->options->folder)
        return LK_OK;
    LK_TRY(lk_folder_write_histories(run, err));
    LK_TRY(lk_folder_write_fields(run, result, err));
    return lk_manifest_write(run, status, err);
}

static lk_status run_to_end(lk_run_state *run, lk_result *result, lk_error *err)
{
    FILE *progress = run->options->progress;
    pacing pace = {.start = lk_clock_seconds(),
                   .first_updates = lk_simulation_updates(run->simulation, run->step),
                   .batch = 1};
    pace.terminal = progress && isatty(fileno(progress));
    pace.next_progress = pace.start + 1;
    pace.next_save = pace.start + LEAST_SAVE_SECONDS;
    lk_error cause = {0};
    const lk_status status = take_steps(run, &pace, &cause);
    if (pace.line_open)
        fputc('\n', progress);
    lk_result_metric(result, "steps", (double)run->step);
    lk_result_metric(result, "time", lk_run_time(run));
    lk_result_metric(result, "wall_seconds", lk_clock_seconds() - pace.start);
    if (status == LK_ERR_CHECK) {
        lk_result_check(result, "health", LK_FAIL, "stopped at step %" PRIu64 ", time %.6g: %s",
                        run->step, lk_run_time(run), cause.message);
        return write_output(run, "unhealthy", result, err);
    }
    if (status != LK_OK)
        return lk_fail(err, status, "%s", cause.message);
    LK_TRY(write_output(run, "finished", result, err));
    return conclude(run, result, err);
}

static lk_status open_folder(lk_run_state *run, int *lock, lk_error *err)
{
    const lk_run_options *options = run->options;
    LK_TRY(lk_case_identify(options->case_path, &run->case_json, &run->case_checksum, err));
    LK_TRY(lk_folder_claim(options, lock, err));
    if (options->resume)
        LK_TRY(lk_checkpoint_read(run, err));
    lk_folder_clear(options, *lock);
    run->first_step = run->step;
    if (options->resume && options->progress && run->step)
        fprintf(options->progress, "resuming from step %" PRIu64 "\n", run->step);
    else if (options->resume && options->progress)
        fprintf(options->progress, "%s has no checkpoint: starting from step 0\n", options->folder);
    return lk_manifest_write(run, "running", err);
}

static lk_status check_length(const lk_run_state *run, lk_error *err)
{
    if (!run->steps)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s does not say how long to run: give \"run\": {\"steps\": N}, or --steps",
                       run->options->case_path);
    for (size_t i = 0; i < run->simulation->history_count; i++) {
        const lk_history *history = &run->simulation->histories[i];
        const uint64_t most_rows = LK_HISTORY_MAX_VALUES / history->columns;
        if (history->every && run->steps / history->every > most_rows)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "%s.csv can have %" PRIu64 " rows; for %" PRIu64
                           " steps, record one only every %" PRIu64 " steps or more",
                           history->name, most_rows, run->steps, run->steps / most_rows + 1);
    }
    return LK_OK;
}

lk_status lk_run(lk_simulation *simulation, const lk_run_options *options, lk_result *result,
                 lk_error *err)
{
    lk_run_options settled = *options;
    if (!settled.steps)
        settled.steps = simulation->settings.steps;
    lk_run_state run = {.simulation = simulation,
                        .options = &settled,
                        .steps = settled.steps,
                        .steps_given = options->steps != 0};
    LK_TRY(check_length(&run, err));
    lk_clock_utc(run.started);
    int lock = -1;
    lk_status status =
        options->folder ? open_folder(&run, &lock, err) : lk_run_check_folder(options, err);
    if (status == LK_OK)
        status = run_to_end(&run, result, err);
    if (lock >= 0)
        close(lock);
    json_decref(run.case_json);
    return status;
}
