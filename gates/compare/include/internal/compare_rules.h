/* What `compare` shares with the commands that take its tolerances. */
#pragma once

#include <lockstep/compare_files.h>

/* LK_ERR_ARGUMENT for a negative or non-finite tolerance. */
lk_status lk_rules_check(const lk_compare_files_options *options, lk_error *err);

/* Whether the rules leave out this array or file. */
bool lk_is_ignored(const lk_compare_files_options *options, const char *name);

/* Also sets `used` for each rule that names it. */
lk_tolerance lk_tolerance_of(const lk_compare_files_options *options, const char *name, bool *used);

/* A misspelt name would leave its array at the looser tolerance of the rest. `noun` says what the
 * rules name. */
lk_status lk_rules_check_used(const lk_compare_files_options *options, const bool *used,
                              const char *noun, lk_error *err);

/* Appends "[1, 2]: 0.5 (0x3f000000) against 0.25 (0x3e800000)". */
void lk_describe_place(lk_text *text, const lk_array *layout, const lk_place *place);
