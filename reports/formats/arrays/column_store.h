/* Takes a table row by row and gives it back column by column. All but its last few megabytes are
 * in a temporary file. */
#pragma once

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start from {.columns = N}. */
typedef struct {
    size_t columns, rows;
    size_t block_rows;
    uint64_t *block; /* the last rows, column by column */
    bool block_is_set, has_file;
    int descriptor;
} lk_column_store;

/* Adds a row of zeros. */
lk_status lk_column_store_add_row(lk_column_store *store, lk_error *err);

/* Sets a cell of the last row. */
static inline void lk_column_store_set(lk_column_store *store, size_t column, uint64_t value)
{
    store->block[column * store->block_rows + ((store->rows - 1) & (store->block_rows - 1))] =
        value;
    store->block_is_set = true;
}

lk_status lk_column_store_read(const lk_column_store *store, size_t column, size_t first,
                               size_t count, uint64_t *values, lk_error *err);

void lk_column_store_free(lk_column_store *store);
