/* How a text file is laid out, judged from its first lines. */
#pragma once

#include <lockstep/csv_reader.h>

typedef struct {
    char separator; /* a space for any run of blanks */
    char mark;      /* of decimals */
    size_t width;   /* the number of fields that most rows have */
} lk_column_layout;

lk_status lk_column_layout_of(const char *path, lk_column_layout *best, lk_error *err);

/* Opens the file to be read by that layout, with no header taken. */
lk_status lk_columns_open(const char *path, char separator, lk_csv **csv, lk_error *err);

/* Like lk_number_parse, and also takes Fortran's 1.5D+00. */
bool lk_cell_number(const char *text, char mark, double *value);
