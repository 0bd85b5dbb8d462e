#include <lockstep/profile.h>

#include <internal/warning.h>
#include <math.h>

#include <stdlib.h>
#include <string.h>

enum { NAMES_IN_A_WARNING = 10 };

/* A kernel's time and launches, in all or per step. */
typedef struct {
    const char *name;
    double seconds, launches;
} cost;

/* Some of the kernels, for a warning about them. */
typedef struct {
    size_t count;
    cost sum;
    lk_text names;
} group;

static void join(group *kernels, cost kernel)
{
    if (kernels->count < NAMES_IN_A_WARNING)
        lk_text_printf(&kernels->names, "%s\"%.120s\"", kernels->count ? ", " : "", kernel.name);
    else if (kernels->count == NAMES_IN_A_WARNING)
        lk_text_printf(&kernels->names, " and more");
    kernels->count++;
    kernels->sum.seconds += kernel.seconds;
    kernels->sum.launches += kernel.launches;
}

static int by_falling_cost(const void *left, const void *right)
{
    const cost *a = left, *b = right;
    if (a->seconds != b->seconds)
        return a->seconds < b->seconds ? 1 : -1;
    if (a->launches != b->launches)
        return a->launches < b->launches ? 1 : -1;
    return strcmp(b->name, a->name);
}

static lk_status read_profile(const char *path, bool merge, bool may_be_empty,
                              lk_kernel_table *table, lk_result *result, lk_error *err)
{
    LK_TRY(lk_kernel_table_read(path, merge, table, err));
    for (const char *line = lk_text_string(&table->warnings); *line;) {
        const size_t length = strcspn(line, "\n");
        lk_result_finding(result, LK_WARNING, "%.*s", (int)length, line);
        line += length + (line[length] != '\0');
    }
    if (table->count == 0 && !may_be_empty)
        return lk_fail(err, LK_ERR_INPUT, "%s: its kernel table has no kernels", path);
    return LK_OK;
}

/* The kernels of `later`, costliest first, and their sum. The caller frees them. */
static cost *costs_of(const lk_kernel_table *base, const lk_kernel_table *later, double steps,
                      cost *total)
{
    *total = (cost){0};
    cost *costs = calloc(later->count, sizeof *costs);
    for (size_t i = 0; costs && i < later->count; i++) {
        const lk_kernel_row *row = &later->rows[i], *found = lk_kernel_table_find(base, row->name);
        const lk_kernel_row before = found ? *found : (lk_kernel_row){0};
        costs[i] = (cost){row->name, (row->seconds - before.seconds) / steps,
                          ((double)row->calls - (double)before.calls) / steps};
    }
    if (costs)
        qsort(costs, later->count, sizeof *costs, by_falling_cost);
    for (size_t i = 0; costs && i < later->count; i++) {
        total->seconds += costs[i].seconds;
        total->launches += costs[i].launches;
    }
    return costs;
}

static void report_source(const lk_kernel_table *table, cost total, lk_result *result)
{
    lk_result_context(result, "profiler", "%s", lk_profiler_name(table->profiler));
    lk_measured_on(result, table->device);
    lk_result_metric(result, "total_seconds", total.seconds);
    lk_result_metric(result, "launches", total.launches);
    lk_result_metric(result, "kernels", (double)table->count);
}

static lk_status show(const lk_kernel_table *table, size_t top, lk_text *listing, lk_result *result,
                      lk_error *err)
{
    cost total;
    cost *costs = costs_of(&(lk_kernel_table){0}, table, 1, &total);
    if (!costs)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu kernels", table->count);
    report_source(table, total, result);
    lk_result_check(result, "kernel table", LK_PASS, "%zu kernels, %.6g s, %.0f launches",
                    table->count, total.seconds, total.launches);
    lk_text_printf(listing,
                   "%.4f ms in %zu kernel%s, %.0f launch%s (%s%s%s)\n%14s %7s %9s %12s  %s\n",
                   1e3 * total.seconds, table->count, table->count == 1 ? "" : "s", total.launches,
                   total.launches == 1 ? "" : "es", lk_profiler_name(table->profiler),
                   *table->device ? ", on " : "", table->device, "ms", "share", "launches",
                   "us each", "kernel");
    lk_exhibit *rows =
        lk_result_table(result, "Kernels", "Kernel|Time (ms)|Share (%)|Launches|Each (us)");
    for (size_t i = 0; i < table->count; i++) {
        const cost kernel = costs[i];
        const double share = kernel.seconds > 0 ? 100 * kernel.seconds / total.seconds : 0;
        const double each = kernel.launches > 0 ? 1e6 * kernel.seconds / kernel.launches : 0;
        if (i < top)
            lk_text_printf(listing, "%14.4f %6.1f%% %9.0f %12.2f  %s\n", 1e3 * kernel.seconds,
                           share, kernel.launches, each, kernel.name);
        lk_exhibit_row(rows, "sffuf", kernel.name, 1e3 * kernel.seconds, share,
                       (uint64_t)kernel.launches, each);
    }
    if (table->count > top)
        lk_text_printf(listing, "and %zu more\n", table->count - top);
    free(costs);
    return LK_OK;
}

lk_status lk_profile_show(const char *path, lk_profile_options options, lk_text *listing,
                          lk_result *result, lk_error *err)
{
    lk_kernel_table table = {0};
    lk_status status = read_profile(path, options.merge, false, &table, result, err);
    if (status == LK_OK)
        status = show(&table, options.top, listing, result, err);
    lk_kernel_table_free(&table);
    return status;
}

/* The kernels whose difference should not be taken at face value. */
typedef struct {
    group set_up, negative, fractional, base_only;
} oddities;

/* Files a kernel under its oddity, and returns that in words. */
static const char *classify(cost kernel, oddities *odd)
{
    if (kernel.launches == 0) {
        join(&odd->set_up, kernel);
        return "set-up";
    }
    if (kernel.launches < 0) {
        join(&odd->negative, kernel);
        return "fewer launches than in the base";
    }
    if (fabs(kernel.launches - round(kernel.launches)) > 1e-9 * kernel.launches) {
        join(&odd->fractional, kernel);
        return "fractional launches";
    }
    return "";
}

static void warn(const oddities *odd, cost total, size_t kernels, lk_result *result)
{
    const double without_set_up = total.seconds - odd->set_up.sum.seconds;
    const cost with_base = {.seconds = total.seconds + odd->base_only.sum.seconds,
                            .launches = total.launches + odd->base_only.sum.launches};
    lk_result_metric(result, "seconds_without_set_up", without_set_up);
    lk_result_metric(result, "seconds_with_base_only", with_base.seconds);
    lk_result_metric(result, "launches_with_base_only", with_base.launches);
    if (odd->base_only.count)
        lk_result_finding(result, LK_WARNING,
                          "only in BASE, and not in the totals: %s; subtracting them too gives "
                          "%.4f ms and %.6g launches per advance",
                          lk_text_string(&odd->base_only.names), 1e3 * with_base.seconds,
                          with_base.launches);
    if (odd->set_up.count == kernels)
        lk_result_finding(result, LK_WARNING,
                          "both files have the same launches, so the difference is timing noise "
                          "and holds no advance");
    else if (odd->set_up.count)
        lk_result_finding(result, LK_WARNING,
                          "set-up kernels, with no launches per advance, add only timing noise: "
                          "%s; the total is %.4f ms with them and %.4f ms without",
                          lk_text_string(&odd->set_up.names), 1e3 * total.seconds,
                          1e3 * without_set_up);
    if (odd->negative.count)
        lk_result_finding(result, LK_WARNING,
                          "negative launch counts: %s; are BASE and LATER swapped?",
                          lk_text_string(&odd->negative.names));
    if (odd->fractional.count)
        lk_result_finding(result, LK_WARNING,
                          "fractional launches per advance, which the listing rounds: %s; is N "
                          "the number of extra advances?",
                          lk_text_string(&odd->fractional.names));
}

static void add_difference_row(lk_exhibit *rows, cost kernel, const char *note)
{
    lk_exhibit_row(rows, "sffs", kernel.name, 1e3 * kernel.seconds, kernel.launches, note);
}

static lk_status diff(const lk_kernel_table *base, const lk_kernel_table *later, double steps,
                      size_t top, lk_text *listing, lk_result *result, lk_error *err)
{
    cost total;
    cost *costs = costs_of(base, later, steps, &total);
    if (!costs)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu kernels", later->count);
    report_source(later, total, result);
    lk_result_check(result, "per advance", LK_PASS, "%.6g ms in kernels, %.6g launches",
                    1e3 * total.seconds, total.launches);
    lk_text_printf(listing, "per advance: %.1f ms in kernels, %.0f launches\n", 1e3 * total.seconds,
                   total.launches);
    oddities odd = {0};
    lk_exhibit *rows =
        lk_result_table(result, "Kernels per advance", "Kernel|Time (ms)|Launches|Note");
    for (size_t i = 0; i < later->count; i++) {
        if (i < top)
            lk_text_printf(listing, "  %8.2f ms %8.0f  %s\n", 1e3 * costs[i].seconds,
                           costs[i].launches, costs[i].name);
        add_difference_row(rows, costs[i], classify(costs[i], &odd));
    }
    for (size_t i = 0; i < base->count; i++) {
        const lk_kernel_row *row = &base->rows[i];
        const cost lost = {row->name, -row->seconds / steps, -(double)row->calls / steps};
        if (lk_kernel_table_find(later, row->name))
            continue;
        join(&odd.base_only, lost);
        add_difference_row(rows, lost, "only in the base; not in the totals");
    }
    warn(&odd, total, later->count, result);
    lk_text_free(&odd.set_up.names);
    lk_text_free(&odd.negative.names);
    lk_text_free(&odd.fractional.names);
    lk_text_free(&odd.base_only.names);
    free(costs);
    return LK_OK;
}

lk_status lk_profile_diff(const char *base_path, const char *later_path, double steps,
                          lk_profile_options options, lk_text *listing, lk_result *result,
                          lk_error *err)
{
    if (!(steps > 0 && isfinite(steps)))
        return lk_fail(err, LK_ERR_ARGUMENT, "N, the number of advances, must be above 0, not %g",
                       steps);
    lk_kernel_table base = {0}, later = {0};
    lk_status status = read_profile(base_path, options.merge, true, &base, result, err);
    if (status == LK_OK)
        status = read_profile(later_path, options.merge, false, &later, result, err);
    if (status == LK_OK && base.profiler != later.profiler)
        status =
            lk_fail(err, LK_ERR_INPUT,
                    "%s is from %s and %s from %s; their times cannot be subtracted", base_path,
                    lk_profiler_name(base.profiler), later_path, lk_profiler_name(later.profiler));
    if (status == LK_OK && strcmp(base.device, later.device) != 0)
        lk_result_finding(result, LK_WARNING, "the hardware differs: %s has %s; %s has %s",
                          base_path, base.device, later_path, later.device);
    if (status == LK_OK)
        status = diff(&base, &later, steps, options.top, listing, result, err);
    lk_kernel_table_free(&base);
    lk_kernel_table_free(&later);
    return status;
}
