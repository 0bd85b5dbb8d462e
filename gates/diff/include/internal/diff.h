/* `lockstep diff` and `lockstep mock --schedules`: the first launch that differs between two runs.
 *
 * Each program runs once, and leaves a checksum of every output. If some differ, both run again
 * side by side, and hand over just those outputs, one launch at a time. */
#pragma once

#include <lockstep/compare_files.h>
#include <lockstep/mock_child.h>

typedef struct {
    lk_mock_program program;
    const char *const *base;        /* another argv */
    bool on_gpu;                    /* which the caller has found */
    lk_compare_files_options rules; /* they name "KERNEL/BUFFER", as in "step/b2" */
    lk_dtype type;                  /* of every buffer, or LK_DTYPE_COUNT to find that out */
} lk_diff;

/* A difference is a failed check. `listing` gets a table of how it grows. */
lk_status lk_diff_run(const lk_diff *diff, lk_text *listing, lk_result *result, lk_error *err);

/* Runs the program in `count` orders, from that of `first_seed` on, unless `result` has failed. */
lk_status lk_schedules_run(const lk_mock_program *program, uint64_t first_seed, uint64_t count,
                           lk_result *result, lk_error *err);
