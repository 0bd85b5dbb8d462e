/* Tables. One with the columns Ratio, Low and High also shows them as an interval around 1, as one
 * with Count and Ratio shows a point, and a column of shares in percent gets bars. */
#include "html.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

enum { PLOT_WIDTH = 220, PLOT_MARGIN = 8, MOST_OPEN_ULP_ROWS = 6 };

typedef struct {
    size_t ratio, low, high, verdict; /* columns; SIZE_MAX for one that is absent */
    double reach;                     /* the plot runs from 1 / reach to reach; 0 for no plot */
} interval_plot;

static const char *text_at(const json_t *cells, size_t column)
{
    const char *text = json_string_value(json_array_get(cells, column));
    return text ? text : "";
}

static double number_at(const json_t *cells, size_t column)
{
    return json_number_value(json_array_get(cells, column));
}

static size_t column_named(const json_t *columns, const char *name)
{
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (strcasecmp(text_at(columns, i), name) == 0)
            return i;
    return SIZE_MAX;
}

static interval_plot plan_plot(const json_t *columns, const json_t *rows)
{
    static const double reaches[] = {1.05, 1.1, 1.25, 1.5, 2, 4};
    interval_plot plot = {column_named(columns, "ratio"), column_named(columns, "low"),
                          column_named(columns, "high"), column_named(columns, "verdict"), 0};
    if (plot.ratio == SIZE_MAX || ((plot.low == SIZE_MAX || plot.high == SIZE_MAX) &&
                                   column_named(columns, "count") == SIZE_MAX))
        return plot;
    double widest = 1;
    size_t index, step = 0;
    const json_t *row;
    json_array_foreach (rows, index, row) {
        const double ends[] = {number_at(row, plot.low), number_at(row, plot.ratio),
                               number_at(row, plot.high)};
        for (size_t i = 0; i < LK_COUNT(ends); i++)
            if (ends[i] > 0)
                widest = fmax(widest, fmax(ends[i], 1 / ends[i]));
    }
    while (step + 1 < LK_COUNT(reaches) && reaches[step] < widest)
        step++;
    plot.reach = reaches[step];
    return plot;
}

/* On a logarithmic scale, so that twice as slow and twice as fast are equally far from 1. */
static double plot_x(const interval_plot *plot, double ratio)
{
    const double part = fmin(1, fmax(-1, log(ratio) / log(plot->reach)));
    return PLOT_WIDTH / 2.0 + part * (PLOT_WIDTH / 2.0 - PLOT_MARGIN);
}

static const char *verdict_class(const char *verdict)
{
    static const char *const classes[][2] = {{"slower", "fail"},   {"vanished", "fail"},
                                             {"faster", "pass"},   {"noisy", "error"},
                                             {"costlier", "fail"}, {"cheaper", "pass"}};
    for (size_t i = 0; i < LK_COUNT(classes); i++)
        if (strcasestr(verdict, classes[i][0]))
            return classes[i][1];
    return "plain";
}

static void put_interval(lk_text *page, const interval_plot *plot, const json_t *row)
{
    const double ratio = number_at(row, plot->ratio);
    const double low = number_at(row, plot->low), high = number_at(row, plot->high);
    lk_text_printf(page,
                   "<td class=\"interval\"><svg width=\"%d\" height=\"30\" class=\"%s\">"
                   "<path class=\"axis\" d=\"M%d 0v30\"/>",
                   PLOT_WIDTH, verdict_class(text_at(row, plot->verdict)), PLOT_WIDTH / 2);
    if (low > 0 && high > 0)
        lk_text_printf(page, "<path class=\"spread\" d=\"M%.1f 10v10m0-5H%.1fm0-5v10\"/>",
                       plot_x(plot, low), plot_x(plot, high));
    if (ratio > 0)
        lk_text_printf(page, "<circle cx=\"%.1f\" cy=\"15\" r=\"4\"/>", plot_x(plot, ratio));
    lk_html(page, "</svg></td>");
}

static bool holds_numbers(const json_t *rows, size_t column)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_is_number(json_array_get(json_array_get(rows, i), column)))
            return true;
    return false;
}

static void put_head(lk_text *page, const json_t *columns, const json_t *rows,
                     const interval_plot *plot)
{
    lk_html(page, "<thead><tr>");
    for (size_t i = 0; i < json_array_size(columns); i++)
        lk_html(page, "<th class=\"%s\">%s</th>", holds_numbers(rows, i) ? "number" : "words",
                text_at(columns, i));
    if (plot->reach > 0)
        lk_text_printf(page,
                       "<th class=\"interval\"><div><span>%.2f</span><span>1</span>"
                       "<span>%.2f</span></div></th>",
                       1 / plot->reach, plot->reach);
    lk_html(page, "</tr></thead>");
}

static void put_number_cell(lk_text *page, const char *column, double value)
{
    lk_html(page, "<td class=\"number\">");
    lk_html_number(page, value);
    if (strcasestr(column, "share") && strchr(column, '%') && value >= 0 && value <= 100)
        lk_text_printf(page, "<span class=\"share\"><i style=\"width:%.1f%%\"></i></span>", value);
    lk_html(page, "</td>");
}

void lk_html_table(lk_text *page, const json_t *table)
{
    const json_t *columns = json_object_get(table, "columns");
    const json_t *rows = json_object_get(table, "rows"), *row;
    const interval_plot plot = plan_plot(columns, rows);
    const bool is_histogram =
        strstr(text_at(columns, 0), "ULP") || column_named(columns, "Apart by") == 0;
    const bool folded = is_histogram && json_array_size(rows) > MOST_OPEN_ULP_ROWS;
    if (folded)
        lk_text_printf(page, "<details><summary>%zu rows</summary>", json_array_size(rows));
    lk_html(page, "<div class=\"scroll\"><table>");
    put_head(page, columns, rows, &plot);
    size_t index;
    json_array_foreach (rows, index, row) {
        lk_html(page, "<tr>");
        for (size_t i = 0; i < json_array_size(columns); i++) {
            if (json_is_number(json_array_get(row, i)))
                put_number_cell(page, text_at(columns, i), number_at(row, i));
            else
                lk_html(page, "<td class=\"%s\">%s</td>",
                        i == plot.verdict ? verdict_class(text_at(row, i)) : "words",
                        text_at(row, i));
        }
        if (plot.reach > 0)
            put_interval(page, &plot, row);
        lk_html(page, "</tr>\n");
    }
    lk_text_printf(page, "</table></div>%s", folded ? "</details>" : "");
}
