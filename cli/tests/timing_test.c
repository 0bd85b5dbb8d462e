/* `timing check`, `timing compare` and `profile`: streams, exit codes and options. What each rule
 * and format accepts and rejects is in the suite `timing`. */
#include "command_run.h"

#include <lockstep/file.h>
#include <lockstep/text.h>

#define FIXTURE(name) installed("share/lockstep/fixtures/" name)

static void a_pass_prints_three_lines_and_a_failure_none(void **state)
{
    (void)state;
    const char *good = FIXTURE("timing/good.csv");
    LOCKSTEP(0, "timing", "check", good, "--events=4", "--particle", "", "--out", ".");
    assert_string_equal(last_run.out, "TIMING_EVENTS=4\nTIMING_CPU_BUSY_S=0.012001686\n"
                                      "TIMING_GPU_BUSY_S=0.031973187\n");
    assert_string_equal(last_run.err, "");
    assert_int_equal(json_array_size(json_object_get(last_result, "exhibits")), 2);

    LOCKSTEP(1, "timing", "check", FIXTURE("timing/broken.csv"), "--events", "4", "--out", ".");
    assert_string_equal(last_run.out, "");
    assert_holds(last_run.err, "line 3, event 1, column process_cpu_s");
    assert_true(metric("violations") == 6);
    LOCKSTEP(1, "timing", "check", "absent.csv", "--events", "4");
    LOCKSTEP(1, "timing", "check", good, "--events", "-1");
    LOCKSTEP(2, "timing", "check", good);
    LOCKSTEP(2, "timing", "check", good, "--events", "4.0");
}

static void no_events_pass_with_a_warning(void **state)
{
    (void)state;
    RUN(0, "head", "-1", FIXTURE("timing/good.csv"));
    write_text("none", last_run.out);
    write_text("none.manifest.json",
               "{\"schema_version\": 2, \"dispatch_mode\": \"blocking\", \"event_count\": 0}");
    LOCKSTEP(0, "timing", "check", "none", "--events", "0");
    assert_holds(last_run.out, "TIMING_EVENTS=0\nTIMING_CPU_BUSY_S=0.000000000\n");
    assert_holds(last_run.err, "warning: none has no events");
    lk_path schema;
    assert_int_equal(lk_path_installed(&schema, "share/lockstep/simg4ox.schema.json", NULL), LK_OK);
    LOCKSTEP(1, "timing", "check", "none", "--schema", schema.text);
}

static void a_gzipped_csv_finds_its_manifest(void **state)
{
    (void)state;
    write_text("a.b.csv", read_text(FIXTURE("timing/good.csv")));
    write_text("a.b.manifest.json", read_text(FIXTURE("timing/good.manifest.json")));
    RUN(0, "gzip", "a.b.csv");
    LOCKSTEP(0, "timing", "check", "a.b.csv.gz", "--events", "4");
    RUN(0, "truncate", "-s", "-4", "a.b.csv.gz");
    LOCKSTEP(1, "timing", "check", "a.b.csv.gz", "--events", "4");
    assert_holds(last_run.err, "truncated or corrupt");
}

static void a_long_file_is_summed_without_loss_and_plotted_in_few_points(void **state)
{
    (void)state;
    lk_text rows = {0};
    lk_text_printf(&rows, "t\n1e6\n");
    for (int i = 0; i < 1000; i++)
        lk_text_printf(&rows, "1e-11\n");
    write_text("long.csv", rows.data);
    lk_text_free(&rows);
    write_text("s.json", "{\"totals\": {\"T\": \"t\"}}");
    LOCKSTEP(0, "timing", "check", "long.csv", "--schema", "s.json", "--out", ".");
    assert_string_equal(last_run.out, "TIMING_EVENTS=1001\nT=1000000.000000010\n");
    const json_t *plot = json_array_get(json_object_get(last_result, "exhibits"), 0);
    const json_t *means = json_object_get(json_object_get(plot, "lines"), "t");
    assert_int_equal(json_array_size(means), 251);
    assert_true(json_number_value(json_array_get(means, 0)) == 250000);
    assert_true(json_number_value(json_array_get(means, 250)) == 1e-11);
}

static void a_schema_that_would_check_less_than_asked_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"with_strict\": {}}", "would check nothing"},
        {"{\"id\": \"step\"}", "with_strict: missing, so --strict would check nothing"},
        {"{\"id\": \"step\", \"nonnegative\": []}", "nonnegative: unknown key"},
        {"{\"schema_version\": 2}", "unknown version"},
        {"{\"ordered\": [\"begin\"]}", "ordered: expected an array of 2"},
        {"{\"sums\": [{\"total\": \"end\"}]}", "sums[0].parts: missing"},
        {"{\"values\": {\"solver\": \"$particle\"}}", "belongs in with_particle"},
        {"{\"totals\": {\"A B\": \"end\"}, \"with_strict\": {}}", "a label is letters"},
    };
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        write_text("s.json", cases[i][0]);
        LOCKSTEP(2, "timing", "check", FIXTURE("timing/steps.csv"), "--schema=s.json", "--strict");
        assert_holds(last_run.err, cases[i][1]);
    }
}

static void a_schema_is_not_met_by_a_look_alike_or_an_empty_value(void **state)
{
    (void)state;
    write_text("t.csv", "step,t\n0,5\n");
    write_text("t.manifest.json", "{\"commit\": \"\", \"gpu\": null}");
    write_text(
        "s.json",
        "{\"ordered\": [\"t\", \"T\"], \"manifest\": {\"commit\": \"$any\", \"gpu\": \"$any\"}}");
    LOCKSTEP(1, "timing", "check", "t.csv", "--schema=s.json");
    assert_holds(last_run.err, "the header has no column T");
    assert_holds(last_run.err, "key commit: expected a value, found none");
    assert_holds(last_run.err, "key gpu: expected a value, found none");
}

static void each_regression_verdict_has_its_exit_code(void **state)
{
    (void)state;
    const char *base = FIXTURE("benchmarks/google.base.json");
    const char *slower = FIXTURE("benchmarks/google.slower.json");
    LOCKSTEP(1, "timing", "compare", base, slower);
    assert_holds(last_run.err, "warning: the hardware differs");
    LOCKSTEP(0, "timing", "compare", base, slower, "--threshold", "25");
    LOCKSTEP(0, "timing", "compare", base, FIXTURE("benchmarks/google.noisy.json"), "--metric",
             "cpu_time");
    LOCKSTEP(3, "timing", "compare", base, FIXTURE("benchmarks/google.noisy.json"), "--out", ".");
    assert_check("BM_flux", "skip", "too noisy");
    LOCKSTEP(2, "timing", "compare", base, FIXTURE("profiles/later.txt"));
}

static void csv_rows_group_by_scenario_however_they_were_saved(void **state)
{
    (void)state;
    write_text("a.csv", "scenario,runtime_s\nmg v,1.00\ncg,2\nmg v,1.01\nmg v,0.99\n");
    write_text("b.csv", "Scenario;Runtime s\r\nmg\u00a0v;1,2\r\n mg v ;1.21e0\r\nmg v;1,19\r\n"
                        "cg;2\r\nTotal;5,6\r\n");
    LOCKSTEP(1, "timing", "compare", "a.csv", "b.csv", "--out", ".");
    assert_check("mg v", "fail", "ratio 1.200");
    assert_check("cg", "pass", "only the threshold was applied");
    assert_int_equal(json_array_size(json_object_get(last_result, "checks")), 2);
    write_text("b.csv", "scenario,runtime_s\n,1\n");
    LOCKSTEP(2, "timing", "compare", "a.csv", "b.csv");
    assert_holds(last_run.err, "line 2, column scenario: the name is empty");
}

static void a_timer_that_gives_zeros_is_no_pass(void **state)
{
    (void)state;
    write_text("a.csv", "runtime_s\n1\n1\n");
    write_text("zeros.csv", "runtime_s\n0\n0\n");
    LOCKSTEP(1, "timing", "compare", "a.csv", "zeros.csv");
    assert_holds(last_run.out, "vanished from zeros.csv: its time is 0");
    LOCKSTEP(1, "timing", "compare", "zeros.csv", "a.csv");
    LOCKSTEP(3, "timing", "compare", "zeros.csv", "zeros.csv");
}

static void aggregates_stand_in_for_repetitions_that_were_not_kept(void **state)
{
    (void)state;
    write_text("a.json", "{\"benchmarks\": [{\"name\": \"f/repeats:9_mean\", \"real_time\": 100},"
                         "{\"name\": \"f/repeats:9_stddev\", \"real_time\": 1},"
                         "{\"name\": \"g\", \"real_time\": 5}]}");
    LOCKSTEP(0, "timing", "compare", "a.json", "a.json", "--out", ".");
    assert_check("f/repeats:9", "pass", "9 and 9 samples");
    write_text("b.json", "{\"benchmarks\": [{\"name\": \"g\", \"error_occurred\": true,"
                         "\"error_message\": \"no device\", \"real_time\": 0}]}");
    LOCKSTEP(1, "timing", "compare", "a.json", "b.json", "--out", ".");
    assert_check("g", "fail", "it failed: no device");
    LOCKSTEP(3, "timing", "compare", "b.json", "a.json");
}

static void every_file_of_a_bench_holds_the_same_times(void **state)
{
    (void)state;
    static const char *const files[] = {"b/timing.json", "b/result.json", "b/timeline.csv"};
    LOCKSTEP(0, "bench", "lbm", "--device=mock", "--size=32", "--repeats=1", "--precision=fp32",
             "--out=b");
    for (size_t i = 0; i < LK_COUNT(files); i++) {
        LOCKSTEP(0, "timing", "compare", "b", files[i], "--threshold=0.001", "--out=.");
        assert_check("periodic-fp32", "pass", "same: ratio 1.000");
        assert_true(metric("same") == 3);
        assert_holds(last_run.err, "measured on the mock");
    }
}

static void profile_diff_keeps_warnings_off_standard_output(void **state)
{
    (void)state;
    const char *base = FIXTURE("profiles/base.txt"), *later = FIXTURE("profiles/later.txt");
    LOCKSTEP(0, "profile", "diff", base, later, "4", "1");
    assert_string_equal(last_run.out, "per advance: 14.3 ms in kernels, 9 launches\n"
                                      "     12.00 ms        6  flux<double, 2>\n");
    assert_holds(last_run.err, "warning: only in BASE");
    LOCKSTEP(2, "profile", "diff", base, later, "-4");
    LOCKSTEP(2, "profile", "diff", base, later, "4", "all");
    LOCKSTEP(2, "profile", "diff", base, FIXTURE("timing/good.csv"), "4");
    assert_string_equal(last_run.out, "");
}

static void tables_of_several_ranks_are_merged_only_on_request(void **state)
{
    (void)state;
    RUN(0, "cat", FIXTURE("profiles/base.txt"), FIXTURE("profiles/later.txt"));
    write_text("ranks.log", last_run.out);
    LOCKSTEP(2, "profile", "show", "ranks.log");
    assert_holds(last_run.err, "has 2 kernel tables");
    LOCKSTEP(0, "profile", "show", "ranks.log", "--merge", "--out", ".");
    assert_true(metric("launches") == 55 && metric("kernels") == 5);
}

static void nsight_tables_are_found_among_other_output(void **state)
{
    (void)state;
    write_text("stats.txt", "Generating SQLite file \"r.sqlite\nProcessing [r.sqlite]...\n"
                            "Time (%),Total Time (ns),Num Calls,Name\n100.0,9000,4,cudaMalloc\n\n"
                            "Time(%),Total Time (us),Instances,Average,Name\n"
                            "97.0,\"1,940.5\",\"1,000\",1.9,flux\n3.0,59.5,1,59.5,dot\n\n"
                            "Time (%),Total Time (ns),Count,Operation\n100.0,7,1,memset\n");
    LOCKSTEP(0, "profile", "show", "stats.txt", "--out", ".");
    assert_holds(last_run.out, "2.0000 ms in 2 kernels, 1001 launches");
    write_text("cut.csv", "Time (%),Total Time (ns),Instances,Name\n97.0,1940,1,fl");
    LOCKSTEP(2, "profile", "show", "cut.csv");
    assert_holds(last_run.err, "is truncated");
    write_text("cut.csv", "Time (%),Total Time (ns),Instances,Name\n100.0,1940,1,flux\n0.0,1,1,d");
    LOCKSTEP(0, "profile", "show", "cut.csv");
    assert_holds(last_run.err, "ends in the middle of a line");
    write_text("log.csv",
               "{\"step\": 1}\nTime (%),Total Time (ns),Instances,Name\n100.0,5,1,dot\n");
    LOCKSTEP(0, "profile", "show", "log.csv");
    LOCKSTEP(2, "profile", "show", installed("bin/lockstep"));
    assert_holds(last_run.err, "nsys stats and ncu --import export");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pass_prints_three_lines_and_a_failure_none),
        cmocka_unit_test(no_events_pass_with_a_warning),
        cmocka_unit_test(a_gzipped_csv_finds_its_manifest),
        cmocka_unit_test(a_long_file_is_summed_without_loss_and_plotted_in_few_points),
        cmocka_unit_test(a_schema_that_would_check_less_than_asked_is_refused),
        cmocka_unit_test(a_schema_is_not_met_by_a_look_alike_or_an_empty_value),
        cmocka_unit_test(each_regression_verdict_has_its_exit_code),
        cmocka_unit_test(csv_rows_group_by_scenario_however_they_were_saved),
        cmocka_unit_test(a_timer_that_gives_zeros_is_no_pass),
        cmocka_unit_test(aggregates_stand_in_for_repetitions_that_were_not_kept),
        cmocka_unit_test(every_file_of_a_bench_holds_the_same_times),
        cmocka_unit_test(profile_diff_keeps_warnings_off_standard_output),
        cmocka_unit_test(tables_of_several_ranks_are_merged_only_on_request),
        cmocka_unit_test(nsight_tables_are_found_among_other_output),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
