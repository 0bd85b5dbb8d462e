/* Reads CSV as a stream, in constant memory, as programs and spreadsheets save it: plain or
 * gzipped; with or without a byte-order mark; LF, CRLF or CR; commas, semicolons, tabs or bars;
 * titles above the header; blank rows; decimal commas and thousands separators.
 * Spaces around a field are part of it, unless the header is padded with spaces too. */
#ifndef LOCKSTEP_CSV_READER_H
#define LOCKSTEP_CSV_READER_H

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

enum {
    LK_CSV_MAX_ROW_BYTES = 16 << 20,
    LK_CSV_MAX_FIELDS = 100000,
    LK_CSV_MAX_TITLE_LINES = 100000,
};

#define LK_CSV_NO_COLUMN SIZE_MAX

typedef struct lk_csv lk_csv;

/* The header is the first line that holds at least `needed` of these column names. */
typedef struct {
    const char *const *names;
    size_t count, needed;
} lk_csv_header;

/* Opens a file and reads up to its header, which becomes the current row. Release with
 * lk_csv_close. `path` must outlive the reader. */
lk_status lk_csv_open(const char *path, lk_csv_header header, lk_csv **out, lk_error *err);

void lk_csv_close(lk_csv *csv);

/* Moves to the next row that is not blank; *found is false at the end. A row may be longer or
 * shorter than the header. An error names the file and line, and ends the reading. */
lk_status lk_csv_next(lk_csv *csv, bool *found, lk_error *err);

/* Makes the current row the header, for files that hold several tables. */
lk_status lk_csv_take_header(lk_csv *csv, lk_error *err);

/* The last column called exactly `name`, or else the last that differs from it only in letter
 * case, spaces, hyphens and underscores, or else LK_CSV_NO_COLUMN. */
size_t lk_csv_column(const lk_csv *csv, const char *name);

/* The number of the header's columns up to its last name, and the name of one. */
size_t lk_csv_width(const lk_csv *csv);
const char *lk_csv_title(const lk_csv *csv, size_t column);

/* Of the current row: the line on which it starts (from 1), its number of fields, and that number
 * without the empty fields at the end, which spreadsheets add. */
size_t lk_csv_line(const lk_csv *csv);
size_t lk_csv_field_count(const lk_csv *csv);
size_t lk_csv_filled_count(const lk_csv *csv);

/* An error, with no place, if the row ends before the header's last name or has a value past its
 * last column. */
lk_status lk_csv_check_width(const lk_csv *csv, lk_error *err);

/* A field of the current row, valid until the next one; "" past the row's end. */
const char *lk_csv_field(const lk_csv *csv, size_t column);

/* A field as a name: no-break spaces become spaces, and those at its ends go. The field itself is
 * changed. */
const char *lk_csv_name(lk_csv *csv, size_t column);

/* A field as a number, which may be NaN or infinite. One file has one decimal mark, learnt from
 * its numbers; a number that contradicts it, or could be read two ways, is an error. The message
 * says what is wrong with the value; the caller adds the place. Reading can go on afterwards. */
lk_status lk_csv_number(lk_csv *csv, size_t column, double *value, lk_error *err);
lk_status lk_csv_integer(lk_csv *csv, size_t column, int64_t *value, lk_error *err);

/* Puts "FILE, line N, column NAME: " before the message in `err`, and returns `status`. With
 * LK_CSV_NO_COLUMN, the place is the line. */
lk_status lk_csv_locate(const lk_csv *csv, size_t column, lk_status status, lk_error *err);

LK_END_API

#endif
