#include <lockstep/contract.h>
#include <lockstep/sweep.h>

#include "host_memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One thing to fail: a CUDA call, or where `call` is empty the nth host allocation. */
typedef struct {
    char call[64];
    uint64_t nth;
    lk_call_class type;
} sweep_point;

typedef struct {
    const lk_mock *mock;
    const lk_sweep *sweep;
    lk_sweep_totals totals;
    uint64_t clean_calls[LK_CALL_CLASSES];
} sweeper;

typedef struct {
    lk_status status;
    lk_error error;
    lk_host_account host;
} attempt;

static lk_status run_scenario(sweeper *s, lk_mock_options options, size_t host_request, bool onward,
                              attempt *out, lk_error *err)
{
    options.strict = options.quiet = true;
    options.no_exec = s->sweep->no_exec;
    LK_TRY(s->mock->reset(&options, err));
    *out = (attempt){0};
    if (!s->sweep->skip_host)
        lk_host_memory_open(host_request, onward);
    out->status = s->sweep->scenario(s->sweep->context, &out->error);
    if (!s->sweep->skip_host)
        out->host = lk_host_memory_close();
    s->totals.runs++;
    return LK_OK;
}

static lk_status check_released(const sweeper *s, const attempt *run, lk_error *err)
{
    if (run->host.overflowed)
        return lk_fail(err, LK_ERR_MEMORY, "too many host allocations to keep track of");
    if (run->host.leaked)
        return lk_fail(err, LK_ERR_CHECK,
                       "leak: host allocation %zu, of %zu bytes, was never freed (1 of %zu)",
                       run->host.first_leak_request, run->host.first_leak_bytes, run->host.leaked);
    /* A host allocation can fail before the first CUDA call. */
    if (run->host.refused && s->mock->record().calls == 0)
        return LK_OK;
    return lk_contract_no_leaks(s->mock, err);
}

static lk_status check_no_empty_buffer(const lk_mock_record *record, lk_error *err)
{
    uint64_t asked = record->fallible[LK_CALL_ALLOC];
    for (size_t i = 0; i < record->op_count; i++)
        asked -= asked && record->ops[i].kind == LK_OP_ALLOC && record->ops[i].bytes > 0;
    if (asked)
        return lk_fail(err, LK_ERR_CHECK,
                       "%" PRIu64 " of %" PRIu64 " allocations were empty or were refused", asked,
                       record->fallible[LK_CALL_ALLOC]);
    return LK_OK;
}

/* Runs twice, so that what the first run sets up for good is neither a leak nor a point. */
static lk_status run_clean(sweeper *s, attempt *run, lk_error *err)
{
    for (int pass = 0; pass < 2; pass++) {
        LK_TRY(
            run_scenario(s, (lk_mock_options){.record = true, .points = true}, 0, false, run, err));
        if (run->status != LK_OK)
            return lk_fail(err, LK_ERR_CHECK, "the scenario failed: %s", run->error.message);
    }
    LK_TRY(check_released(s, run, err));
    const lk_mock_record record = s->mock->record();
    memcpy(s->clean_calls, record.fallible, sizeof s->clean_calls);
    return check_no_empty_buffer(&record, err);
}

static lk_status list_points(sweeper *s, size_t host_requests, sweep_point **out, size_t *count,
                             lk_error *err)
{
    const unsigned classes =
        (s->sweep->classes ? s->sweep->classes : ~0U) & ~(1U << LK_CALL_RELEASE);
    const lk_mock_record record = s->mock->record();
    sweep_point *points = calloc(record.point_count + host_requests + 1, sizeof *points);
    if (!points)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the points of a sweep");
    size_t n = 0;
    for (size_t i = 0; i < record.point_count; i++) {
        const lk_mock_point *point = &record.points[i];
        if (!(classes >> point->type & 1U))
            continue;
        points[n] = (sweep_point){.nth = point->nth, .type = point->type};
        snprintf(points[n++].call, sizeof points->call, "%s", point->call);
        s->totals.calls[point->type]++;
    }
    for (size_t request = 1; request <= host_requests; request++)
        points[n++].nth = request;
    s->totals.host_allocations = host_requests;
    *out = points;
    *count = n;
    return LK_OK;
}

static lk_status judge_point(sweeper *s, const sweep_point *point, bool onward, lk_error *err)
{
    const bool host = point->call[0] == '\0';
    char fail[96];
    snprintf(fail, sizeof fail, "%s:%" PRIu64 "%s", point->call, point->nth, onward ? "+" : "");
    attempt run;
    LK_TRY(run_scenario(s, (lk_mock_options){.fail = host ? NULL : fail}, host ? point->nth : 0,
                        host && onward, &run, err));

    if (!run.host.refused && !s->mock->record().injected)
        return lk_fail(err, LK_ERR_CHECK,
                       "that call was not made again; the scenario must repeat itself");
    if (run.status == LK_ERR_CHECK)
        return lk_fail(err, LK_ERR_CHECK, "%s", run.error.message);
    LK_TRY(check_released(s, &run, err));
    if (run.status != LK_OK && run.error.message[0] == '\0')
        return lk_fail(err, LK_ERR_CHECK, "the scenario failed with no message");
    const bool retried =
        !host && !onward && s->mock->record().fallible[point->type] > s->clean_calls[point->type];
    if (run.status == LK_OK && !s->sweep->may_recover && !(s->sweep->may_retry && retried))
        return lk_fail(err, LK_ERR_CHECK,
                       "the error did not reach the caller: the scenario reported success");
    s->totals.recoveries += run.status == LK_OK;
    return LK_OK;
}

static lk_status judge_points(sweeper *s, const sweep_point *points, size_t count, lk_error *err)
{
    if (count == 0)
        return lk_fail(err, LK_ERR_CHECK, "the scenario makes no call that the sweep could fail");
    for (size_t i = 0; i < 2 * count; i++) {
        const sweep_point *point = &points[i / 2];
        const bool onward = i % 2;
        const lk_status status = judge_point(s, point, onward, err);
        if (status != LK_OK) {
            lk_error_prefix(err, "when %s%s%" PRIu64 " fails%s", point->call,
                            point->call[0] ? ":" : "host allocation ", point->nth,
                            onward ? ", and every later one" : "");
            return status;
        }
    }
    return LK_OK;
}

static void summarise(lk_sweep_totals *totals)
{
    const size_t *calls = totals->calls;
    snprintf(totals->summary, sizeof totals->summary,
             "failed in turn: %zu device allocations, %zu copies, %zu launches, %zu other calls "
             "and %zu host allocations (%zu runs)",
             calls[LK_CALL_ALLOC], calls[LK_CALL_COPY], calls[LK_CALL_LAUNCH],
             calls[LK_CALL_CREATE] + calls[LK_CALL_SYNC], totals->host_allocations, totals->runs);
}

lk_status lk_sweep_run(const lk_mock *mock, const lk_sweep *sweep, lk_sweep_totals *totals,
                       lk_error *err)
{
    if (!sweep->skip_host && !lk_host_memory_attached())
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "host allocations cannot be failed: link the test with "
                       "Lockstep::host_faults, or set skip_host");
    sweeper s = {.mock = mock, .sweep = sweep};
    sweep_point *points = NULL;
    size_t count = 0;
    attempt clean;
    lk_status status = run_clean(&s, &clean, err);
    if (status != LK_OK)
        lk_error_prefix(err, "with nothing failed");
    if (status == LK_OK)
        status = list_points(&s, clean.host.requests, &points, &count, err);
    if (status == LK_OK)
        status = judge_points(&s, points, count, err);
    free(points);
    mock->inject(NULL, NULL);
    summarise(&s.totals);
    if (totals)
        *totals = s.totals;
    return status;
}
