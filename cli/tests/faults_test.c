/* `lockstep faults`: which points it takes, how it judges them, and how they are repeated. */
#include "command_run.h"

#define PLANTED "--out", ".", "--", installed("libexec/lockstep/planted")

/* Runs the command that the latest sweep printed for that point, as a user would paste it. */
static void assert_repeats(const char *point, const char *words)
{
    char command[8192];
    snprintf(command, sizeof command, "%s",
             lk_json_text(assert_check(point, "fail", words), "repeat"));
    assert_holds(last_run.out, command);
    RUN(1, "sh", "-c", command);
    assert_holds(last_run.err, words);
}

static void a_bad_point_prints_the_command_that_repeats_it(void **state)
{
    (void)state;
    RUN(0, "ln", "-s", installed("libexec/lockstep/planted"), "it's a $name");
    LOCKSTEP(1, "faults", "--out", ".", "./it's a $name", "leak_when_second_allocation_fails",
             "bug");
    assert_check("cudaMalloc:1", "pass", "clean exit");
    assert_holds(last_run.err, "4/4 runs, 2 bad");
    assert_repeats("cudaMalloc:2", "leak");

    LOCKSTEP(1, "faults", PLANTED, "unchecked_upload", "bug");
    assert_check("cudaMemcpy:2+", "pass", "clean exit");
    assert_repeats("cudaMemcpy:2", "ignored-error");
}

static void a_process_that_gives_up_hides_no_point_of_the_next(void **state)
{
    (void)state;
    LOCKSTEP(1, "faults", "--only", "alloc", "--out", ".", "sh", "-c",
             "\"$0\" $1 correct && \"$0\" $1 bug", installed("libexec/lockstep/planted"),
             "leak_when_second_allocation_fails");
    assert_check("cudaMalloc:2@1", "pass", "clean exit");
    assert_repeats("cudaMalloc:2+@2", "leak");
    LOCKSTEP(2, "mock", "--fail", "cudaMalloc:2@0", "true");
    assert_holds(last_run.err, "@PROCESS");
}

static void a_hang_ends_at_the_time_limit(void **state)
{
    (void)state;
    LOCKSTEP(1, "faults", "--timeout", "2", PLANTED, "endless_retry_of_allocation", "bug");
    assert_check("cudaMalloc:1", "pass", "recovered");
    assert_holds(lk_json_text(assert_check("cudaMalloc:1+", "fail", "hang"), "repeat"),
                 "--timeout 2");
    LOCKSTEP(0, "faults", PLANTED, "endless_retry_of_allocation", "correct");
}

static void a_program_that_fails_by_itself_is_not_swept(void **state)
{
    (void)state;
    LOCKSTEP(1, "faults", PLANTED, "leaked_buffer", "bug");
    assert_check("clean run", "fail", "leak");
    assert_int_equal(json_array_size(json_object_get(last_result, "checks")), 1);
}

static void only_chooses_classes_and_functions(void **state)
{
    (void)state;
    LOCKSTEP(0, "faults", "--only", "alloc", PLANTED, "leaked_stream", "correct");
    assert_true(metric("points") == 1);
    LOCKSTEP(0, "faults", "--only", "launch,cudaStreamCreateWithFlags", "-j", "1", PLANTED,
             "leaked_stream", "correct");
    assert_true(metric("points") == 2);
    LOCKSTEP(2, "faults", "--only", "allocs", PLANTED, "leaked_stream", "correct");
    assert_holds(last_run.err, "--only allocs");
    LOCKSTEP(3, "faults", "--only", "launch", PLANTED, "freed_twice", "correct");
    assert_holds(last_run.err, "no launch call");
}

static void releases_are_failed_only_when_asked(void **state)
{
    (void)state;
    LOCKSTEP(0, "faults", PLANTED, "freed_twice", "correct");
    assert_true(metric("points") == 2);
    LOCKSTEP(0, "faults", "--releases", PLANTED, "freed_twice", "correct");
    assert_true(metric("points") == 4);
}

static void loops_are_folded_and_the_result_says_so(void **state)
{
    (void)state;
    LOCKSTEP(0, "faults", "--only", "launch", "--fold", "1", PLANTED, "missed_swap", "correct");
    assert_check("folded", "skip", "2 later calls");
    assert_true(metric("points") == 2);
    LOCKSTEP(0, "faults", "--only", "launch", "--fold", "0", PLANTED, "missed_swap", "correct");
    assert_true(metric("points") == 4);
}

static void no_exec_sweeps_a_program_whose_own_check_then_fails(void **state)
{
    (void)state;
    LOCKSTEP(0, "faults", "--no-exec", "--only", "alloc", PLANTED, "leaked_buffer", "correct");
    assert_check("kernels", "skip", "--no-exec");
    assert_check("ignored errors", "skip", "never exits with 0");
}

static void a_sweep_that_checked_nothing_does_not_pass(void **state)
{
    (void)state;
    LOCKSTEP(3, "faults", "true");
    assert_holds(last_run.err, "never reached the mock");
    LOCKSTEP(
        3, "faults", "--only", "copy", "sh", "-c",
        "if mkdir once; then \"$0\" leaked_buffer correct; else \"$0\" freed_twice correct; fi",
        installed("libexec/lockstep/planted"));
    assert_holds(last_run.err, "the same calls in each run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_point_prints_the_command_that_repeats_it),
        cmocka_unit_test(a_process_that_gives_up_hides_no_point_of_the_next),
        cmocka_unit_test(a_hang_ends_at_the_time_limit),
        cmocka_unit_test(a_program_that_fails_by_itself_is_not_swept),
        cmocka_unit_test(only_chooses_classes_and_functions),
        cmocka_unit_test(releases_are_failed_only_when_asked),
        cmocka_unit_test(loops_are_folded_and_the_result_says_so),
        cmocka_unit_test(no_exec_sweeps_a_program_whose_own_check_then_fails),
        cmocka_unit_test(a_sweep_that_checked_nothing_does_not_pass),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
