/* Writes CSV, a field at a time, to a stream. With lk_output (file.h) around it, the file is never
 * half-written, and a failed write is reported by lk_output_commit.
 *
 *     lk_csv_writer csv = {.stream = output.stream};
 *     lk_csv_write_text(&csv, "drag");
 *     lk_csv_write_number(&csv, 5.58);
 *     lk_csv_end_row(&csv); */
#ifndef LOCKSTEP_CSV_WRITER_H
#define LOCKSTEP_CSV_WRITER_H

#include <lockstep/status.h>

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

LK_BEGIN_API

typedef struct {
    FILE *stream;
    bool in_row;
} lk_csv_writer;

/* Quoted where needed. Text that a spreadsheet would run as a formula gets a leading apostrophe. */
void lk_csv_write_text(lk_csv_writer *csv, const char *text);

/* With a decimal point in any locale, and as many digits as it takes to read back the same bits. */
void lk_csv_write_number(lk_csv_writer *csv, double value);

void lk_csv_write_integer(lk_csv_writer *csv, int64_t value);

void lk_csv_end_row(lk_csv_writer *csv);

LK_END_API

#endif
