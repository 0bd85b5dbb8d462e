/* Tables, series and pictures for a report to show. */
#include "result/model.h"

#include <lockstep/text.h>

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PICTURE_LIMIT = 8 << 20 };

/* Gives the result the exhibit. Where memory has run out it is NULL, and so takes nothing more. */
static lk_exhibit *add(lk_result *result, const char *kind, const char *title, json_t *data)
{
    lk_result_exhibit(result, kind, title, data);
    return result->error == LK_ERR_MEMORY ? NULL : (lk_exhibit *)data;
}

lk_exhibit *lk_result_table(lk_result *result, const char *title, const char *columns)
{
    json_t *names = json_array();
    for (size_t length; *columns; columns += length + (columns[length] == '|')) {
        length = strcspn(columns, "|");
        json_array_append_new(names, json_stringn(columns, length));
    }
    return add(result, "table", title, json_pack("{so s[]}", "columns", names, "rows"));
}

static void add_cells(lk_exhibit *table, const char *types, va_list args)
{
    const json_t *rows = json_object_get((json_t *)table, "rows");
    json_t *row = json_array_get(rows, json_array_size(rows) - 1);
    for (; *types; types++) {
        const double number = *types == 'f' ? va_arg(args, double) : 0;
        json_array_append_new(row,
                              *types == 's'      ? lk_result_string(va_arg(args, const char *))
                              : *types == 'u'    ? json_integer((json_int_t)va_arg(args, uint64_t))
                              : isfinite(number) ? json_real(number)
                                                 : json_string(isnan(number) ? "" : "infinite"));
    }
}

void lk_exhibit_row(lk_exhibit *table, const char *types, ...)
{
    json_array_append_new(json_object_get((json_t *)table, "rows"), json_array());
    va_list args;
    va_start(args, types);
    add_cells(table, types, args);
    va_end(args);
}

void lk_exhibit_cells(lk_exhibit *table, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    add_cells(table, types, args);
    va_end(args);
}

static json_t *row_of(const lk_result *result, const char *title, size_t row)
{
    size_t index;
    const json_t *table;
    json_array_foreach (json_object_get(result->root, "exhibits"), index, table)
        if (strcmp(lk_json_text(table, "title"), title) == 0)
            return json_array_get(json_object_get(table, "rows"), row);
    return NULL;
}

const char *lk_result_get_cell(const lk_result *result, const char *title, size_t row,
                               size_t column)
{
    const json_t *cells = row_of(result, title, row);
    return cells ? json_string_value(json_array_get(cells, column)) ?: "" : NULL;
}

void lk_result_set_cell(lk_result *result, const char *title, size_t row, size_t column,
                        const char *text)
{
    (void)json_array_set_new(row_of(result, title, row), column, lk_result_string(text));
}

static json_t *points(const double *values, size_t count, size_t stride)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count * stride; i += stride)
        json_array_append_new(list, lk_result_number(values[i]) ?: json_null());
    return list;
}

lk_exhibit *lk_result_series(lk_result *result, const char *title, const char *x_label,
                             const double *x, size_t count, size_t stride)
{
    return add(
        result, "series", title,
        json_pack("{ss so s{}}", "x_label", x_label, "x", points(x, count, stride), "lines"));
}

void lk_exhibit_line(lk_exhibit *series, const char *name, const double *y, size_t count,
                     size_t stride)
{
    json_object_set_new(json_object_get((json_t *)series, "lines"), name, points(y, count, stride));
}

void lk_exhibit_fit(lk_exhibit *series, const double *y, size_t count)
{
    json_object_set_new((json_t *)series, "fit", points(y, count, 1));
}

void lk_exhibit_mark(lk_exhibit *series, double x, const char *label)
{
    lk_details *mark = lk_details_append((lk_details *)series, "marks");
    lk_details_number(mark, "x", x);
    lk_details_text(mark, "label", label);
}

void lk_exhibit_source(lk_exhibit *exhibit, const char *check)
{
    lk_details_text((lk_details *)exhibit, "source", check);
}

void lk_exhibit_caption(lk_exhibit *exhibit, const char *caption)
{
    json_object_set_new((json_t *)exhibit, "caption", lk_result_string(caption));
}

void lk_result_png(lk_result *result, const char *title, const void *png, size_t size,
                   const char *caption)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    lk_text encoded = {0};
    for (size_t done = 0; done < size; done += 3) {
        unsigned char bytes[3] = {0};
        const size_t count = size - done < 3 ? size - done : 3;
        memcpy(bytes, (const char *)png + done, count);
        const unsigned bits = (unsigned)bytes[0] << 16 | (unsigned)bytes[1] << 8 | bytes[2];
        for (size_t i = 0; i < 4; i++)
            lk_text_append(&encoded, i <= count ? &digits[bits >> (18 - 6 * i) & 63] : "=", 1);
    }
    lk_result_exhibit(result, "picture", title,
                      json_pack("{ss so}", "png", encoded.failed ? NULL : lk_text_string(&encoded),
                                "caption", lk_result_string(caption)));
    lk_text_free(&encoded);
}

lk_status lk_result_picture(lk_result *result, const char *title, const char *png_path,
                            const char *caption, lk_error *err)
{
    FILE *file = fopen(png_path, "rbe");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", png_path, strerror(errno));
    void *png = malloc(PICTURE_LIMIT + 1);
    const size_t size = png ? fread(png, 1, PICTURE_LIMIT + 1, file) : 0;
    lk_status status = LK_OK;
    if (!png || ferror(file))
        status = lk_fail(err, LK_ERR_IO, "cannot read %s", png_path);
    else if (size > PICTURE_LIMIT)
        status = lk_fail(err, LK_ERR_INPUT, "%s is larger than %d bytes", png_path, PICTURE_LIMIT);
    else
        lk_result_png(result, title, png, size, caption);
    free(png);
    fclose(file);
    return status;
}
