/* Time and launches per kernel, and per step as the difference of two profiles. */
#ifndef LOCKSTEP_PROFILE_H
#define LOCKSTEP_PROFILE_H

#include <lockstep/kernel_table.h>
#include <lockstep/result.h>

LK_BEGIN_API

typedef struct {
    size_t top; /* how many kernels the listing shows; totals and the result have them all */
    bool merge; /* add up the tables of a file that has several */
} lk_profile_options;

/* Reads a profile (see lk_kernel_table_read), appends its listing, and adds a check, the metrics
 * total_seconds, launches and kernels, a table, and warnings as findings. */
lk_status lk_profile_show(const char *path, lk_profile_options options, lk_text *listing,
                          lk_result *result, lk_error *err);

/* The same for (later - base) / steps, over the kernels in `later`. Both must be from one profiler,
 * and `steps` must be above 0. */
lk_status lk_profile_diff(const char *base_path, const char *later_path, double steps,
                          lk_profile_options options, lk_text *listing, lk_result *result,
                          lk_error *err);

LK_END_API

#endif
