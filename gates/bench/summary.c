/* What the times that count come to: spreads, figures, metrics and the table for a person. */
#include "harness.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static int ascending(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

lk_spread lk_spread_of(double *samples, size_t count)
{
    if (!count)
        return (lk_spread){0, NAN, NAN, NAN, NAN, NAN};
    qsort(samples, count, sizeof *samples, ascending);
    lk_spread spread = {.count = count,
                        .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
                        .least = samples[0],
                        .most = samples[count - 1]};
    for (size_t i = 0; i < count; i++)
        spread.mean += samples[i] / (double)count;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - spread.mean) * (samples[i] - spread.mean);
    spread.deviation = sqrt(squares / (double)count);
    return spread;
}

static lk_spread spread_over_rows(const lk_bench_record *record, size_t variant, bool compute)
{
    double *samples = malloc((record->row_count + 1) * sizeof *samples);
    size_t count = 0;
    for (size_t i = 0; samples && i < record->row_count; i++) {
        const lk_bench_row *row = &record->rows[i];
        if (row->valid && row->variant == variant)
            samples[count++] = compute ? row->compute_seconds : row->wall_seconds;
    }
    const lk_spread spread = lk_spread_of(samples, count);
    free(samples);
    return spread;
}

lk_spread lk_bench_wall(const lk_bench_record *record, size_t variant)
{
    return spread_over_rows(record, variant, false);
}

lk_spread lk_bench_compute(const lk_bench_record *record, size_t variant)
{
    return spread_over_rows(record, variant, true);
}

void lk_bench_add_figure(lk_bench_record *record, double value, const char *meaning,
                         const char *format, ...)
{
    if (record->figure_count == LK_BENCH_MAX_FIGURES || !isfinite(value))
        return;
    lk_bench_figure *figure = &record->figures[record->figure_count++];
    *figure = (lk_bench_figure){.value = value, .meaning = meaning};
    va_list args;
    va_start(args, format);
    vsnprintf(figure->name, sizeof figure->name, format, args);
    va_end(args);
}

double lk_bench_ceiling_ratio(const lk_bench_variant *variant, const lk_bench_record *record,
                              double seconds)
{
    const double ceiling = record->target.copy_bytes_per_second;
    if (variant->on_host || variant->bytes == 0 || ceiling == 0)
        return NAN;
    return variant->bytes / seconds / ceiling;
}

static const char *where_measured(const lk_bench_target *target)
{
    if (target->kind == LK_BENCH_MOCK)
        return "MOCK TIMES: measured on the mock driver, which say nothing about a GPU";
    return target->kind == LK_BENCH_CPU ? "CPU TIMES: measured on the host" : "measured on a GPU";
}

static void add_metric(lk_result *result, const char *variant, const char *what, double value)
{
    char name[256];
    snprintf(name, sizeof name, "%s.%s", variant, what);
    lk_result_metric(result, name, value);
}

/* In the form that `lockstep timing compare` reads. */
static json_t *samples_json(const lk_bench_plan *plan, const lk_bench_record *record,
                            size_t variant)
{
    json_t *seconds = json_array();
    for (size_t i = 0; i < record->row_count; i++)
        if (record->rows[i].valid && record->rows[i].variant == variant)
            json_array_append_new(seconds, json_real(record->rows[i].wall_seconds));
    return json_pack("{s:o, s:f, s:o}", "name", lk_result_string(plan->variants[variant].name),
                     "work", plan->variants[variant].work, "seconds", seconds);
}

void lk_bench_summarise(const lk_bench_plan *plan, lk_bench_record *record, lk_result *result)
{
    lk_result_context(result, "times", "%s", where_measured(&record->target));
    lk_exhibit *table =
        lk_result_table(result, "Wall time of one window",
                        "variant|measured on|median (s)|least (s)|most (s)|times the copy ceiling");
    json_t *timings = json_array();
    for (size_t i = 0; i < plan->variant_count; i++) {
        const lk_bench_variant *variant = &plan->variants[i];
        const lk_spread wall = lk_bench_wall(record, i);
        if (!wall.count)
            continue;
        const double ratio = lk_bench_ceiling_ratio(variant, record, wall.median);
        add_metric(result, variant->name, "median_seconds", wall.median);
        add_metric(result, variant->name, "ceiling_ratio", ratio);
        json_array_append_new(timings, samples_json(plan, record, i));
        lk_exhibit_row(table, "ssffff", variant->name, lk_bench_measured_on(variant, record),
                       wall.median, wall.least, wall.most, ratio);
    }
    json_object_set_new(lk_result_json(result), "timings", timings);
    if (record->target.copy_bytes_per_second > 0)
        lk_result_metric(result, "copy_bytes_per_second", record->target.copy_bytes_per_second);
    if (record->valid && plan->summarise)
        plan->summarise(plan, record);
    for (size_t i = 0; i < record->figure_count; i++)
        lk_result_metric(result, record->figures[i].name, record->figures[i].value);
}

static void print_variant(const lk_bench_variant *variant, const lk_bench_record *record,
                          lk_spread wall, int width, FILE *stream)
{
    fprintf(stream, "%-*s", width, variant->name);
    if (!wall.count) {
        fputs("  no time counts\n", stream);
        return;
    }
    fprintf(stream, " %11.4f %11.4f %11.4f %12.4g", 1e3 * wall.median, 1e3 * wall.least,
            1e3 * wall.most, variant->work / wall.median);
    const double ratio = lk_bench_ceiling_ratio(variant, record, wall.median);
    if (isfinite(ratio))
        fprintf(stream, " %9.3f", ratio);
    fprintf(stream, "%s%s\n", variant->on_host ? "  on the host" : "",
            variant->timing_only ? "  timing only" : "");
}

void lk_bench_print(const lk_bench_plan *plan, const lk_bench_record *record, FILE *stream)
{
    fprintf(stream, "\n%s (%s); work is in %s\n", where_measured(&record->target),
            record->target.name, plan->unit);
    if (record->target.copy_bytes_per_second > 0)
        fprintf(stream, "copy ceiling in this run: %.1f GB/s\n",
                1e-9 * record->target.copy_bytes_per_second);
    size_t width = strlen("variant");
    for (size_t i = 0; i < plan->variant_count; i++)
        if (strlen(plan->variants[i].name) > width)
            width = strlen(plan->variants[i].name);
    fprintf(stream, "%-*s %11s %11s %11s %12s %9s\n", (int)width, "variant", "median ms",
            "least ms", "most ms", "work/s", "x ceiling");
    for (size_t i = 0; i < plan->variant_count; i++)
        print_variant(&plan->variants[i], record, lk_bench_wall(record, i), (int)width, stream);
    if (record->figure_count)
        fputc('\n', stream);
    for (const lk_bench_figure *figure = record->figures;
         figure < record->figures + record->figure_count; figure++)
        fprintf(stream, "%-36s %12.5g  %s\n", figure->name, figure->value, figure->meaning);
    fputc('\n', stream);
}
