/* The parity rule, and tolerances, on .npy, .npz and raw files; and pictures of differences. */
#ifndef LOCKSTEP_COMPARE_FILES_H
#define LOCKSTEP_COMPARE_FILES_H

#include <lockstep/array_file.h>
#include <lockstep/compare.h>
#include <lockstep/result.h>
#include <lockstep/text.h>

LK_BEGIN_API

typedef struct {
    lk_tolerance tolerance;
    const lk_stored_array *raw; /* how to read a file that is neither .npy nor .npz, or NULL */
    const char *png;            /* where to draw the first array that differs, or NULL */
    bool pictures;              /* add such pictures to the result */
} lk_compare_files_options;

/* Pairs the arrays of two files by name, adds a check for each to `result`, and describes them in
 * `listing`. Arrays that differ are failed checks; a file that cannot be read is an error.
 * Arrays stored in the same order are streamed; of a pair in different orders, one is loaded. */
lk_status lk_compare_files(const char *got_path, const char *want_path,
                           const lk_compare_files_options *options, lk_text *listing,
                           lk_result *result, lk_error *err);

/* Adds to `result` a picture of where two arrays differ, along their two longest axes. Each of its
 * cells shows the gravest of the values that it covers, so a single bad one is seen.
 * LK_ERR_CHECK, and no picture, if the types or shapes differ. `tolerance` may be NULL. */
lk_status lk_difference_map(const lk_array *got, const lk_array *want,
                            const lk_tolerance *tolerance, const char *title, lk_result *result,
                            lk_error *err);

LK_END_API

#endif
