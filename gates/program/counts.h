/* The files of coverage and of costs that a run on the mock leaves. */
#pragma once

#include <lockstep/mock_run.h>

/* Refuses, before a run, what would keep it from storing them. */
lk_status lk_counts_check(const lk_mock_run *run, lk_error *err);

/* Stores what the run asks for from its report folder, and says so in `result`. The run is
 * `complete` if the program did all of its work. */
lk_status lk_counts_store(const lk_mock_run *run, const char *report_folder, bool complete,
                          lk_result *result, lk_error *err);

/* ---- Their parts ---- */

/* With `listed`, the result gets the source lines, for a report. */
lk_status lk_coverage_store(const char *report_folder, const char *path, bool listed,
                            lk_result *result, lk_error *err);

lk_status lk_cost_store(const char *report_folder, const char *path, bool complete,
                        lk_result *result, lk_error *err);
