/* `lockstep bench dfg` and `bench lbm` as a user meets them. */
#include "command_run.h"

#include <math.h>
#include <unistd.h>

#define SMALL_DFG                                                                                  \
    "bench", "dfg", "--diameter", "10", "--base-steps", "3", "--warmup-base-steps", "1"

static double number_in(const json_t *object, const char *key)
{
    lk_assert(json_is_number(json_object_get(object, key)), "there is no number %s", key);
    return json_number_value(json_object_get(object, key));
}

static void a_plan_needs_no_device(void **state)
{
    (void)state;
    LOCKSTEP(0, "bench", "dfg", "--plan", "--device", "gpu", "--out", "unused");
    assert_int_not_equal(access("unused", F_OK), 0);
    json_t *plan = json_loads(last_run.out, 0, NULL);
    const json_t *settings = json_object_get(plan, "settings");
    assert_true(number_in(settings, "base_steps") == 2000);
    assert_true(number_in(settings, "warmup_base_steps") == 200);
    assert_int_equal(json_array_size(json_object_get(plan, "schedule")), 5 * 3);
    const json_t *variants = json_object_get(plan, "variants");
    assert_true(number_in(json_array_get(variants, 2), "work") ==
                2000 * (880 * 164 + 7 * 160 * 80));
    assert_true(number_in(json_array_get(variants, 4), "work") == 4000.0 * 1760 * 328);
    json_decref(plan);
}

static void the_files_pass_the_timing_commands(void **state)
{
    (void)state;
    LOCKSTEP(0, SMALL_DFG, "--device", "cpu", "--repeats", "2", "--out", "dfg", "--json",
             "result.json");
    assert_holds(last_run.out, "{\"status\": \"CONSTRUCTED\", \"variant\": \"A\"");
    assert_holds(last_run.out, "{\"status\": \"WARM_READY\", \"variant\": \"E'\"");
    assert_holds(last_run.out, "CPU TIMES");
    assert_check("parity/refined", "pass", "6 events");
    assert_check("parity/uniform", "pass", "4 events");
    assert_true(metric("A-B") == metric("A.median_seconds") - metric("B.median_seconds"));
    assert_true(metric("C/E'") == metric("C.median_seconds") / metric("E'.median_seconds"));
    /* Three steps at 0.025 move the flow 0.0075 diameters, and so do six on the finer grid. */
    assert_true(fabs(metric("C.seconds_per_tstar") * 0.0075 / metric("C.median_seconds") - 1) <
                1e-9);
    assert_true(fabs(metric("E.seconds_per_tstar") * 0.0075 / metric("E.median_seconds") - 1) <
                1e-9);
    assert_null(strstr(read_text("dfg/timing.json"), "\"force_history_valid\": true"));

    LOCKSTEP(0, "timing", "check", "dfg/timeline.csv", "--events", "10", "--strict");
    LOCKSTEP(0, "timing", "compare", "dfg/timeline.csv", "dfg/timeline.csv", "--threshold", "1e6",
             "--json", "result.json");
    assert_check("E'", "pass", "");

    LOCKSTEP(2, SMALL_DFG, "--device", "cpu", "--out", "dfg");
    assert_holds(last_run.err, "must be new or empty");
}

static void a_shorter_window_does_not_pass_as_faster(void **state)
{
    (void)state;
    LOCKSTEP(0, SMALL_DFG, "--device", "cpu", "--repeats", "1", "--out", "long");
    LOCKSTEP(0, "bench", "dfg", "--diameter", "10", "--base-steps", "1", "--warmup-base-steps", "1",
             "--device", "cpu", "--repeats", "1", "--out", "short");
    static const char *const files[][2] = {{"long/timing.json", "short/timeline.csv"},
                                           {"long/result.json", "short/timing.json"}};
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        LOCKSTEP(2, "timing", "compare", files[i][0], files[i][1]);
        assert_holds(last_run.err, "A did 43860 units of work in long/");
        assert_holds(last_run.err, "but 14620 in short/");
    }

    LOCKSTEP(0, SMALL_DFG, "--device", "cpu", "--repeats", "1", "--schedule", "staged", "--out",
             "staged");
    LOCKSTEP(0, "timing", "compare", "long", "staged", "--threshold", "1e6");
    assert_holds(last_run.err, "the settings differ: long has fused 1");
}

static void the_mock_is_labelled_and_gives_a_kernel_table(void **state)
{
    (void)state;
    LOCKSTEP(0, "bench", "lbm", "--device", "mock", "--size", "32", "--repeats", "1", "--out",
             "lbm", "--json", "result.json", "--kernel-table", "kernels.json");
    assert_holds(last_run.out, "MOCK TIMES");
    assert_check("parity/periodic-fp64", "pass", "2 events");
    assert_true(metric("periodic-fp32.memory_ratio") >= 1);
    const double ceiling = metric("copy_bytes_per_second") / (18 * 8);
    assert_true(
        fabs(1e9 * metric("one-step-fp64.glups") / ceiling / metric("one-step-fp64.ceiling_ratio") -
             1) < 1e-9);
    LOCKSTEP(0, "timing", "check", "lbm/timeline.csv", "--events", "6", "--strict");
    LOCKSTEP(0, "profile", "show", "kernels.json", "--json", "result.json");
    assert_true(metric("launches") >= 2 * (8 + 4));
}

static void a_missed_deadline_leaves_no_times(void **state)
{
    (void)state;
    LOCKSTEP(1, SMALL_DFG, "--device", "cpu", "--max-wall-seconds", "1e-6", "--out", "late");
    assert_holds(read_text("late/timing.json"), "\"valid\": false");
    assert_int_not_equal(access("late/timeline.csv", F_OK), 0);
}

static void bad_options_are_refused(void **state)
{
    (void)state;
    static const char *const options[][2] = {
        {"--base-steps", "20001"},   {"--base-steps", "0"},         {"--repeats", "0"},
        {"--max-wall-seconds", "0"}, {"--max-wall-seconds", "inf"}, {"--max-wall-seconds", "nan"},
        {"--diameter", "15"}};
    for (size_t i = 0; i < LK_COUNT(options); i++) {
        LOCKSTEP(2, "bench", "dfg", "--plan", options[i][0], options[i][1]);
        assert_holds(last_run.err, options[i][0] + 2);
    }
}

static void a_refusal_comes_before_the_timing_and_leaves_the_folder_usable(void **state)
{
    (void)state;
    write_text("file", "");
    LOCKSTEP(2, SMALL_DFG, "--device", "cpu", "--out", "file/timings");
    assert_string_equal(last_run.out, "");
    LOCKSTEP(2, "bench", "dfg", "--device", "cpu", "--diameter", "15", "--out", "again");
    LOCKSTEP(0, SMALL_DFG, "--device", "cpu", "--repeats", "1", "--out", "again");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_needs_no_device),
        cmocka_unit_test(the_files_pass_the_timing_commands),
        cmocka_unit_test(a_shorter_window_does_not_pass_as_faster),
        cmocka_unit_test(the_mock_is_labelled_and_gives_a_kernel_table),
        cmocka_unit_test(a_missed_deadline_leaves_no_times),
        cmocka_unit_test(bad_options_are_refused),
        cmocka_unit_test(a_refusal_comes_before_the_timing_and_leaves_the_folder_usable)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
