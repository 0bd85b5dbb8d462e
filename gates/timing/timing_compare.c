/* Pairs the benchmarks of two files, and reports the verdicts. */
#include <lockstep/timing_compare.h>

#include "cost_gate.h"
#include "timing_words.h"

#include <internal/warning.h>

#include <lockstep/text.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *base_path, *new_path;
    lk_benchmark_file base, next;
    double threshold;
    lk_timing_pair *pairs; /* for the benchmarks that have a time in both files, in base's order */
    size_t pair_count;
    lk_result *result;
    lk_exhibit *rows;
} comparison;

static const char *const verdict_names[] = {[LK_TIMING_SAME] = "same",
                                            [LK_TIMING_FASTER] = "faster",
                                            [LK_TIMING_SLOWER] = "slower",
                                            [LK_TIMING_TOO_NOISY] = "too noisy"};

static void describe_pair(lk_text *text, const lk_timing_pair *pair)
{
    lk_text_printf(text, pair->ratio < 0.01 ? "%s: ratio %.2g" : "%s: ratio %.3f",
                   verdict_names[pair->verdict], pair->ratio);
    if (!pair->threshold_only)
        lk_text_printf(text, ", 95%% interval %.3f to %.3f", pair->low, pair->high);
    lk_text_printf(text, " (");
    lk_append_time(text, pair->base.mean);
    lk_text_printf(text, " to ");
    lk_append_time(text, pair->next.mean);
    if (pair->threshold_only)
        lk_text_printf(text, "; one sample a side, so only the threshold was applied)");
    else
        lk_text_printf(text, "; %" PRIu64 " and %" PRIu64 " samples)", pair->base.count,
                       pair->next.count);
}

static void report_pair(comparison *c, const char *name, const lk_timing_pair *pair)
{
    const char *verdict = verdict_names[pair->verdict];
    lk_check_status status = pair->verdict == LK_TIMING_SLOWER ? LK_FAIL : LK_PASS;
    if (pair->verdict == LK_TIMING_TOO_NOISY)
        status = LK_SKIP;
    lk_text text = {0};
    describe_pair(&text, pair);
    lk_result_check(c->result, name, status, "%s", lk_text_string(&text));
    lk_text_free(&text);

    const double low = pair->threshold_only ? (double)NAN : pair->low;
    const double high = pair->threshold_only ? (double)NAN : pair->high;
    lk_details *check = lk_result_details(c->result);
    lk_details_text(check, "verdict", verdict);
    lk_details_number(check, "ratio", pair->ratio);
    lk_details_number(check, "low", low);
    lk_details_number(check, "high", high);
    const uint64_t repeats =
        pair->base.count < pair->next.count ? pair->base.count : pair->next.count;
    lk_exhibit_row(c->rows, "sfffffus", name, pair->base.mean, pair->next.mean, pair->ratio, low,
                   high, repeats, verdict);
}

/* NULL if it has a time. Nothing but zeros is what a broken timer gives. */
static const char *why_untimed(const lk_benchmark *benchmark)
{
    if (!benchmark->problem && benchmark->samples.mean == 0)
        return "its time is 0";
    return benchmark->problem;
}

/* A baseline of 0 still pairs, so that any time after it is slower. */
static bool is_pair(const lk_benchmark *base, const lk_benchmark *next)
{
    return !base->problem && next && !why_untimed(next);
}

static void report_vanished(comparison *c, const lk_benchmark *base, const lk_benchmark *next)
{
    lk_result_check(c->result, base->name, LK_FAIL, "vanished from %s%s%s", c->new_path,
                    next ? ": " : "", next ? why_untimed(next) : "");
    lk_details_text(lk_result_details(c->result), "verdict", "vanished");
    lk_exhibit_row(c->rows, "sfssssss", base->name, base->samples.mean, "", "", "", "", "",
                   "vanished");
}

static void report_benchmarks(comparison *c)
{
    const lk_timing_pair *pair = c->pairs;
    for (size_t i = 0; i < c->base.count; i++) {
        const lk_benchmark *base = &c->base.benchmarks[i];
        const lk_benchmark *next = lk_benchmark_find(&c->next, base->name);
        if (is_pair(base, next))
            report_pair(c, base->name, pair++);
        else if (why_untimed(base))
            lk_result_check(c->result, base->name, LK_SKIP, "no baseline: %s", why_untimed(base));
        else
            report_vanished(c, base, next);
    }
    for (size_t i = 0; i < c->next.count; i++) {
        const lk_benchmark *next = &c->next.benchmarks[i];
        if (!lk_benchmark_find(&c->base, next->name))
            lk_result_check(c->result, next->name, LK_SKIP, "new: it has no baseline%s%s",
                            next->problem ? ", and " : "", next->problem ? next->problem : "");
    }
}

static lk_status conclude(const comparison *c, lk_error *err)
{
    static const char *const metrics[] = {"same", "faster", "slower", "too_noisy"};
    size_t counts[LK_COUNT(metrics)] = {0};
    double log_sum = 0;
    for (const lk_timing_pair *pair = c->pairs; pair < c->pairs + c->pair_count; pair++) {
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): pair_count <= base.count */
        counts[pair->verdict]++;
        log_sum += log(pair->ratio);
    }
    for (size_t i = 0; i < LK_COUNT(metrics); i++)
        lk_result_metric(c->result, metrics[i], (double)counts[i]);
    lk_result_metric(c->result, "threshold_percent", 100 * c->threshold);
    lk_result_metric(c->result, "geometric_mean_ratio", exp(log_sum / (double)c->pair_count));

    if (lk_result_count(c->result, LK_FAIL) > 0)
        return LK_OK;
    if (c->pair_count == 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "no benchmark in %s has a time to compare with",
                       c->base_path);
    if (counts[LK_TIMING_TOO_NOISY] > 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "%zu of %zu benchmarks are too noisy to tell at a threshold of %g%%; take "
                       "more repeats, or use a quieter machine",
                       counts[LK_TIMING_TOO_NOISY], c->pair_count, 100 * c->threshold);
    return LK_OK;
}

/* Fewer steps or a smaller grid would pass as faster. */
static lk_status check_work(const comparison *c, const lk_benchmark *base, const lk_benchmark *next,
                            lk_error *err)
{
    if (base->work == 0 || next->work == 0 || base->work == next->work)
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT,
                   "%s did %.15g units of work in %s, but %.15g in %s; time both with the same "
                   "options, or record a new baseline",
                   base->name, base->work, c->base_path, next->work, c->new_path);
}

static void warn_if_unlike(const comparison *c, const char *what, const char *base,
                           const char *next)
{
    if (*base && *next && strcmp(base, next) != 0)
        lk_result_finding(c->result, LK_WARNING, "%s: %s has %s; %s has %s", what, c->base_path,
                          base, c->new_path, next);
}

/* The host's name is left out: in CI it changes with every run. */
static void describe_machine(const lk_benchmark_file *file, lk_path *words)
{
    if (file->megahertz > 0)
        (void)lk_path_format(words, NULL, "%s, %.0f MHz", file->hardware, file->megahertz);
    else
        (void)lk_path_format(words, NULL, "%s", file->hardware);
}

static lk_status compare(comparison *c, lk_benchmark_choice choice, lk_error *err)
{
    LK_TRY(lk_benchmark_file_read(c->base_path, choice, &c->base, err));
    LK_TRY(lk_benchmark_file_read(c->new_path, choice, &c->next, err));
    if (c->base.family != c->next.family)
        return lk_fail(err, LK_ERR_INPUT, "%s is %s, but %s is %s", c->base_path, c->base.format,
                       c->new_path, c->next.format);
    if (c->base.costs)
        return lk_cost_compare(c->base_path, c->base.costs, c->new_path, c->next.costs,
                               c->threshold, choice.metric, c->result, err);
    LK_TRY(lk_benchmark_keep_total(&c->base, &c->next, err));
    LK_TRY(lk_benchmark_keep_total(&c->next, &c->base, err));
    c->pairs = calloc(c->base.count, sizeof *c->pairs);
    if (!c->pairs)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to compare %zu benchmarks", c->base.count);
    for (size_t i = 0; i < c->base.count; i++) {
        const lk_benchmark *base = &c->base.benchmarks[i];
        const lk_benchmark *next = lk_benchmark_find(&c->next, base->name);
        if (!is_pair(base, next))
            continue;
        LK_TRY(check_work(c, base, next, err));
        c->pairs[c->pair_count++] = (lk_timing_pair){.base = base->samples, .next = next->samples};
    }
    LK_TRY(lk_timing_judge(c->pairs, c->pair_count, c->threshold, err));

    lk_path machines[2];
    describe_machine(&c->base, &machines[0]);
    describe_machine(&c->next, &machines[1]);
    warn_if_unlike(c, "the hardware differs", machines[0].text, machines[1].text);
    lk_warn_of_shared_name(c->result, c->new_path, c->next.shared_name ?: c->base.shared_name);
    warn_if_unlike(c, "the settings differ", c->base.settings, c->next.settings);
    lk_measured_on(c->result, c->next.hardware);
    c->rows = lk_result_table(c->result, "Timings against the baseline",
                              "Benchmark|Base (s)|New (s)|Ratio|Low|High|Repeats|Verdict");
    report_benchmarks(c);
    return conclude(c, err);
}

lk_status lk_timing_compare(const char *base_path, const char *new_path, double threshold,
                            lk_benchmark_choice choice, lk_result *result, lk_error *err)
{
    comparison c = {
        .base_path = base_path, .new_path = new_path, .threshold = threshold, .result = result};
    const lk_status status = compare(&c, choice, err);
    lk_benchmark_file_free(&c.base);
    lk_benchmark_file_free(&c.next);
    free(c.pairs);
    return status;
}
