/* The gates on users' files: each accepts a good fixture, and rejects a broken one for its fault.
 */
#pragma once

#include <lockstep/assert.h>
#include <lockstep/gate.h>
#include <lockstep/text.h>

/* The latest verdict, which is apart from the gate's own, and what would have been printed. */
extern lk_result *verdict;
extern lk_text listing;

/* Forgets both. */
void start_verdict(void);

/* Asserts that the verdict has this check, with `words` in its message. */
void assert_check(const char *name, lk_check_status status, const char *words);

/* Asserts that one of its findings holds `words`. */
void assert_finding(const char *words);

/* Asserts that one of its metrics is `want`, to twelve digits. */
void assert_metric(const char *name, double want);

/* Copies a text fixture to the scratch file `name`, with the first `old` replaced, and returns the
 * path. With a `replacement` of NULL, the copy ends where `old` begins. */
const char *edited(const char *fixture, const char *name, const char *old, const char *replacement);

typedef void gate_body(void **state);
gate_body timing_csv_passes_as_written_and_as_a_spreadsheet_saves_it,
    each_simg4ox_rule_rejects_its_fault, every_violation_is_reported_with_its_place,
    strict_rules_reject_what_the_others_pass, a_schema_describes_another_csv,
    damaged_timing_files_fail, every_profile_format_gives_the_same_table,
    profile_difference_is_per_advance, damaged_profiles_are_errors,
    slowdowns_fail_and_noise_does_not_pass, nvbench_layouts_compare,
    regression_gate_keeps_its_error_rates, trend_gate_keeps_its_error_rates,
    array_files_obey_the_parity_rule;
