/* Which nights of each history count, and the verdict on all histories. */
#include "accepted.h"
#include "cost_gate.h"
#include "trend_report.h"

#include <internal/warning.h>

#include <math.h>
#include <stdlib.h>

enum { MOST_CHARTS = 300, MISSED_FOR_NIGHTS = 7, RETIRED_AFTER_DAYS = 30 };

/* Charts go first to the histories that say the most. */
typedef enum { CHART_NONE, CHART_FLAT, CHART_CHANGED, CHART_NOT_PASSED } chart_rank;

typedef struct {
    const lk_trend_options *options;
    lk_nights history;
    lk_result *result;
    size_t *starts;    /* for each series */
    chart_rank *ranks; /* likewise */
    double *seconds;   /* for each night */
    const lk_night **nights;
    size_t newest_first, newest_nights; /* of the hardware that had the last night */
    lk_text name;
    size_t verdicts[LK_TREND_UNCONFIRMED + 1];
} gate;

/* The nights since the last accepted change, and since the work last changed, that have a time. */
static lk_judged_history gather(gate *g, size_t index)
{
    const lk_night_series *s = &g->history.series[index];
    g->name.length = 0;
    lk_text_printf(&g->name, "%s", s->benchmark);
    if (g->history.machine_count > 1)
        lk_text_printf(&g->name, " on %s", *s->machine ? s->machine : "unknown hardware");
    lk_judged_history h = {lk_text_string(&g->name), "", g->seconds, g->nights, .count = 0};
    float work = 0;
    for (const lk_timed *timed = s->times; timed < s->times + s->count; timed++) {
        if (timed->night < g->starts[index]) {
            h.since = " since the accepted change";
        } else if (!isnan(timed->seconds)) {
            if (work > 0 && timed->work > 0 && timed->work != work) {
                h.count = 0;
                h.since = " since its work changed";
            }
            work = timed->work > 0 ? timed->work : work;
            g->seconds[h.count] = timed->seconds;
            g->nights[h.count++] = &g->history.nights[timed->night];
        }
    }
    return h;
}

/* Whether new hardware has lately taken over, and the benchmark has not been timed since. */
static bool left_behind(const gate *g, const lk_night_series *s)
{
    const lk_nights *h = &g->history;
    const uint32_t last = s->times[s->count - 1].night;
    if (last + 1 != g->newest_first || g->newest_nights < 2 || g->newest_nights > MISSED_FOR_NIGHTS)
        return false;
    const lk_night_series *other = s;
    while (other > h->series && other[-1].benchmark == s->benchmark)
        other--;
    for (; other < h->series + h->series_count && other->benchmark == s->benchmark; other++)
        if (other->times[other->count - 1].night > last)
            return false;
    return true;
}

/* For a benchmark with files of its own: how many of its usual pauses have passed since the last of
 * them, while others were timed on its hardware. */
static double nights_overdue(const lk_nights *h, const lk_night_series *s)
{
    const lk_night *listed = &h->nights[s->times[s->count - 1].night],
                   *newest = &h->nights[h->night_count - 1];
    if (!h->dated || s->count < 2 || listed->later > 0)
        return 0;
    while (newest->machine != s->machine)
        newest--;
    double pause = 86400;
    for (size_t i = s->count - 1; i > 0 && i + MISSED_FOR_NIGHTS >= s->count; i--)
        pause =
            fmax(pause, h->nights[s->times[i].night].time - h->nights[s->times[i - 1].night].time);
    return floor((newest->time - listed->time) / pause + 0.1);
}

/* Adds the check of a history that does not reach the present; false if it does. */
static bool report_ended(gate *g, const lk_night_series *s, const lk_judged_history *h)
{
    if (h->count == 0) {
        lk_result_check(g->result, h->name, LK_SKIP, "it has had no time%s", h->since);
        return true;
    }
    const lk_night *last = h->nights[h->count - 1],
                   *newest = &g->history.nights[g->history.night_count - 1];
    const lk_night *listed = &g->history.nights[s->times[s->count - 1].night];
    const bool retired = g->history.dated && s->machine != newest->machine &&
                         newest->time - listed->time > RETIRED_AFTER_DAYS * 86400.0;
    const double overdue = nights_overdue(&g->history, s);
    if (!retired && overdue == 0 && last->later == 0 && !left_behind(g, s))
        return false;
    /* One that is still listed, and fails, is missed for as long as it does. */
    const bool missed = !retired && fmax((double)listed->later, overdue) <= MISSED_FOR_NIGHTS;
    lk_text when = {0};
    lk_append_night(&when, last);
    lk_result_check(g->result, h->name, missed ? LK_FAIL : LK_SKIP, "%s: it last had a time on %s",
                    missed ? "vanished" : "retired", lk_text_string(&when));
    lk_details_text(lk_result_details(g->result), "verdict", missed ? "vanished" : "retired");
    lk_text_free(&when);
    return true;
}

static lk_status judge_series(gate *g, size_t index, bool as_chart, lk_error *err)
{
    lk_judged_history h = gather(g, index);
    const lk_night_series *s = &g->history.series[index];
    if (!as_chart && report_ended(g, s, &h))
        return LK_OK;
    if (h.count == 1 && g->starts[index] <= s->times[0].night) {
        lk_result_check(g->result, h.name, LK_SKIP, "new: it has only one night%s", h.since);
        return LK_OK;
    }
    const lk_status status = lk_trend_judge(h.seconds, h.count, g->options->threshold,
                                            g->history.series_count, &h.trend, err);
    if (status == LK_OK && as_chart) {
        lk_trend_add_chart(&h, g->result);
    } else if (status == LK_OK) {
        lk_trend_add_check(&h, g->result);
        g->verdicts[h.trend.verdict]++;
        const bool changed = h.trend.stretch_count > 1 || h.trend.earlier != h.trend.present;
        g->ranks[index] = h.trend.verdict >= LK_TREND_SLOWER ? CHART_NOT_PASSED
                          : changed                          ? CHART_CHANGED
                                                             : CHART_FLAT;
    }
    lk_trend_free(&h.trend);
    return status;
}

static lk_status add_charts(gate *g, lk_error *err)
{
    size_t charts = 0;
    for (chart_rank rank = CHART_NOT_PASSED; rank > CHART_NONE; rank--)
        for (size_t i = 0; i < g->history.series_count; i++)
            if (g->ranks[i] == rank && ++charts <= MOST_CHARTS)
                LK_TRY(judge_series(g, i, true, err));
    if (charts > MOST_CHARTS)
        lk_result_finding(g->result, "note",
                          "%d of %zu histories are drawn, those that changed first", MOST_CHARTS,
                          charts);
    return LK_OK;
}

static lk_status conclude(const gate *g, lk_error *err)
{
    static const char *const metrics[] = {"same", "faster", "slower", "too_noisy", "unconfirmed"};
    const lk_night *newest = &g->history.nights[g->history.night_count - 1];
    lk_result_metric(g->result, "nights", (double)g->history.night_count);
    for (size_t i = 0; i < LK_COUNT(metrics); i++)
        lk_result_metric(g->result, metrics[i], (double)g->verdicts[i]);
    lk_result_metric(g->result, "threshold_percent", 100 * g->options->threshold);
    lk_measured_on(g->result, newest->hardware);
    if (lk_result_count(g->result, LK_FAIL) > 0)
        return LK_OK;
    if (g->verdicts[LK_TREND_UNCONFIRMED] + g->verdicts[LK_TREND_TOO_NOISY] > 0)
        return lk_fail(
            err, LK_ERR_UNAVAILABLE,
            "of %zu histories, %zu are slower on too few nights to be sure, and %zu are too "
            "noisy for a threshold of %g%%; add a night, or raise the threshold",
            g->history.series_count, g->verdicts[LK_TREND_UNCONFIRMED],
            g->verdicts[LK_TREND_TOO_NOISY], 100 * g->options->threshold);
    /* A pass on other hardware says nothing of tonight's code. */
    for (size_t i = 0; i < g->history.series_count; i++)
        if (g->ranks[i] != CHART_NONE && g->history.series[i].machine == newest->machine)
            return LK_OK;
    return lk_fail(err, LK_ERR_UNAVAILABLE, "no benchmark has two nights%s%s yet; add a night",
                   *newest->machine ? " on " : "", newest->machine);
}

static lk_status judge_all(gate *g, lk_error *err)
{
    const lk_nights *h = &g->history;
    g->starts = calloc(h->series_count, sizeof *g->starts);
    g->ranks = calloc(h->series_count, sizeof *g->ranks);
    g->seconds = calloc(h->night_count, sizeof *g->seconds);
    g->nights = (const lk_night **)calloc(h->night_count, sizeof(const lk_night *));
    if (!g->starts || !g->ranks || !g->seconds || !g->nights)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu histories", h->series_count);
    for (size_t i = h->night_count; i-- > 0;)
        if (h->nights[i].machine == h->nights[h->night_count - 1].machine) {
            g->newest_first = i;
            g->newest_nights++;
        }
    if (g->options->accepted)
        LK_TRY(lk_accepted_read(g->options->accepted, h, g->starts, g->result, err));
    if (h->nights->costs)
        return lk_cost_trend(h, g->starts, g->options, g->result, err);
    for (size_t i = 0; i < h->series_count; i++)
        LK_TRY(judge_series(g, i, false, err));
    if (g->options->charts)
        LK_TRY(add_charts(g, err));
    return conclude(g, err);
}

lk_status lk_timing_trend(const char *const *paths, size_t count, const lk_trend_options *options,
                          lk_result *result, lk_error *err)
{
    gate g = {.options = options, .result = result};
    lk_status status = lk_nights_read(paths, count, options, &g.history, result, err);
    if (status == LK_OK)
        status = judge_all(&g, err);
    lk_nights_free(&g.history);
    lk_text_free(&g.name);
    free(g.starts);
    free(g.ranks);
    free(g.seconds);
    free((void *)g.nights);
    return status;
}
