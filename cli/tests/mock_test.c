/* `lockstep mock`: its verdicts, its options and its traces. */
#include "command_run.h"

#define PLANTED "--out", ".", "--", installed("libexec/lockstep/planted")
#define CLIENT installed("tests/client_c")

static const char *first_finding(const char *key)
{
    return lk_json_text(json_array_get(json_object_get(last_result, "findings"), 0), key);
}

static void output_passes_through_and_the_verdict_goes_to_standard_error(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--out", ".", "--", CLIENT);
    assert_string_equal(last_run.out, "the answer is 42\n");
    assert_holds(last_run.err, "pass  findings");
    assert_true(json_is_array(json_object_get(last_result, "findings")));
    assert_true(metric("launches") == 1 && metric("peak_device_bytes") == 4);
    LOCKSTEP(0, "mock", "--quiet", CLIENT);
    assert_string_equal(last_run.err, "");
}

static void a_finding_fails_a_program_that_exits_with_zero(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", PLANTED, "missing_event_wait", "bug");
    assert_check("program", "pass", "exited with 0");
    assert_string_equal(first_finding("kind"), "stream-race");
    assert_holds(last_run.err, "stream-race");
    assert_holds(read_text("junit.xml"), "stream-race");
}

static void host_code_is_named_by_function_and_line(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", PLANTED, "leaked_buffer", "bug");
    assert_check("findings", "fail", "\n    in leaked_buffer");
    assert_holds(first_finding("host_code"), "ownership.cu:");
}

static void a_program_that_fails_crashes_or_hangs_fails(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", "--out", ".", "sh", "-c", "\"$0\"; exit 7", CLIENT);
    assert_check("program", "fail", "exited with 7");
    LOCKSTEP(1, "mock", "--out", ".", "sh", "-c", "\"$0\"; kill -9 $$", CLIENT);
    assert_string_equal(first_finding("kind"), "crash");
    LOCKSTEP(1, "mock", "--fail", "alloc:1+", "--timeout", "2", PLANTED,
             "endless_retry_of_allocation", "bug");
    assert_string_equal(first_finding("kind"), "hang");
}

static void children_are_followed_even_if_their_exit_code_is_lost(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", "--out", ".", "sh", "-c",
             "\"$0\" symbols correct; \"$0\" leaked_stream bug; true",
             installed("libexec/lockstep/planted"));
    assert_true(metric("processes") == 2);
    assert_string_equal(first_finding("kind"), "handle-leak");
}

static void an_abrupt_end_hides_no_leak_and_no_error(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", "--out", ".", CLIENT, "_exit");
    assert_string_equal(first_finding("kind"), "leak");
    LOCKSTEP(1, "mock", "--out", ".", CLIENT, "refused");
    assert_string_equal(first_finding("kind"), "ignored-error");
    write_text("known", "ignored-error cudaLaunchKernel returned\n");
    LOCKSTEP(0, "mock", "--suppressions", "known", CLIENT, "refused");
    assert_holds(last_run.err, "1 allowed");
    assert_holds(last_run.err, "note  1 of the calls failed; first, cudaLaunchKernel returned");
}

static void a_missing_device_gets_the_remedy(void **state)
{
    (void)state;
    LOCKSTEP(1, "mock", CLIENT, "second");
    assert_holds(last_run.err, "give --devices N");
    LOCKSTEP(0, "mock", "--devices", "2", CLIENT, "second");
}

/* The last `cat` ends only once the child, which holds the pipe, is gone. */
static void a_child_that_outlives_the_program_is_killed_and_not_passed(void **state)
{
    (void)state;
    const char *script =
        "mkfifo up; (\"$0\" mock sh -c '\"$0\" linger >up & read line <up' \"$1\"; echo exit $?) "
        "2>&1 | cat";
    RUN(0, "sh", "-c", script, installed("bin/lockstep"), CLIENT);
    assert_holds(last_run.out, "have it wait for them\nexit 3");
}

static void a_child_that_starts_late_is_judged_or_not_passed(void **state)
{
    (void)state;
    const char *late = "\"$0\" symbols correct; (sleep $1; \"$0\" leaked_stream bug) &";
    LOCKSTEP(1, "mock", "--out", ".", "sh", "-c", late, installed("libexec/lockstep/planted"),
             "0.1");
    assert_string_equal(first_finding("kind"), "handle-leak");
    LOCKSTEP(3, "faults", "sh", "-c", late, installed("libexec/lockstep/planted"), "60");
    assert_holds(last_run.err, "left 1 of its children running");
}

static void a_child_from_before_the_program_is_not_the_programs(void **state)
{
    (void)state;
    RUN(0, "sh", "-c", "sleep 60 & exec \"$0\" mock \"$1\"", installed("bin/lockstep"), CLIENT);
}

/* The program sends the signal, and `rmdir` succeeds only on an empty folder. */
static void an_interrupt_leaves_no_folder_behind(void **state)
{
    (void)state;
    const char *script = "mkdir tmp; TMPDIR=tmp env --default-signal \"$0\" $1 -- "
                         "sh -c '\"$0\"; kill -$1 $PPID; sleep 60' \"$3\" $2; "
                         "echo exit $?; rmdir tmp";
    RUN(0, "sh", "-c", script, installed("bin/lockstep"), "mock", "INT", CLIENT);
    assert_holds(last_run.out, "exit 130");
    RUN(0, "sh", "-c", script, installed("bin/lockstep"), "faults", "TERM", CLIENT);
    assert_holds(last_run.out, "exit 143");
}

static void what_was_not_checked_does_not_pass(void **state)
{
    (void)state;
    LOCKSTEP(3, "mock", "--out", ".", "true");
    assert_holds(last_run.err, "never reached the mock");
    assert_string_equal(lk_json_text(last_result, "verdict"), "error");
    LOCKSTEP(3, "mock", CLIENT, "sparse");
    assert_holds(last_run.err, "cudaArrayGetSparseProperties is not supported");
    LOCKSTEP(3, "mock", "--fail", "cudaMalloc:2", CLIENT);
    assert_holds(last_run.err, "failed nothing");
}

static void bad_arguments_are_refused_before_the_program_runs(void **state)
{
    (void)state;
    static const char *const refusals[][3] = {
        {"--fail", "cudaMalloc", "cudaMalloc"},        {"--fail", "alloc:0", "alloc:0"},
        {"--allow", "leaks", "handle-leak"},           {"--suppressions", "absent", "absent"},
        {"--expect", "absent", "--update records it"}, {"--expect", "notes", "notes"},
        {"--trace", "absent/trace", "absent/trace"},   {"--update", "--quiet", "needs --expect"},
    };
    write_text("notes", "no trace\n");
    for (size_t i = 0; i < LK_COUNT(refusals); i++) {
        LOCKSTEP(2, "mock", refusals[i][0], refusals[i][1], "--", CLIENT);
        assert_holds(last_run.err, refusals[i][2]);
        assert_string_equal(last_run.out, "");
    }
    LOCKSTEP(2, "mock", "--", "./absent");
    assert_holds(last_run.err, "./absent");
}

static void only_the_named_findings_are_accepted(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--allow", "leak,handle-leak", PLANTED, "leaked_stream", "bug");
    assert_check("findings", "pass", "1 allowed");
    LOCKSTEP(1, "mock", "--allow", "leak", PLANTED, "leaked_stream", "bug");
    write_text("known", "\xEF\xBB\xBF# known\r\n\r\nglobal-race smooth\r\n");
    LOCKSTEP(1, "mock", "--suppressions", "known", PLANTED, "sum_without_atomics", "bug");
    write_text("known", "\xEF\xBB\xBF# known\r\n\r\nglobal-race count_*ks\r\n");
    LOCKSTEP(0, "mock", "--suppressions", "known", PLANTED, "sum_without_atomics", "bug");
}

static void no_exec_says_what_it_did_not_check(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--no-exec", PLANTED, "memset_is_too_short", "bug");
    assert_check("kernels", "skip", "uninitialized");
    LOCKSTEP(1, "mock", "--no-exec", PLANTED, "unchecked_oversized_launch", "bug");
}

static void a_golden_trace_changes_only_on_a_passing_update(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--expect", "golden", "--update", PLANTED, "missed_swap", "correct");
    assert_check("trace", "pass", "recorded golden");
    LOCKSTEP(1, "mock", "--expect", "golden", PLANTED, "missed_swap", "bug");
    assert_string_equal(first_finding("kind"), "contract");
    assert_holds(last_run.err, "\n+");
    LOCKSTEP(1, "mock", "--expect", "golden", "--update", PLANTED, "leaked_buffer", "bug");
    LOCKSTEP(2, "mock", "--expect", "golden", "--trace", "./golden", PLANTED, "symbols", "correct");
    LOCKSTEP(0, "mock", "--expect", "golden", PLANTED, "missed_swap", "correct");
    LOCKSTEP(0, "mock", "--expect", "golden", "--update", PLANTED, "missed_swap", "bug");
    assert_check("trace", "pass", "the first change");
    LOCKSTEP(0, "mock", "--expect", "golden", PLANTED, "missed_swap", "bug");

    write_text("notes", "no trace\n");
    LOCKSTEP(2, "mock", "--expect", "notes", "--update", PLANTED, "missed_swap", "correct");
    assert_string_equal(read_text("notes"), "no trace\n");
}

static void a_trace_may_be_gzipped_and_survives_a_crash(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--trace", "run.gz", CLIENT);
    assert_memory_equal(read_text("run.gz"), "\x1f\x8b", 2);
    LOCKSTEP(0, "mock", "--expect", "run.gz", CLIENT);
    LOCKSTEP(1, "mock", "--trace", "crash", "--fail", "alloc:1", PLANTED,
             "abort_when_allocation_fails", "bug");
    assert_holds(read_text("crash"), "cudaMalloc");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_passes_through_and_the_verdict_goes_to_standard_error),
        cmocka_unit_test(a_finding_fails_a_program_that_exits_with_zero),
        cmocka_unit_test(host_code_is_named_by_function_and_line),
        cmocka_unit_test(a_program_that_fails_crashes_or_hangs_fails),
        cmocka_unit_test(children_are_followed_even_if_their_exit_code_is_lost),
        cmocka_unit_test(an_abrupt_end_hides_no_leak_and_no_error),
        cmocka_unit_test(a_missing_device_gets_the_remedy),
        cmocka_unit_test(a_child_that_outlives_the_program_is_killed_and_not_passed),
        cmocka_unit_test(a_child_that_starts_late_is_judged_or_not_passed),
        cmocka_unit_test(a_child_from_before_the_program_is_not_the_programs),
        cmocka_unit_test(an_interrupt_leaves_no_folder_behind),
        cmocka_unit_test(what_was_not_checked_does_not_pass),
        cmocka_unit_test(bad_arguments_are_refused_before_the_program_runs),
        cmocka_unit_test(only_the_named_findings_are_accepted),
        cmocka_unit_test(no_exec_says_what_it_did_not_check),
        cmocka_unit_test(a_golden_trace_changes_only_on_a_passing_update),
        cmocka_unit_test(a_trace_may_be_gzipped_and_survives_a_crash),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
