/* A bench's life, and its settings as a plan of the timing harness. */
#include "euler_bench_private.h"

#include <lockstep/host.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

lk_status lk_euler_bench_create(const lk_ranks *ranks, lk_euler_bench **out, lk_error *err)
{
    *out = NULL;
    const lk_ranks team = ranks ? *ranks : lk_ranks_alone();
    if (team.rank < 0 || team.rank >= team.size || !team.gather)
        return lk_fail(err, LK_ERR_ARGUMENT, "rank %d of %d cannot gather", team.rank, team.size);
    lk_euler_bench *bench = calloc(1, sizeof *bench);
    rank_report *reports = calloc((size_t)team.size, sizeof *reports);
    if (!bench || !reports) {
        free(bench);
        free(reports);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a bench");
    }
    bench->ranks = team;
    bench->reports = reports;
    lk_euler_register_shipped(bench);
    *out = bench;
    return LK_OK;
}

static void forget_plan(lk_euler_bench *bench)
{
    for (size_t i = 0; i < LK_COUNT(bench->workloads); i++)
        lk_euler_workload_free(&bench->workloads[i]);
    free(bench->plan_variants);
    free(bench->trials);
    bench->plan_variants = NULL;
    bench->trials = NULL;
    bench->plan = (lk_bench_plan){0};
    bench->parted = false;
}

void lk_euler_bench_destroy(lk_euler_bench *bench)
{
    if (!bench)
        return;
    forget_plan(bench);
    free(bench->reports);
    free(bench);
}

/* For one patch: each layout in use with the oracle's results, and the largest scratch. */
static double host_bytes_per_patch(const lk_euler_bench *bench)
{
    const lk_euler_shape shape = bench->settings.shape;
    bool used[2] = {false, false};
    size_t scratch = 0;
    for (const entry *item = bench->entries; item < bench->entries + bench->entry_count; item++) {
        used[item->kernel.layout] |= item->selected;
        const size_t own = item->selected && item->variant
                               ? lk_euler_host_scratch_bytes(*item->variant, shape)
                               : 0;
        scratch = own > scratch ? own : scratch;
    }
    const double inner = (double)lk_euler_volumes(shape, 0),
                 haloed = (double)lk_euler_volumes(shape, 1);
    const double layout = (double)lk_euler_patch_bytes(shape) * (1 + inner / (inner + haloed));
    return (used[0] + used[1]) * layout + (double)scratch;
}

static lk_status check_memory(const lk_euler_bench *bench, size_t patches, lk_error *err)
{
    const double here =
        fmin((double)patches, (double)largest_share(bench, patches) * bench->ranks.local_size);
    char batch[64];
    snprintf(batch, sizeof batch, "a batch of %zu patches", patches);
    return lk_require_host_memory(here * host_bytes_per_patch(bench), batch, err);
}

static lk_status check_settings(const lk_euler_bench *bench, size_t *batches, lk_error *err)
{
    const lk_euler_settings *s = &bench->settings;
    LK_TRY(lk_euler_shape_check(s->shape, err));
    if (!(s->accuracy >= 0 && isfinite(s->accuracy) && s->cfl > 0 && isfinite(s->cfl)))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the accuracy (%g) and the CFL number (%g) must be finite and not negative",
                       s->accuracy, s->cfl);
    if (s->samples < 1 || s->patches[0] < 1)
        return lk_fail(err, LK_ERR_ARGUMENT, "a bench needs at least one sample and one patch");
    for (*batches = 0; *batches < LK_EULER_MAX_BATCHES && s->patches[*batches]; ++*batches) {
        const size_t patches = s->patches[*batches];
        for (size_t earlier = 0; earlier < *batches; earlier++)
            if (s->patches[earlier] == patches)
                return lk_fail(err, LK_ERR_ARGUMENT, "%zu patches are listed twice", patches);
        LK_TRY(check_memory(bench, patches, err));
    }
    return LK_OK;
}

/* Then the ranks disturb each other's copy ceiling, and a ratio to it says nothing. */
static bool shares_a_device(const lk_euler_bench *bench)
{
    return bench->device &&
           bench->ranks.local_size > lk_device_describe(bench->device)->device_count;
}

static void add_trial(lk_euler_bench *bench, const entry *item, size_t patches)
{
    const lk_euler_shape shape = bench->settings.shape;
    const size_t index = bench->plan.variant_count++;
    trial *t = &bench->trials[index];
    *t = (trial){.bench = bench, .entry = item, .patches = patches};
    snprintf(t->name, sizeof t->name, "%s/%zu", item->kernel.name, patches);
    bench->plan_variants[index] = (lk_bench_variant){
        .name = t->name,
        .loop = "one update of every patch, with its largest eigenvalue",
        .work = (double)patches * (double)lk_euler_volumes(shape, 0),
        .bytes = shares_a_device(bench)
                     ? 0
                     : (double)largest_share(bench, patches) * (double)lk_euler_patch_bytes(shape),
        .on_host = !item->kernel.on_device,
        .waits = true,
        .verified = bench->verified};
    lk_euler_trial_bind(t, &bench->plan_variants[index]);
}

static void describe_plan(lk_euler_bench *bench)
{
    const lk_euler_settings *s = &bench->settings;
    const lk_bench_setting settings[] = {
        {"dims", s->shape.dims},   {"patch_size", s->shape.patch_size},
        {"aux", s->shape.aux},     {"bits", 8 * (double)lk_dtype_size(s->shape.dtype)},
        {"accuracy", s->accuracy}, {"cfl", s->cfl},
        {"seed", (double)s->seed}, {"ranks", bench->ranks.size}};
    _Static_assert(sizeof settings == sizeof bench->plan_settings, "the bench keeps every setting");
    memcpy(bench->plan_settings, settings, sizeof settings);
    char bound[32] = "bit for bit";
    if (s->accuracy > 0)
        snprintf(bound, sizeof bound, "within %g", s->accuracy);
    snprintf(bench->verified, sizeof bench->verified,
             "every value of every sample equals the oracle's %s", bound);
    bench->plan = (lk_bench_plan){.workload = "euler",
                                  .unit = "volumes",
                                  .repeats = s->samples,
                                  .max_wall_seconds = s->max_wall_seconds,
                                  .variants = bench->plan_variants,
                                  .settings = bench->plan_settings,
                                  .setting_count = LK_COUNT(settings),
                                  .summarise = lk_euler_summarise,
                                  .self = bench};
}

lk_status lk_euler_bench_plan(lk_euler_bench *bench, const lk_euler_settings *settings,
                              lk_device *device, const lk_bench_plan **plan, lk_error *err)
{
    *plan = NULL;
    forget_plan(bench);
    bench->device = device;
    bench->settings = *settings;
    if (settings->cfl == 0)
        bench->settings.cfl = 0.9;
    size_t batches = 0;
    LK_TRY(check_settings(bench, &batches, err));
    bench->trials = calloc(batches * bench->entry_count, sizeof *bench->trials);
    bench->plan_variants = calloc(batches * bench->entry_count, sizeof *bench->plan_variants);
    if (!bench->trials || !bench->plan_variants)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a plan");
    describe_plan(bench);

    lk_error refusal = {0};
    for (size_t b = 0; b < batches; b++)
        for (const entry *item = bench->entries; item < bench->entries + bench->entry_count; item++)
            if (item->selected &&
                lk_euler_entry_takes(bench, item, settings->patches[b], &refusal) == LK_OK)
                add_trial(bench, item, settings->patches[b]);
    if (bench->plan.variant_count == 0)
        return lk_fail(err, LK_ERR_ARGUMENT, "nothing can be timed: %s", refusal.message);
    *plan = &bench->plan;
    return LK_OK;
}

lk_status lk_euler_bench_run(lk_euler_bench *bench, const lk_euler_settings *settings,
                             const lk_bench_target *target, lk_result *result, FILE *stream,
                             lk_error *err)
{
    static const lk_bench_target host = {.kind = LK_BENCH_CPU, .name = "host CPU"};
    const lk_bench_plan *plan = NULL;
    lk_bench_record record = {0};
    lk_error cause = {0};
    lk_status status =
        lk_euler_bench_plan(bench, settings, target ? target->stream : NULL, &plan, &cause);
    if (status == LK_OK)
        status = lk_bench_run(plan, target ? target : &host, NULL, &record, result, &cause);
    status = lk_euler_bench_finish(bench, status, &cause);
    if (status == LK_OK)
        lk_euler_bench_report(bench, &record, result, stream);
    else if (err)
        *err = cause;
    lk_bench_record_free(&record);
    return status;
}
