/* The PTX in a cubin has blank lines where its .loc directives were. Two tables lead from each
 * machine instruction to its line in the PTX and in the source, and so give them back. */
#pragma once

#include "ptx/image/line_table.h"

typedef struct {
    lk_line_table ptx, source;
} lk_source_lines;

/* Leaves both tables empty unless they are sound, and of the same functions. */
void lk_source_lines_read(lk_source_lines *lines, lk_bytes ptx_table, lk_bytes source_table);
void lk_source_lines_free(lk_source_lines *lines);

/* Appends the text of the section `name`, whose lines end in NULs, with what is known of its
 * source. Each line keeps its number. */
void lk_source_lines_restore(const lk_source_lines *lines, const char *name, lk_bytes text,
                             lk_text *ptx);
