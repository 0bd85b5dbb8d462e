/* Takes a plan through its events: the synchronisations, the clock readings and the inspections. */
#include "harness.h"

#include <lockstep/clock.h>

#include <jansson.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const lk_bench_plan *plan;
    const lk_bench_target *target;
    FILE *status_lines;
    lk_bench_record *record;
    double deadline;
    lk_error *faults; /* for each variant, its first unhealthy state */
} series;

/* A reading that a host callback takes, on the driver's thread. */
typedef struct {
    clockid_t stepping_thread;
    lk_bench_instant instant;
    bool taken;
} stream_reading;

static double cpu_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static lk_bench_instant read_clocks(clockid_t stepping_thread)
{
    lk_bench_instant now = {.wall = lk_clock_seconds()};
    now.process = cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    now.thread = cpu_seconds(stepping_thread);
    return now;
}

static void take_reading(void *data)
{
    stream_reading *reading = data;
    reading->instant = read_clocks(reading->stepping_thread);
    reading->taken = true;
}

lk_status lk_bench_in_time(const lk_bench_event *event, lk_error *err)
{
    const double late = lk_clock_seconds() - event->deadline;
    if (late <= 0)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "missed the deadline by %.3g s", late);
}

static lk_status synchronise(const lk_bench_target *target, const lk_bench_variant *variant,
                             lk_error *err)
{
    return variant->on_host ? LK_OK : target->synchronise(target->stream, err);
}

static lk_status request_reading(const lk_bench_target *target, const lk_bench_variant *variant,
                                 stream_reading *reading, lk_error *err)
{
    if (!variant->on_host && !variant->waits)
        return target->enqueue(target->stream, take_reading, reading, err);
    take_reading(reading);
    return LK_OK;
}

static lk_status time_window(const lk_bench_target *target, const lk_bench_variant *variant,
                             lk_bench_event *event, lk_bench_row *row, lk_error *err)
{
    clockid_t thread = CLOCK_THREAD_CPUTIME_ID;
    pthread_getcpuclockid(pthread_self(), &thread);
    stream_reading first = {.stepping_thread = thread}, last = {.stepping_thread = thread};

    LK_TRY(synchronise(target, variant, err));
    row->start = read_clocks(thread);
    row->submit = read_clocks(thread);
    lk_status status = request_reading(target, variant, &first, err);
    if (status == LK_OK)
        status = variant->window(variant->self, event, err);
    if (status == LK_OK)
        status = request_reading(target, variant, &last, err);
    /* Also after a failure: a callback still on the stream would write to this frame. */
    const lk_status drained = synchronise(target, variant, status == LK_OK ? err : NULL);
    row->end = read_clocks(thread);
    LK_TRY(status);
    LK_TRY(drained);

    if (!first.taken || !last.taken)
        return lk_fail(err, LK_ERR_STATE,
                       "the synchronisation returned before the stream's work was done");
    row->gpu_start = first.instant;
    row->gpu_end = last.instant;
    event->wall_seconds = row->wall_seconds = row->end.wall - row->start.wall;
    return LK_OK;
}

static lk_status profile_window(const lk_bench_target *target, const lk_bench_variant *variant,
                                lk_bench_event *event, lk_bench_row *row, lk_error *err)
{
    if (variant->on_host || !target->profile)
        return time_window(target, variant, event, row, err);
    LK_TRY(target->profile(target->stream, true, err));
    const lk_status status = time_window(target, variant, event, row, err);
    const lk_status closed = target->profile(target->stream, false, status == LK_OK ? err : NULL);
    return status != LK_OK ? status : closed;
}

static void announce(const series *run, const char *status, const lk_bench_row *row)
{
    if (!run->status_lines)
        return;
    const lk_bench_variant *variant = &run->plan->variants[row->variant];
    json_t *line = json_pack(
        "{s:s, s:o, s:o, s:I}", "status", status, "variant", lk_result_string(variant->name),
        "case", lk_result_string(lk_bench_case(variant)), "repeat", (json_int_t)row->repeat);
    json_dumpf(line, run->status_lines, 0);
    fputc('\n', run->status_lines);
    fflush(run->status_lines);
    json_decref(line);
}

/* An unhealthy state is no error of the run: it is noted, and the other events go on. */
static lk_status inspect(const series *run, size_t index, lk_bench_event *event, bool *healthy,
                         lk_error *err)
{
    const lk_bench_variant *variant = &run->plan->variants[index];
    LK_TRY(synchronise(run->target, variant, err));
    lk_error found = {0};
    event->checksum = 0;
    found.status = variant->inspect(variant->self, event, &found);
    *healthy = found.status == LK_OK;
    if (found.status != LK_OK && found.status != LK_ERR_CHECK)
        return lk_fail(err, found.status, "%s", found.message);
    if (!*healthy && run->faults[index].status == LK_OK)
        lk_error_set(&run->faults[index], LK_ERR_CHECK, "repeat %zu, after the %s: %s",
                     event->repeat, event->after_window ? "window" : "warm-up", found.message);
    return LK_OK;
}

static lk_status run_phases(const series *run, lk_bench_row *row, lk_error *err)
{
    const lk_bench_variant *variant = &run->plan->variants[row->variant];
    lk_bench_event event = {.repeat = row->repeat, .deadline = run->deadline};
    LK_TRY(variant->construct(variant->self, &event, err));
    announce(run, "CONSTRUCTED", row);
    LK_TRY(lk_bench_in_time(&event, err));
    if (variant->warm_up)
        LK_TRY(variant->warm_up(variant->self, &event, err));
    bool healthy = false;
    LK_TRY(inspect(run, row->variant, &event, &healthy, err));
    LK_TRY(lk_bench_in_time(&event, err));
    if (!healthy)
        return LK_OK;
    announce(run, "WARM_READY", row);

    event.compute_seconds = 0;
    LK_TRY(profile_window(run->target, variant, &event, row, err));
    event.after_window = true;
    LK_TRY(inspect(run, row->variant, &event, &healthy, err));
    if (healthy && !event.checksum && !variant->verified)
        return lk_fail(err, LK_ERR_ARGUMENT, "the inspection gave no checksum of the end state");
    row->healthy = healthy;
    row->checksum = event.checksum;
    row->wall_seconds =
        variant->waits ? event.wall_seconds : fmax(row->wall_seconds, event.wall_seconds);
    row->compute_seconds = isfinite(event.compute_seconds) ? event.compute_seconds : 0;
    return lk_bench_in_time(&event, err);
}

static lk_status run_event(const series *run, lk_bench_row *row, lk_error *err)
{
    const lk_bench_variant *variant = &run->plan->variants[row->variant];
    lk_status status = LK_OK;
    if (variant->open && row->repeat == 0)
        status = variant->open(variant->self, err);
    if (status == LK_OK) {
        status = run_phases(run, row, err);
        if (variant->release)
            variant->release(variant->self);
    }
    if (variant->open && variant->close &&
        (status != LK_OK || row->repeat + 1 == run->plan->repeats))
        variant->close(variant->self);
    if (status != LK_OK)
        lk_error_prefix(err, "variant %s, repeat %zu", variant->name, row->repeat);
    return status;
}

static lk_status run_events(const series *run, lk_error *err)
{
    lk_bench_record *record = run->record;
    while (record->row_count < run->plan->variant_count * run->plan->repeats) {
        lk_bench_row *row = &record->rows[record->row_count];
        lk_bench_schedule(run->plan, record->row_count++, &row->variant, &row->repeat);
        LK_TRY(run_event(run, row, err));
    }
    return LK_OK;
}

static void report_health(const series *run, bool complete, lk_result *result)
{
    for (size_t i = 0; i < run->plan->variant_count; i++) {
        char name[256];
        const char *verified = run->plan->variants[i].verified;
        snprintf(name, sizeof name, "%s/%s", verified ? "verified" : "health",
                 run->plan->variants[i].name);
        if (run->faults[i].status != LK_OK)
            lk_result_check(result, name, LK_FAIL, "%s", run->faults[i].message);
        else if (complete)
            lk_result_check(result, name, LK_PASS, "%s",
                            verified
                                ? verified
                                : "healthy after the warm-up and after the window of every repeat");
    }
}

lk_status lk_bench_run(const lk_bench_plan *plan, const lk_bench_target *target, FILE *status_lines,
                       lk_bench_record *record, lk_result *result, lk_error *err)
{
    *record = (lk_bench_record){.target = *target, .origin = lk_clock_seconds()};
    LK_TRY(lk_bench_validate(plan, target, err));
    const double limit = plan->max_wall_seconds > 0 ? plan->max_wall_seconds : INFINITY;
    const series run = {plan,
                        target,
                        status_lines,
                        record,
                        record->origin + limit,
                        calloc(plan->variant_count, sizeof(lk_error))};
    record->rows = calloc(plan->variant_count * plan->repeats, sizeof *record->rows);
    if (!run.faults || !record->rows) {
        free(run.faults);
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the record of the timings");
    }

    lk_error cause = {0};
    const lk_status status = run_events(&run, &cause);
    const bool late = status == LK_ERR_CHECK && lk_clock_seconds() > run.deadline;
    report_health(&run, status == LK_OK, result);
    free(run.faults);
    if (late) {
        lk_result_check(result, "deadline", LK_FAIL, "%s; the limit was %g s, and no time counts",
                        cause.message, limit);
        return LK_OK;
    }
    if (status != LK_OK)
        return lk_fail(err, status, "%s", cause.message);
    if (isfinite(limit))
        lk_result_check(result, "deadline", LK_PASS, "took %.3g s of %g s",
                        lk_clock_seconds() - record->origin, limit);
    lk_bench_judge(plan, record, result);
    lk_bench_summarise(plan, record, result);
    return LK_OK;
}

void lk_bench_record_free(lk_bench_record *record)
{
    free(record->rows);
    record->rows = NULL;
    record->row_count = 0;
}

static lk_status rehearse_phases(const lk_bench_variant *variant, const lk_bench_target *target,
                                 lk_bench_event *event, lk_error *err)
{
    LK_TRY(variant->construct(variant->self, event, err));
    if (variant->warm_up)
        LK_TRY(variant->warm_up(variant->self, event, err));
    LK_TRY(variant->window(variant->self, event, err));
    LK_TRY(synchronise(target, variant, err));
    return lk_bench_in_time(event, err);
}

lk_status lk_bench_rehearse(const lk_bench_variant *variant, const lk_bench_target *target,
                            double deadline, lk_error *err)
{
    lk_bench_event event = {.deadline = deadline};
    lk_status status = variant->open ? variant->open(variant->self, err) : LK_OK;
    if (status == LK_OK) {
        status = rehearse_phases(variant, target, &event, err);
        if (variant->release)
            variant->release(variant->self);
    }
    if (variant->open && variant->close)
        variant->close(variant->self);
    return status;
}
