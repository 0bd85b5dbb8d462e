/* One reader for each kind of kernel table. Each adds its rows to `table`. */
#pragma once

#include <lockstep/kernel_table.h>

typedef struct {
    const char *path;
    const char *text; /* the whole file */
    lk_kernel_table *table;
    size_t tables; /* how many the readers have found; 0 if the file is not of their kind */
} lk_profile_source;

lk_status lk_read_kokkos_text(lk_profile_source *source, lk_error *err);
lk_status lk_read_kernel_json(lk_profile_source *source, lk_error *err);

/* Opens the file itself, and needs no `text`. */
lk_status lk_read_kokkos_binary(lk_profile_source *source, lk_error *err);

/* Finds the rows that make up exactly `calls` and, within `slack`, `seconds`, and sets their
 * `chosen` flags. False unless there is one such set of rows and only one. */
bool lk_find_rows_summing_to(const lk_kernel_table *table, uint64_t calls, double seconds,
                             double slack, bool *chosen);
