/* CSV from lines that are already open, for readers that look at a file before they know its kind.
 */
#pragma once

#include "line_reader.h"

#include <lockstep/csv_reader.h>

/* Like lk_csv_open. It moves what it takes out of `lines`, which the caller still closes. */
lk_status lk_csv_open_lines(lk_line_reader *lines, lk_csv_header header, lk_csv **out,
                            lk_error *err);

/* The same for a file whose separator is known, and that may have no header: every line is a row.
 * A space stands for any run of blanks. A line that starts with # or % is a row of one field,
 * unless it is among the others and has numbers between separators. */
lk_status lk_csv_open_plain(lk_line_reader *lines, char separator, lk_csv **out, lk_error *err);

bool lk_csv_is_comment(const lk_csv *csv);
