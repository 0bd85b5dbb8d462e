/* Time and launches per kernel: Lockstep's own table, and those that profilers write. */
#ifndef LOCKSTEP_KERNEL_TABLE_H
#define LOCKSTEP_KERNEL_TABLE_H

#include <lockstep/text.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

enum { LK_KERNEL_TABLE_VERSION = 1, LK_KERNEL_TABLE_MAX_BYTES = 1 << 30 };

typedef struct {
    const char *name;
    double seconds;
    uint64_t calls;
    double deviation_seconds; /* between its launches, for writing; 0 if it is not known */
} lk_kernel_row;

/* Each measures in its own way, so times from two of them are not comparable. */
typedef enum {
    LK_PROFILER_LOCKSTEP,
    LK_PROFILER_KOKKOS,
    LK_PROFILER_NSIGHT_SYSTEMS,
    LK_PROFILER_NSIGHT_COMPUTE,
} lk_profiler;

/* Start from {0}. */
typedef struct {
    lk_kernel_row *rows; /* one for each name, in order of first appearance */
    size_t count;
    lk_profiler profiler;
    char device[256]; /* where a table of Lockstep's was measured, such as "mock"; may be empty */
    lk_text warnings; /* from reading, one to a line */
    void *index;      /* private */
} lk_kernel_table;

/* Adds to the row of that name, which is created if need be. */
lk_status lk_kernel_table_add(lk_kernel_table *table, const char *name, double seconds,
                              uint64_t calls, lk_error *err);

/* NULL if there is none of that name. */
const lk_kernel_row *lk_kernel_table_find(const lk_kernel_table *table, const char *name);

/* The sums over all rows, with no name. */
lk_kernel_row lk_kernel_table_total(const lk_kernel_table *table);

/* Writes Lockstep's own JSON table, with `device`. */
lk_status lk_kernel_table_write(const lk_kernel_table *table, const char *path, lk_error *err);

/* Fills an empty table from Lockstep's JSON, Kokkos kernel-timer output (text, JSON or .dat), an
 * Nsight Systems kernel summary (CSV) or Nsight Compute CSV. The kind is told from the content, and
 * a file with no table is an error. A file with several tables, such as the log of several ranks,
 * is refused unless `merge` asks for their sum. Free the table after a failure too. */
lk_status lk_kernel_table_read(const char *path, bool merge, lk_kernel_table *table, lk_error *err);

void lk_kernel_table_free(lk_kernel_table *table);

const char *lk_profiler_name(lk_profiler profiler);

LK_END_API

#endif
