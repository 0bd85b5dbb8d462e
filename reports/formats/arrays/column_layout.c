#include "column_layout.h"

#include "csv/csv_lines.h"

#include <lockstep/number.h>

#include <string.h>

enum { SAMPLE_ROWS = 200, SAMPLE_FIELDS = 50000 };

typedef struct {
    size_t fields, numbers, points, commas, grouped; /* the last could have either mark */
} row_counts;

bool lk_cell_number(const char *text, char mark, double *value)
{
    if (lk_number_parse(text, mark, value) || (mark == ',' && lk_number_parse(text, '.', value)))
        return true;
    /* OpenFOAM puts the parts of a vector between brackets. */
    const size_t opens = strspn(text, "("), length = strcspn(text + opens, ")");
    const char *start = text + opens, *end = start + length;
    char copy[64];
    if (length + 1 >= sizeof copy || (opens && *end) || end[strspn(end, ")")])
        return false;
    memcpy(copy, start, length);
    copy[length] = '\0';
    /* Fortran writes 1.5D+00, and leaves out the letter of an exponent with three digits. */
    char *sign = length ? strpbrk(copy + 1, "+-") : NULL;
    if (sign && strchr("dD", sign[-1])) {
        sign[-1] = 'e';
    } else if (sign && strlen(sign) == 4 && strchr(copy, '.') && !strpbrk(copy, "eE")) {
        memmove(sign + 1, sign, sizeof "-100");
        *sign = 'e';
    }
    return strcmp(copy, text) != 0 && lk_number_parse(copy, '.', value);
}

lk_status lk_columns_open(const char *path, char separator, lk_csv **csv, lk_error *err)
{
    *csv = NULL;
    lk_line_reader lines;
    lk_status status = lk_line_reader_open(&lines, path, err);
    if (status == LK_OK)
        status = lk_csv_open_plain(&lines, separator, csv, err);
    lk_line_reader_close(&lines);
    return status;
}

static row_counts count_row(const lk_csv *csv)
{
    row_counts row = {.fields = lk_csv_field_count(csv)};
    for (size_t i = 0; i < row.fields; i++) {
        const char *text = lk_csv_field(csv, i), mark = lk_number_mark(text);
        double value;
        const bool is_number = lk_cell_number(text, ',', &value);
        row.numbers += is_number;
        row.points += mark == '.';
        row.commas += mark == ',';
        row.grouped += is_number && !mark && strchr(text, ',');
    }
    return row;
}

/* A separator is the better, the more rows it cuts alike and the more numbers it finds in them. */
static double judge(const row_counts *rows, size_t count, lk_column_layout *layout)
{
    size_t most = 0;
    layout->width = 1;
    for (size_t i = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < count; k++)
            alike += rows[k].fields == rows[i].fields;
        if (alike >= most) {
            most = alike;
            layout->width = rows[i].fields;
        }
    }
    row_counts sum = {0};
    for (const row_counts *row = rows; row < rows + count; row++)
        if (row->fields == layout->width)
            sum = (row_counts){sum.fields + row->fields, sum.numbers + row->numbers,
                               sum.points + row->points, sum.commas + row->commas,
                               sum.grouped + row->grouped};
    const bool by_separator = layout->separator == ';' && sum.grouped && !sum.points;
    layout->mark = sum.commas > sum.points || by_separator ? ',' : '.';
    if (count == 0 || (layout->width == 1 && layout->separator != ' '))
        return 0;
    const double score =
        (double)most / (double)count * (1 + (double)sum.numbers / (double)sum.fields);
    return layout->width == 1 ? score / 4 : score;
}

lk_status lk_column_layout_of(const char *path, lk_column_layout *best, lk_error *err)
{
    double best_score = -1;
    for (const char *separator = "\t;|, "; *separator; separator++) {
        lk_csv *csv;
        LK_TRY(lk_columns_open(path, *separator, &csv, err));
        row_counts rows[SAMPLE_ROWS];
        size_t count = 0, fields = 0;
        for (bool found = true;
             found && count < SAMPLE_ROWS && (fields < SAMPLE_FIELDS || count < 5);) {
            (void)lk_csv_next(csv, &found, NULL); /* the reading proper reports a fault */
            if (found && !lk_csv_is_comment(csv)) {
                rows[count] = count_row(csv);
                fields += rows[count++].fields;
            }
        }
        lk_csv_close(csv);
        lk_column_layout layout = {.separator = *separator};
        const double score = judge(rows, count, &layout);
        if (score > best_score || (best_score == 0 && *separator == ' ')) {
            best_score = score;
            *best = layout;
        }
    }
    return LK_OK;
}
