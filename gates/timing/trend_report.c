#include "trend_report.h"

#include "timing_words.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CHANGES_SAID = 6 };

static const char *const verdicts[] = {[LK_TREND_SAME] = "same",
                                       [LK_TREND_FASTER] = "faster",
                                       [LK_TREND_SLOWER] = "slower",
                                       [LK_TREND_TOO_NOISY] = "too noisy",
                                       [LK_TREND_UNCONFIRMED] = "unconfirmed"};

typedef struct {
    bool drifts;
    size_t first, last;
    double percent;
} change;

/* Each stretch may start with a step, and may drift; false if it has no such change. */
static bool change_at(const lk_trend *trend, size_t position, change *found)
{
    const lk_stretch *s = &trend->stretches[position / 2];
    if (position % 2)
        *found = s->steps || position == 1
                     ? (change){true, s->first, s->last, 100 * (s->to / s->from - 1)}
                     : (change){true, s[-1].last, s->last, 100 * (s->to / s[-1].to - 1)};
    else if (s->steps)
        *found = (change){false, s->first, s->first, 100 * (s->from / s[-1].to - 1)};
    return position % 2 ? s->from != s->to : s->steps;
}

void lk_append_night(lk_text *text, const lk_night *night)
{
    lk_text_printf(text, "%s", night->label);
    if (*night->commit)
        lk_text_printf(text, " (commit %.12s)", night->commit);
}

static void describe(const lk_judged_history *h, lk_text *text)
{
    const lk_trend *trend = &h->trend;
    lk_text_printf(text, "%s: %+.1f%% (", verdicts[trend->verdict],
                   100 * (trend->present / trend->earlier - 1));
    lk_append_time(text, trend->earlier);
    lk_text_printf(text, " from %s, now ", h->nights[trend->earlier_night]->label);
    lk_append_time(text, trend->present);
    lk_text_printf(text, "; %zu night%s%s", h->count, h->count == 1 ? "" : "s", h->since);
    if (trend->noise > 0)
        lk_text_printf(text, ", noise %.1f%%", 100 * trend->noise);
    else
        lk_text_printf(text, ", too few for more than the threshold");
    if (trend->outliers)
        lk_text_printf(text, ", %zu left out as stray", trend->outliers);
    lk_text_printf(text, ")");
    size_t total = 0, seen = 0;
    change c;
    for (size_t i = 0; i < 2 * trend->stretch_count; i++)
        total += change_at(trend, i, &c);
    if (total > MOST_CHANGES_SAID)
        lk_text_printf(text, "; %zu earlier changes", total - MOST_CHANGES_SAID);
    for (size_t i = 0; i < 2 * trend->stretch_count; i++) {
        if (!change_at(trend, i, &c) || ++seen + MOST_CHANGES_SAID <= total)
            continue;
        lk_text_printf(text, c.drifts ? "; drift of %+.1f%% from " : "; step of %+.1f%% on ",
                       c.percent);
        lk_append_night(text, h->nights[c.first]);
        if (c.drifts) {
            lk_text_printf(text, " to ");
            lk_append_night(text, h->nights[c.last]);
            lk_text_printf(text, ", %+.2g%% a night",
                           100 * (pow(1 + c.percent / 100, 1 / (double)(c.last - c.first)) - 1));
        }
    }
    if (trend->verdict == LK_TREND_UNCONFIRMED) {
        lk_text_printf(text, "; slower on ");
        lk_append_night(text, h->nights[h->count - 1]);
        lk_text_printf(text, ", which more nights must confirm");
    }
}

void lk_trend_add_check(const lk_judged_history *h, lk_result *result)
{
    const lk_trend *trend = &h->trend;
    lk_text text = {0};
    describe(h, &text);
    lk_result_check(result, h->name,
                    trend->verdict == LK_TREND_SLOWER  ? LK_FAIL
                    : trend->verdict < LK_TREND_SLOWER ? LK_PASS
                                                       : LK_SKIP,
                    "%s", lk_text_string(&text));
    lk_text_free(&text);
    lk_details *check = lk_result_details(result);
    lk_details_text(check, "verdict", verdicts[trend->verdict]);
    lk_details_text(check, "hardware", h->nights[0]->machine);
    lk_details_number(check, "ratio", trend->present / trend->earlier);
    lk_details_number(check, "noise", trend->noise);
    lk_details_number(check, "nights", (double)h->count);
    change c;
    for (size_t i = 0; i < 2 * trend->stretch_count; i++) {
        if (!change_at(trend, i, &c))
            continue;
        lk_details *entry = lk_details_append(check, "changes");
        lk_details_text(entry, "kind", c.drifts ? "drift" : "step");
        lk_details_number(entry, "percent", c.percent);
        lk_details_text(entry, "date", h->nights[c.first]->label);
        lk_details_text(entry, "commit", h->nights[c.first]->commit);
        lk_details_text(entry, "commit_before", c.first ? h->nights[c.first - 1]->commit : "");
        lk_details_text(entry, "last_date", c.drifts ? h->nights[c.last]->label : "");
        lk_details_text(entry, "last_commit", c.drifts ? h->nights[c.last]->commit : "");
    }
}

static void mark_changes(const lk_judged_history *h, lk_exhibit *chart)
{
    change c;
    lk_text label = {0};
    for (size_t i = 0; i < 2 * h->trend.stretch_count; i++) {
        if (!change_at(&h->trend, i, &c))
            continue;
        label.length = 0;
        lk_text_printf(&label, "%+.1f%% %s ", c.percent, c.drifts ? "drift from" : "on");
        lk_append_night(&label, h->nights[c.first]);
        lk_exhibit_mark(chart, (double)c.first + (c.drifts ? 1 : 0.5), lk_text_string(&label));
    }
    lk_text_free(&label);
}

void lk_trend_add_chart(const lk_judged_history *h, lk_result *result)
{
    double *x = calloc(3 * h->count, sizeof *x), scale;
    if (!x)
        return;
    double *y = x + h->count, *fit = y + h->count;
    const char *unit = lk_time_unit(h->trend.earlier, &scale);
    for (size_t i = 0; i < h->count; i++) {
        x[i] = (double)i + 1;
        y[i] = h->seconds[i] * scale;
        fit[i] = NAN;
    }
    for (size_t k = 0; k < h->trend.stretch_count; k++) {
        const lk_stretch *s = &h->trend.stretches[k];
        for (size_t i = s->first; i <= s->last; i++)
            fit[i] = scale * s->from *
                     pow(s->to / s->from, (double)(i - s->first) / (double)(s->last - s->first));
    }
    lk_text words = {0}, valid = {0};
    lk_text_printf(&words, "nights, from %s to %s", h->nights[0]->label,
                   h->nights[h->count - 1]->label);
    lk_text_utf8(&valid, lk_text_string(&words));
    lk_exhibit *chart = lk_result_series(result, h->name, lk_text_string(&valid), x, h->count, 1);
    lk_exhibit_line(chart, unit, y, h->count, 1);
    lk_exhibit_fit(chart, fit, h->count);
    lk_exhibit_source(chart, h->name);
    mark_changes(h, chart);
    lk_text_free(&words);
    lk_text_free(&valid);
    free(x);
}
