/* A cubin's DWARF line tables, row by row. libdw would sort the rows by address, but each function
 * of a cubin starts at address 0. */
#pragma once

#include "ptx/image/bytes.h"

#include <internal/list.h>

typedef struct {
    uint32_t sequence; /* a function's place in the table */
    uint32_t file;     /* among `files`, from 1; 0 for none */
    uint32_t line;
    uint32_t caller; /* of inlined code, the row of the call, from 1 */
    uint64_t address;
} lk_line_row;

typedef struct {
    LK_LIST(lk_line_row) rows;
    LK_LIST(lk_text) files;
    uint32_t sequences;
} lk_line_table;

/* Fills a zeroed table. False if the section is damaged, or memory runs out; free it even then. */
bool lk_line_table_read(lk_bytes section, lk_line_table *table);
void lk_line_table_free(lk_line_table *table);
