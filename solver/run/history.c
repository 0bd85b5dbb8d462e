#include <lockstep/history.h>

#include <internal/list.h>
#include <lockstep/csv_writer.h>
#include <lockstep/file.h>

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CHART_POINTS = 1000 };

lk_status lk_history_append(lk_history *history, const double *rows, size_t count, lk_error *err)
{
    const size_t most = LK_HISTORY_MAX_VALUES / history->columns;
    if (count > most - history->rows)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the history '%s' would pass %zu rows; record less often", history->name,
                       most);
    if (!LK_RESERVE(history->values, history->capacity, (history->rows + count) * history->columns))
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu rows of the history '%s'",
                       history->rows + count, history->name);
    if (count)
        memcpy(history->values + history->rows * history->columns, rows,
               count * history->columns * sizeof *rows);
    history->rows += count;
    return LK_OK;
}

lk_status lk_history_write(const lk_history *history, const char *path, lk_error *err)
{
    lk_output output;
    LK_TRY(lk_output_open(&output, path, err));
    lk_csv_writer csv = {.stream = output.stream};
    for (size_t column = 0; column < history->columns; column++)
        lk_csv_write_text(&csv, history->column_names[column]);
    lk_csv_end_row(&csv);
    for (size_t row = 0; row < history->rows; row++) {
        for (size_t column = 0; column < history->columns; column++)
            lk_csv_write_number(&csv, history->values[row * history->columns + column]);
        lk_csv_end_row(&csv);
    }
    return lk_output_commit(&output, err);
}

static json_t *thinned_column(const lk_history *history, size_t column)
{
    const size_t stride = (history->rows + CHART_POINTS - 1) / CHART_POINTS;
    json_t *points = json_array();
    for (size_t row = (history->rows - 1) % stride; row < history->rows; row += stride) {
        const double value = history->values[row * history->columns + column];
        json_array_append_new(points, isfinite(value) ? json_real(value) : json_null());
    }
    return points;
}

void lk_history_exhibit(const lk_history *history, size_t first, size_t count, const char *title,
                        lk_result *result)
{
    if (!history->rows)
        return;
    json_t *lines = json_object();
    for (size_t column = first; column < first + count; column++)
        json_object_set_new(lines, history->column_names[column], thinned_column(history, column));
    lk_result_exhibit(result, "series", title,
                      json_pack("{s:s, s:o, s:o}", "x_label",
                                history->column_names[LK_HISTORY_TIME_COLUMN], "x",
                                thinned_column(history, LK_HISTORY_TIME_COLUMN), "lines", lines));
}

void lk_history_free(lk_history *history)
{
    free(history->values);
    history->values = NULL;
    history->rows = history->capacity = 0;
}
