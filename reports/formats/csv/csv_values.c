/* Columns by name, and fields as text and numbers. */
#include "csv_private.h"

#include <lockstep/number.h>

#include <ctype.h>
#include <string.h>

static const char *field_of(const lk_csv_row *row, size_t column)
{
    return column < row->count ? row->text + row->starts[column] : "";
}

static bool similar_names(const char *a, const char *b)
{
    for (;; a++, b++) {
        while (*a == ' ' || *a == '_' || *a == '-')
            a++;
        while (*b == ' ' || *b == '_' || *b == '-')
            b++;
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b))
            return false;
        if (*a == '\0')
            return true;
    }
}

size_t lk_csv_row_find(const lk_csv_row *row, const char *name)
{
    size_t similar = LK_CSV_NO_COLUMN;
    for (size_t i = row->count; i-- > 0;) {
        const char *field = field_of(row, i);
        if (strcmp(field, name) == 0)
            return i;
        if (similar == LK_CSV_NO_COLUMN && similar_names(field, name))
            similar = i;
    }
    return similar;
}

size_t lk_csv_column(const lk_csv *csv, const char *name)
{
    return lk_csv_row_find(&csv->header, name);
}

size_t lk_csv_width(const lk_csv *csv)
{
    return csv->width;
}

const char *lk_csv_title(const lk_csv *csv, size_t column)
{
    return field_of(&csv->header, column);
}

size_t lk_csv_line(const lk_csv *csv)
{
    return csv->row_line;
}

size_t lk_csv_field_count(const lk_csv *csv)
{
    return csv->row.count;
}

size_t lk_csv_filled_count(const lk_csv *csv)
{
    size_t count = csv->row.count;
    while (count > 0 && !*field_of(&csv->row, count - 1))
        count--;
    return count;
}

lk_status lk_csv_check_width(const lk_csv *csv, lk_error *err)
{
    if (csv->row.count >= csv->width && lk_csv_filled_count(csv) <= csv->header.count)
        return LK_OK;
    return lk_fail(err, LK_ERR_INPUT,
                   "expected %zu fields, found %zu; the file is truncated or damaged", csv->width,
                   csv->row.count);
}

const char *lk_csv_field(const lk_csv *csv, size_t column)
{
    return field_of(&csv->row, column);
}

const char *lk_csv_name(lk_csv *csv, size_t column)
{
    if (column >= csv->row.count)
        return "";
    char *const name = csv->row.text + csv->row.starts[column];
    size_t length = 0;
    for (const char *at = name; *at; at++) {
        const bool no_break = strncmp(at, "\u00a0", 2) == 0;
        at += no_break;
        if (length > 0 || !(no_break || *at == ' '))
            name[length++] = (char)(no_break ? ' ' : *at);
    }
    while (length > 0 && name[length - 1] == ' ')
        length--;
    name[length] = '\0';
    return name;
}

/* Settles the file's decimal mark at the first number whose value depends on it. */
static lk_status learn_mark(lk_csv *csv, const char *text, lk_error *err)
{
    double value;
    csv->mark = lk_number_mark(text);
    if (csv->mark || !lk_number_parse(text, '.', &value))
        return LK_OK;
    /* Something like 1.234 or 1,234: another number in the row may tell. */
    for (size_t i = 0; i < csv->row.count && !csv->mark; i++)
        csv->mark = lk_number_mark(field_of(&csv->row, i));
    if (csv->mark)
        return LK_OK;
    if (strchr(text, '.'))
        csv->mark = '.';
    else if (csv->separator == ';')
        csv->mark = ',';
    else
        return lk_fail(err, LK_ERR_INPUT,
                       "the comma in \"%.40s\" could mark decimals or thousands; save the file "
                       "with decimal points and no thousands separators",
                       text);
    return LK_OK;
}

static lk_status refuse(const lk_csv *csv, size_t column, const char *wanted, lk_error *err)
{
    const char *text = lk_csv_field(csv, column);
    const char mark = lk_number_mark(text);
    if (column >= csv->row.count)
        return lk_fail(err, LK_ERR_INPUT, "the row ends after %zu of %zu fields", csv->row.count,
                       csv->header.count);
    if (mark && mark != csv->mark)
        return lk_fail(err, LK_ERR_INPUT,
                       "\"%.40s\" has '%c' as its decimal mark, but other numbers have '%c'", text,
                       mark, csv->mark);
    return lk_fail(err, LK_ERR_INPUT, "expected %s, found \"%.40s\"", wanted, text);
}

lk_status lk_csv_number(lk_csv *csv, size_t column, double *value, lk_error *err)
{
    const char *text = field_of(&csv->row, column);
    /* A spreadsheet with decimal commas may leave 1.5e-05 as it found it. */
    if (csv->mark != '.' && strpbrk(text, "eE") && !strchr(text, ',') &&
        lk_number_parse(text, '.', value))
        return LK_OK;
    if (!csv->mark && strpbrk(text, ".,"))
        LK_TRY(learn_mark(csv, text, err));
    if (!lk_number_parse(text, csv->mark == ',' ? ',' : '.', value))
        return refuse(csv, column, "a number", err);
    return LK_OK;
}

lk_status lk_csv_integer(lk_csv *csv, size_t column, int64_t *value, lk_error *err)
{
    const char *text = field_of(&csv->row, column);
    if (!csv->mark && strpbrk(text, ".,"))
        LK_TRY(learn_mark(csv, text, err));
    if (!lk_number_parse_integer(text, csv->mark == ',' ? ',' : '.', value))
        return refuse(csv, column, "an integer", err);
    return LK_OK;
}

lk_status lk_csv_locate(const lk_csv *csv, size_t column, lk_status status, lk_error *err)
{
    if (status != LK_OK)
        lk_error_prefix(err, "%s, line %zu%s%s", csv->lines.path, csv->row_line,
                        column == LK_CSV_NO_COLUMN ? "" : ", column ",
                        field_of(&csv->header, column));
    return status;
}
