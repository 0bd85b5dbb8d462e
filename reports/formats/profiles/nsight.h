/* What the readers of Nsight Systems and Nsight Compute CSV share. */
#pragma once

#include "readers.h"

#include <lockstep/csv_reader.h>

/* Each starts with `csv` on its first header, and reads to the end. */
lk_status lk_read_nsight_systems(lk_profile_source *source, lk_csv *csv, lk_error *err);
lk_status lk_read_nsight_trace(lk_profile_source *source, lk_csv *csv, lk_error *err);
lk_status lk_read_nsight_compute(lk_profile_source *source, lk_csv *csv, lk_error *err);

/* Whether some field of the current row is a number. Headers and log lines have none. */
bool lk_nsight_row_has_number(const lk_csv *csv);

/* Whether the current row is a message of the tool's, and not the stub of a row that was cut off.
 */
bool lk_nsight_is_log_line(const lk_csv *csv);

/* The column called `title`, with or without a unit of time in brackets; that is "ns" if absent. */
size_t lk_nsight_time_column(const lk_csv *csv, const char *title, const char **unit);

/* The column of durations if the header is that of cuda_gpu_trace, or else LK_CSV_NO_COLUMN. */
size_t lk_nsight_trace_duration(const lk_csv *csv, const char **unit);

/* A field that counts something: there, 1.234 and 1,234 both mean 1234. */
lk_status lk_nsight_count(lk_csv *csv, size_t column, uint64_t *count, lk_error *err);

/* A field of time in `unit`, such as "ns" or "usecond", as seconds. */
lk_status lk_nsight_seconds(lk_csv *csv, size_t column, const char *unit, double *seconds,
                            lk_error *err);

/* Adds to the kernel that a field of the current row names. */
lk_status lk_nsight_add(lk_profile_source *source, lk_csv *csv, size_t column, double seconds,
                        uint64_t calls, lk_error *err);
