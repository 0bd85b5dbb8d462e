/* One kernel on one batch, as callbacks of the timing harness.
 *
 * Ranks talk only in the two inspections of a sample; the first is also their barrier. To keep them
 * in step, a check that fails anywhere else waits in `pending` until the next inspection. */
#include "euler_bench_private.h"

#include <lockstep/clock.h>
#include <lockstep/compare.h>

#include <math.h>
#include <string.h>

void lk_euler_workload_free(workload *load)
{
    lk_euler_batch_destroy(load->batch);
    lk_arrays_free(&load->expected);
    *load = (workload){0};
}

static lk_status prepare(lk_euler_bench *bench, lk_euler_layout layout, lk_share share,
                         lk_error *err)
{
    for (size_t i = 0; i < LK_COUNT(bench->workloads); i++) {
        const lk_euler_batch *kept = bench->workloads[i].batch;
        if (kept && (kept->count != share.count || kept->first != share.first))
            lk_euler_workload_free(&bench->workloads[i]);
    }
    const lk_euler_settings *settings = &bench->settings;
    workload *load = &bench->workloads[layout];
    const bool fresh = !load->batch;
    if (fresh)
        LK_TRY(lk_euler_batch_create(settings->shape, layout, share.count, &load->batch, err));
    load->batch->first = share.first;
    if (fresh || load->suspect)
        lk_euler_batch_seed(load->batch, settings->seed, settings->cfl);
    if (!fresh)
        return LK_OK;
    const lk_status status = lk_euler_expect(load->batch, &load->expected, err);
    if (status != LK_OK)
        lk_euler_workload_free(load);
    return status;
}

/* Keeps a failed check for the next inspection, and passes any other failure on. */
static lk_status defer(lk_euler_bench *bench, lk_status status, const lk_error *cause,
                       lk_error *err)
{
    if (status == LK_ERR_CHECK && bench->pending.status == LK_OK)
        lk_error_set(&bench->pending, status, "%s", cause->message);
    if (status == LK_OK || status == LK_ERR_CHECK)
        return LK_OK;
    return lk_fail(err, status, "%s", cause->message);
}

static bool idle(const lk_euler_bench *bench)
{
    return !bench->call.batch || bench->pending.status != LK_OK;
}

static lk_status call_hook(lk_euler_bench *bench, lk_euler_hook *hook, lk_error *err)
{
    if (!hook || idle(bench))
        return LK_OK;
    lk_error cause = {.message = "the kernel failed and gave no reason"};
    return defer(bench, hook(&bench->call, &cause), &cause, err);
}

static lk_status open_trial(void *self, lk_error *err)
{
    const trial *t = self;
    lk_euler_bench *bench = t->bench;
    const lk_euler_kernel *kernel = &t->entry->kernel;
    bench->call = (lk_euler_call){.device = bench->device, .context = kernel->context};
    bench->pending.status = LK_OK;
    bench->warm = false;
    if (kernel->on_device && !bench->device)
        return lk_fail(err, LK_ERR_ARGUMENT, "%s needs a device", kernel->name);
    const lk_share share = lk_ranks_share(t->patches, bench->ranks.rank, bench->ranks.size);
    if (share.count == 0 || bench->parted)
        return LK_OK;

    lk_error cause;
    LK_TRY(defer(bench, prepare(bench, kernel->layout, share, &cause), &cause, err));
    workload *load = &bench->workloads[kernel->layout];
    load->suspect = !t->entry->variant;
    bench->call.batch = load->batch;
    return call_hook(bench, kernel->open, err);
}

static void close_trial(void *self)
{
    const trial *t = self;
    if (t->bench->call.batch && t->entry->kernel.close)
        t->entry->kernel.close(&t->bench->call);
    t->bench->call = (lk_euler_call){0};
}

static lk_status load_sample(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event;
    const trial *t = self;
    /* A shipped variant's own load does this. */
    if (!idle(t->bench) && !t->entry->variant)
        lk_euler_batch_clear(t->bench->call.batch);
    return call_hook(t->bench, t->entry->kernel.load, err);
}

static lk_status update(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event;
    const trial *t = self;
    lk_euler_bench *bench = t->bench;
    bench->call.compute_seconds = 0;
    const double start = lk_clock_seconds();
    LK_TRY(call_hook(bench, t->entry->kernel.update, err));
    /* A user's kernel must not seem fast by leaving its work on the stream. */
    if (t->entry->kernel.on_device && !t->entry->variant)
        LK_TRY(lk_device_sync(bench->device, err));
    bench->launch_seconds = lk_clock_seconds() - start;
    return LK_OK;
}

static lk_status arm_traps(const trial *t, lk_error *err)
{
    const bool wanted = t->bench->settings.trap_fpe && !t->entry->kernel.on_device;
    return wanted ? lk_euler_traps_on(err) : LK_OK;
}

static lk_status check_sample(const trial *t, lk_error *err)
{
    lk_euler_bench *bench = t->bench;
    lk_error cause;
    LK_TRY(defer(bench, lk_euler_traps_off(&cause), &cause, err));
    LK_TRY(call_hook(bench, t->entry->kernel.fetch, err));
    if (idle(bench))
        return LK_OK;
    const lk_arrays *expected = &bench->workloads[t->entry->kernel.layout].expected;
    return defer(bench,
                 lk_euler_check(bench->call.batch, expected, bench->settings.accuracy, &cause),
                 &cause, err);
}

/* One untimed sample, checked like the rest. The harness's own warm-up would come after the load of
 * every sample, and so leave results where the timed update must find NaN. */
static lk_status warm_up(trial *t, lk_bench_event *event, lk_error *err)
{
    t->bench->warm = true;
    LK_TRY(arm_traps(t, err));
    LK_TRY(update(t, event, err));
    LK_TRY(check_sample(t, err));
    return load_sample(t, event, err);
}

static uint64_t task_of(trial *t)
{
    const lk_bench_plan *plan = &t->bench->plan;
    const lk_array name = lk_array_view("", LK_UINT8, 1, (size_t[]){strlen(t->name)}, t->name);
    double values[2 + LK_COUNT(t->bench->plan_settings)] = {(double)plan->repeats,
                                                            (double)plan->variant_count};
    for (size_t i = 0; i < plan->setting_count; i++)
        values[2 + i] = plan->settings[i].value;
    const lk_array settings =
        lk_array_view("", LK_FLOAT64, 1, (size_t[]){LK_COUNT(values)}, values);
    return lk_checksum(&name) ^ lk_checksum(&settings);
}

static lk_status inspect(void *self, lk_bench_event *event, lk_error *err)
{
    trial *t = self;
    lk_euler_bench *bench = t->bench;
    rank_report report = {.task = task_of(t)};
    if (!event->after_window) {
        if (!bench->warm)
            LK_TRY(warm_up(t, event, err));
        report.error = bench->pending;
        LK_TRY(lk_euler_exchange(bench, &report, err));
        return arm_traps(t, err);
    }

    LK_TRY(check_sample(t, err));
    report.error = bench->pending;
    if (!idle(bench)) {
        const double own = bench->call.compute_seconds;
        report.launch_seconds = bench->launch_seconds;
        report.compute_seconds = own > 0 ? fmin(own, bench->launch_seconds) : bench->launch_seconds;
    }
    LK_TRY(lk_euler_exchange(bench, &report, err));
    event->wall_seconds = report.launch_seconds;
    event->compute_seconds = report.compute_seconds;
    return LK_OK;
}

static void release(void *self)
{
    (void)self;
    lk_euler_traps_off(NULL);
}

void lk_euler_trial_bind(trial *self, lk_bench_variant *variant)
{
    variant->self = self;
    variant->open = open_trial;
    variant->close = close_trial;
    variant->construct = load_sample;
    variant->window = update;
    variant->inspect = inspect;
    variant->release = release;
}
