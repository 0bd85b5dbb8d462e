#include <lockstep/history.h>

#include <internal/list.h>
#include <lockstep/csv_writer.h>
#include <lockstep/file.h>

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

void lk_history_exhibit(const lk_history *history, size_t first, size_t count, const char *title,
                        lk_result *result)
{
    if (!history->rows)
        return;
    const size_t every = (history->rows + CHART_POINTS - 1) / CHART_POINTS;
    const size_t points = (history->rows - 1) / every + 1, stride = every * history->columns;
    const double *row = history->values + (history->rows - 1) % every * history->columns;
    lk_exhibit *series =
        lk_result_series(result, title, history->column_names[LK_HISTORY_TIME_COLUMN],
                         row + LK_HISTORY_TIME_COLUMN, points, stride);
    for (size_t column = first; column < first + count; column++)
        lk_exhibit_line(series, history->column_names[column], row + column, points, stride);
}

void lk_history_free(lk_history *history)
{
    free(history->values);
    history->values = NULL;
    history->rows = history->capacity = 0;
}
