/* What the CSV reader's rows (csv_reader.c) and values (csv_values.c) share. */
#pragma once

#include "csv_lines.h"

#include <csv.h>

/* Fields, each with its terminator, end to end. */
typedef struct {
    char *text;
    size_t size, capacity;
    size_t *starts;
    size_t count, slots;
} lk_csv_row;

struct lk_csv {
    lk_line_reader lines;
    struct csv_parser parser;
    lk_csv_row header, row;
    size_t width; /* of the header, up to its last name */
    size_t row_line;
    bool row_ended, row_too_big;
    bool padded; /* spaces around fields are layout, not data */
    bool has_comments, is_comment, past_comments;
    char separator;
    char mark; /* the decimal mark, or 0 while no number has shown it */
};

size_t lk_csv_row_find(const lk_csv_row *row, const char *name);
