/* The parity rule, and tolerances, on files and folders of arrays; and pictures of differences. */
#ifndef LOCKSTEP_COMPARE_FILES_H
#define LOCKSTEP_COMPARE_FILES_H

#include <lockstep/array_file.h>
#include <lockstep/compare.h>
#include <lockstep/result.h>
#include <lockstep/text.h>

LK_BEGIN_API

typedef enum { LK_RULE_ULP, LK_RULE_RTOL, LK_RULE_ATOL, LK_RULE_IGNORE } lk_rule_kind;

/* For the arrays whose name has `pattern`, which may hold * and ?, as one or more whole parts
 * between slashes: one member of the tolerance, or that they are left out. The last rule counts. */
typedef struct {
    const char *pattern;
    lk_rule_kind kind;
    lk_tolerance tolerance;
} lk_array_rule;

typedef struct {
    lk_tolerance tolerance;
    const lk_stored_array *raw; /* how to read a file of no known format, or NULL */
    const char *png;            /* where to draw the first array that differs, or NULL */
    bool pictures;              /* add such pictures to the result */
    const lk_array_rule *rules;
    size_t rule_count;
} lk_compare_files_options;

/* Pairs the arrays of two files, or of the files of two folders, by name, adds a check for each to
 * `result`, and describes them in `listing`. Arrays that differ are failed checks; a file that
 * cannot be read is an error. Arrays stored in the same order are streamed; of a pair in different
 * orders, one is loaded. */
lk_status lk_compare_files(const char *got_path, const char *want_path,
                           const lk_compare_files_options *options, lk_text *listing,
                           lk_result *result, lk_error *err);

/* Adds to `result` a picture of where two arrays differ, along their two longest axes. Each of its
 * cells shows the gravest of the values that it covers, shaded by the size of the difference, so a
 * single bad one is seen. LK_ERR_CHECK, and no picture, if the types or shapes differ. `tolerance`
 * may be NULL. */
lk_status lk_difference_map(const lk_array *got, const lk_array *want,
                            const lk_tolerance *tolerance, const char *title, lk_result *result,
                            lk_error *err);

LK_END_API

#endif
