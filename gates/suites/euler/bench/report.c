/* The benchmark's times, for a person and for the result. */
#include "euler_bench_private.h"

#include <math.h>

/* Ranks that share a GPU disturb each other's copies, and the plan then gives no bytes. */
static bool has_ceiling(const lk_euler_bench *bench, const lk_bench_record *record)
{
    return record->target.kind == LK_BENCH_GPU && record->target.copy_bytes_per_second > 0 &&
           bench->plan.variants[0].bytes > 0;
}

/* The least median compute time of the serial variants of an engine; NaN if none was timed. */
static double best_serial(const lk_euler_bench *bench, const lk_bench_record *record,
                          size_t patches, lk_euler_engine engine)
{
    double best = NAN;
    for (size_t i = 0; i < bench->plan.variant_count; i++) {
        const lk_euler_variant *variant = bench->trials[i].entry->variant;
        if (bench->trials[i].patches == patches && variant && variant->engine == engine &&
            !variant->openmp)
            best = fmin(best, lk_bench_compute(record, i).median);
    }
    return best;
}

static double inline_speedup(const lk_euler_bench *bench, const lk_bench_record *record,
                             size_t patches)
{
    return best_serial(bench, record, patches, LK_EULER_HOST_CALLBACK) /
           best_serial(bench, record, patches, LK_EULER_HOST_INLINE);
}

void lk_euler_summarise(const lk_bench_plan *plan, lk_bench_record *record)
{
    const lk_euler_bench *bench = plan->self;
    for (size_t b = 0; b < LK_EULER_MAX_BATCHES && bench->settings.patches[b]; b++) {
        const size_t patches = bench->settings.patches[b];
        const double speedup = inline_speedup(bench, record, patches);
        if (isfinite(speedup))
            lk_bench_add_figure(record, speedup,
                                "the best serial callback time over the best serial inlined time",
                                "inline_speedup/%zu", patches);
    }
}

static void add_metrics(lk_result *result, const lk_bench_variant *variant, const char *kind,
                        lk_spread time, double ceiling_share)
{
    const lk_bench_setting metrics[] = {
        {"seconds", time.median},     {"ns_per_volume", time.median * 1e9 / variant->work},
        {"mean_seconds", time.mean},  {"min_seconds", time.least},
        {"max_seconds", time.most},   {"stddev_seconds", time.deviation},
        {"of_ceiling", ceiling_share}};
    for (size_t i = 0; i < LK_COUNT(metrics); i++) {
        char name[160];
        snprintf(name, sizeof name, "%s.%s_%s", variant->name, kind, metrics[i].name);
        lk_result_metric(result, name, metrics[i].value);
    }
}

static void print_time(FILE *stream, const char *kind, lk_spread time, double volumes,
                       double ceiling_share)
{
    fprintf(stream, " %-7s %10.3e %10.4g %10.3e %10.3e %6.1f%%", kind, time.median,
            time.median * 1e9 / volumes, time.least, time.most, 100 * time.deviation / time.mean);
    if (isfinite(ceiling_share))
        fprintf(stream, " %7.1f%%", 100 * ceiling_share);
    fputc('\n', stream);
}

static void report_trial(const lk_euler_bench *bench, const lk_bench_record *record, size_t index,
                         lk_result *result, lk_exhibit *rows, FILE *stream)
{
    const lk_bench_variant *variant = &bench->plan.variants[index];
    const trial *t = &bench->trials[index];
    const char *name = t->entry->kernel.name;
    const char *const kinds[] = {"compute", "launch"};
    const lk_spread times[] = {lk_bench_compute(record, index), lk_bench_wall(record, index)};
    if (times[0].count == 0) {
        if (stream)
            fprintf(stream, "  %-36s no time counts\n", name);
        return;
    }
    for (size_t i = 0; i < LK_COUNT(times); i++) {
        const double share =
            has_ceiling(bench, record) && !variant->on_host
                ? variant->bytes / times[i].median / record->target.copy_bytes_per_second
                : NAN;
        add_metrics(result, variant, kinds[i], times[i], share);
        if (stream) {
            fprintf(stream, "  %-36s", i == 0 ? name : "");
            print_time(stream, kinds[i], times[i], variant->work, share);
        }
    }
    lk_exhibit_row(rows, "susff", name, (uint64_t)t->patches,
                   variant->on_host ? "host CPU" : record->target.name,
                   times[0].median * 1e9 / variant->work, times[1].median * 1e9 / variant->work);
}

static void print_heading(const lk_euler_bench *bench, size_t patches, bool with_ceiling,
                          FILE *stream)
{
    const int ranks = bench->ranks.size;
    fprintf(stream, "\n%zu patches", patches);
    if (ranks > 1)
        fprintf(stream, ": %zu a rank, %zu on the last; the slowest rank's times",
                lk_ranks_share(patches, 0, ranks).count,
                lk_ranks_share(patches, ranks - 1, ranks).count);
    fprintf(stream, "\n  %-36s %-7s %10s %10s %10s %10s %7s%s\n", "variant", "time", "median s",
            "ns/volume", "min s", "max s", "stddev", with_ceiling ? "  ceiling" : "");
}

static void report_batch(const lk_euler_bench *bench, const lk_bench_record *record, size_t patches,
                         lk_result *result, lk_exhibit *rows, FILE *stream)
{
    if (stream)
        print_heading(bench, patches, has_ceiling(bench, record), stream);
    for (size_t i = 0; i < bench->plan.variant_count; i++)
        if (bench->trials[i].patches == patches)
            report_trial(bench, record, i, result, rows, stream);
    for (const entry *item = bench->entries; item < bench->entries + bench->entry_count; item++) {
        lk_error reason;
        if (!item->selected || lk_euler_entry_takes(bench, item, patches, &reason) == LK_OK)
            continue;
        char name[sizeof bench->trials->name];
        snprintf(name, sizeof name, "%s/%zu", item->kernel.name, patches);
        lk_result_check(result, name, LK_SKIP, "%s", reason.message);
        if (stream)
            fprintf(stream, "  %-36s skipped: %s\n", item->kernel.name, reason.message);
    }
    const double speedup = inline_speedup(bench, record, patches);
    if (stream && isfinite(speedup))
        fprintf(stream,
                "  on one core, the best inlined variant is %.1f times as fast as the best "
                "with callbacks\n",
                speedup);
}

static void print_setting(const lk_euler_bench *bench, const lk_bench_record *record, FILE *stream)
{
    const lk_euler_settings *s = &bench->settings;
    fprintf(stream, "Euler: %dD, patch size %d, %d auxiliary values, %s, seed %llu, %zu samples\n",
            s->shape.dims, s->shape.patch_size, s->shape.aux, lk_dtype_name(s->shape.dtype),
            (unsigned long long)s->seed, s->samples);
    if (record->target.kind == LK_BENCH_MOCK)
        fputs("device times are the mock driver's, and say nothing about a GPU\n", stream);
    else if (has_ceiling(bench, record))
        fprintf(stream, "copy ceiling of %s: %.0f GB/s\n", record->target.name,
                record->target.copy_bytes_per_second * 1e-9);
}

/* The passes are many and all alike, so only their number is given. */
static void print_verdict(const lk_euler_bench *bench, lk_result *result, FILE *stream)
{
    fputc('\n', stream);
    LK_EACH_CHECK (check, result)
        if (check.status == LK_FAIL)
            fprintf(stream, "FAIL  %s: %s\n", check.name, check.message);
    const size_t failed = lk_result_count(result, LK_FAIL);
    if (failed)
        fprintf(stream, "%zu of %zu checks failed\n", failed,
                failed + lk_result_count(result, LK_PASS));
    else
        fprintf(stream, "pass  %s\n", bench->verified);
}

void lk_euler_bench_report(const lk_euler_bench *bench, const lk_bench_record *record,
                           lk_result *result, FILE *stream)
{
    if (stream)
        print_setting(bench, record, stream);
    for (int rank = 0; rank < bench->ranks.size; rank++) {
        const rank_report *report = &bench->reports[rank];
        char name[32];
        snprintf(name, sizeof name, "rank %d", rank);
        lk_result_context(result, name, "%s on %s", report->device, report->machine);
        if (stream)
            fprintf(stream, "%s: %s on %s\n", name, report->device, report->machine);
    }
    lk_exhibit *rows =
        lk_result_table(result, "Euler patch kernels",
                        "variant|patches|timed on|compute, ns a volume|launch, ns a volume");
    for (size_t b = 0; b < LK_EULER_MAX_BATCHES && bench->settings.patches[b]; b++)
        report_batch(bench, record, bench->settings.patches[b], result, rows, stream);
    if (stream)
        print_verdict(bench, result, stream);
}
