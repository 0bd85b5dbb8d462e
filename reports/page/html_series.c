/* Line charts: one for each line of a series, since drag and lift share no scale. */
#include "html.h"

#include <math.h>
#include <string.h>

enum { WIDTH = 520, HEIGHT = 230, LEFT = 62, RIGHT = 18, TOP = 24, BOTTOM = 40, TICKS = 5 };

/* A longer line keeps the extremes of each of so many stretches, so no spike is lost. */
enum { STRETCHES = 500 };

enum { START_UP_PARTS = 10, SPIKE_FACTOR = 3 };

typedef struct {
    double least, most, tick;
    double from, to; /* where `least` and `most` are drawn */
} axis;

static axis fit_axis(const json_t *values, size_t first, double from, double to)
{
    axis a = {INFINITY, -INFINITY, 0, from, to};
    size_t index;
    const json_t *value;
    json_array_foreach (values, index, value)
        if (json_is_number(value) && index >= first) {
            a.least = fmin(a.least, json_number_value(value));
            a.most = fmax(a.most, json_number_value(value));
        }
    const double size = fmax(fabs(a.least), fabs(a.most));
    if (!(size > 1e-300 && size < 1e300)) {
        a.least = -1;
        a.most = 1;
    } else if (a.most - a.least < 1e-9 * size) {
        a.least -= size / 10;
        a.most += size / 10;
    }
    const double rough = (a.most - a.least) / TICKS, unit = pow(10, floor(log10(rough)));
    a.tick = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
    return a;
}

static double place(const axis *a, double value)
{
    return a->from +
           (a->to - a->from) * fmin(1, fmax(0, (value - a->least) / (a->most - a->least)));
}

static void put_ticks(lk_text *page, const axis *a, bool upright)
{
    const double first = ceil(a->least / a->tick);
    for (int i = 0; i <= TICKS + 2 && (first + i) * a->tick <= a->most + a->tick / 1000; i++) {
        const double value = (first + i) * a->tick + 0.0, at = place(a, value);
        if (upright)
            lk_text_printf(page,
                           "<path class=\"grid\" d=\"M%d %.1fH%d\"/>"
                           "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%.7g</text>",
                           LEFT, at, WIDTH - RIGHT, LEFT - 6, at + 4, value);
        else
            lk_text_printf(page, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%.7g</text>", at,
                           HEIGHT - BOTTOM + 16, value);
    }
}

static double value_at(const json_t *values, size_t index)
{
    const json_t *value = json_array_get(values, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A solver's first steps may be far off all that follows, which would then be a flat line. */
static axis fit_upright(const json_t *ys, bool may_clip, bool *clipped)
{
    const size_t count = json_array_size(ys);
    const axis whole = fit_axis(ys, 0, HEIGHT - BOTTOM, TOP);
    const axis settled =
        fit_axis(ys, (count + START_UP_PARTS - 1) / START_UP_PARTS, HEIGHT - BOTTOM, TOP);
    *clipped = may_clip && count >= START_UP_PARTS &&
               whole.most - whole.least > SPIKE_FACTOR * (settled.most - settled.least);
    axis y = *clipped ? settled : whole;
    y.least = floor(y.least / y.tick) * y.tick;
    y.most = ceil(y.most / y.tick) * y.tick;
    return y;
}

static void put_line(lk_text *page, const char *look, const json_t *xs, const json_t *ys,
                     const axis *x, const axis *y)
{
    const size_t count = json_array_size(xs), stretch = count / STRETCHES + 1;
    bool drawing = false;
    lk_html(page, "<path class=\"%s\" d=\"", look);
    for (size_t start = 0; start < count; start += stretch) {
        size_t low = start, high = start;
        for (size_t i = start; i < start + stretch && i < count; i++) {
            low = value_at(ys, i) < value_at(ys, low) ? i : low;
            high = value_at(ys, i) > value_at(ys, high) ? i : high;
        }
        const size_t ends[] = {low < high ? low : high, low < high ? high : low};
        for (size_t i = low == high; i < 2; i++) {
            const bool known = !isnan(value_at(ys, ends[i]));
            if (known) /* "h0" makes a lone point visible */
                lk_text_printf(page, "%c%.1f %.1f%s", drawing ? 'L' : 'M',
                               place(x, value_at(xs, ends[i])), place(y, value_at(ys, ends[i])),
                               drawing ? "" : "h0");
            drawing = known && strcmp(look, "dots") != 0;
        }
    }
    lk_html(page, "\"/>");
}

/* Marks are numbered in the chart, and listed under it. Close neighbours take turns in height. */
static void put_marks(lk_text *page, const json_t *marks, const axis *x)
{
    size_t index;
    const json_t *mark;
    json_array_foreach (marks, index, mark) {
        const double at = place(x, json_number_value(json_object_get(mark, "x")));
        lk_html(page, "<g class=\"mark\"><title>%s</title>", lk_json_text(mark, "label"));
        lk_text_printf(page, "<path d=\"M%.1f %dV%d\"/><text x=\"%.1f\" y=\"%zu\">%zu</text></g>",
                       at, TOP, HEIGHT - BOTTOM, at, TOP - 2 + 13 * (index % 2), index + 1);
    }
}

static void list_marks(lk_text *page, const json_t *marks)
{
    size_t index;
    const json_t *mark;
    json_array_foreach (marks, index, mark) {
        lk_text_printf(page, "<p class=\"note\"><b>%zu</b> ", index + 1);
        lk_html(page, "%s</p>", lk_json_text(mark, "label"));
    }
}

void lk_html_series(lk_text *page, const json_t *series)
{
    const json_t *xs = json_object_get(series, "x"), *fit = json_object_get(series, "fit");
    const axis x = fit_axis(xs, 0, LEFT, WIDTH - RIGHT);
    const char *name;
    json_t *ys;
    lk_html(page, "<div class=\"charts\">");
    json_object_foreach (json_object_get(series, "lines"), name, ys) {
        bool clipped;
        const axis y = fit_upright(ys, !fit, &clipped);
        lk_text_printf(page, "<svg role=\"img\" viewBox=\"0 0 %d %d\">", WIDTH, HEIGHT);
        lk_text_printf(page, "<text class=\"name\" x=\"%d\" y=\"14\">", LEFT);
        lk_html(page, "%s</text>", name);
        if (clipped) {
            const axis whole = fit_axis(ys, 0, 0, 1);
            lk_text_printf(page,
                           "<text x=\"%d\" y=\"14\" text-anchor=\"end\">the start is off the "
                           "scale: %.4g to %.4g</text>",
                           WIDTH - RIGHT, whole.least, whole.most);
        }
        lk_text_printf(page, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">",
                       (LEFT + WIDTH - RIGHT) / 2, HEIGHT - 6);
        lk_html(page, "%s</text>", lk_json_text(series, "x_label"));
        put_ticks(page, &x, false);
        put_ticks(page, &y, true);
        put_line(page, fit ? "dots" : "line", xs, ys, &x, &y);
        if (fit)
            put_line(page, "line", xs, fit, &x, &y);
        put_marks(page, json_object_get(series, "marks"), &x);
        lk_html(page, "</svg>\n");
    }
    lk_html(page, "</div>");
    list_marks(page, json_object_get(series, "marks"));
}
