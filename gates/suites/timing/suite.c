#include "timing.h"

static const lk_gate gates[] = {
    LK_GATE(timing_csv_passes_as_written_and_as_a_spreadsheet_saves_it, LK_ON_HOST),
    LK_GATE(each_simg4ox_rule_rejects_its_fault, LK_ON_HOST),
    LK_GATE(every_violation_is_reported_with_its_place, LK_ON_HOST),
    LK_GATE(strict_rules_reject_what_the_others_pass, LK_ON_HOST),
    LK_GATE(a_schema_describes_another_csv, LK_ON_HOST),
    LK_GATE(damaged_timing_files_fail, LK_ON_HOST),
    LK_GATE(every_profile_format_gives_the_same_table, LK_ON_HOST),
    LK_GATE(profile_difference_is_per_advance, LK_ON_HOST),
    LK_GATE(damaged_profiles_are_errors, LK_ON_HOST),
    LK_GATE(slowdowns_fail_and_noise_does_not_pass, LK_ON_HOST),
    LK_GATE(nvbench_layouts_compare, LK_ON_HOST),
    LK_GATE(regression_gate_keeps_its_error_rates, LK_ON_HOST),
    LK_GATE(trend_gate_keeps_its_error_rates, LK_ON_HOST),
    LK_GATE(array_files_obey_the_parity_rule, LK_ON_HOST),
};

LK_SUITE("timing", gates)
