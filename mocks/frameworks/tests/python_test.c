/* What python/ and python.c do for Python's packages, on programs/like_packages.py. */
#include "command_run.h"

#define PYTHON_CASE(which)                                                                         \
    PYTHON, installed("tests/like_packages.py"), installed("tests/libpackage_pool.so"), which
#define MOCK(exit_code, ...)                                                                       \
    LOCKSTEP(exit_code, "mock", "--out", ".", "--timeout", "60", __VA_ARGS__)

static void what_a_package_holds_at_exit_is_a_leak_only_if_strict(void **state)
{
    (void)state;
    MOCK(0, "--", PYTHON_CASE("pools"));
    MOCK(1, "--strict", "--", PYTHON_CASE("pools"));
    assert_holds(last_run.err, "leak: buffer 1");
    assert_holds(last_run.err, "leak: buffer 2");
}

static void what_the_program_allocates_itself_is_a_leak_with_its_frame(void **state)
{
    (void)state;
    MOCK(1, "--", PYTHON_CASE("own_leak"));
    assert_check("findings", "fail", "leak");
    assert_holds(read_text("result.json"), "own_leak");
    MOCK(1, "--", PYTHON_CASE("wrapped_leak"));
    assert_check("findings", "fail", "leak");
}

static void a_finding_has_the_frame_of_the_program_and_none_of_a_package(void **state)
{
    (void)state;
    MOCK(1, "--", PYTHON_CASE("overrun"));
    assert_holds(last_run.err, "in overrun at like_packages.py:");
    assert_null(strstr(last_run.err, "driver.py"));
}

static void a_kernel_is_held_to_an_array_in_a_pool(void **state)
{
    (void)state;
    MOCK(0, "--", PYTHON_CASE("within_array"));
    MOCK(1, "--", PYTHON_CASE("past_array"));
    assert_check("findings", "fail", "out-of-bounds");
}

static void what_open_mpi_keeps_is_accepted_and_not_what_another_library_does(void **state)
{
    (void)state;
    MOCK(0, "--", PYTHON_CASE("open_mpi"));
    assert_check("findings", "pass", "none but 2");
    MOCK(1, "--allow", "leak", "--", PYTHON_CASE("own_library"));
    assert_check("findings", "fail", "ignored-error");
    MOCK(1, "--", PYTHON_CASE("own_library"));
    assert_check("findings", "fail", "leak");
}

static void threads_do_not_wait_for_each_others_locks(void **state)
{
    (void)state;
    MOCK(0, "--", PYTHON_CASE("threads"));
}

static void compilers_are_made_to_keep_ptx_and_lines(void **state)
{
    (void)state;
    MOCK(0, "--", PYTHON_CASE("compilers"));
}

static void the_sitecustomize_of_the_user_still_runs(void **state)
{
    (void)state;
    write_text("sitecustomize.py", "print('customized')\n");
    RUN(0, "env", "PYTHONPATH=.", "lockstep", "mock", "--", PYTHON_CASE("pools"));
    assert_string_equal(last_run.out, "customized\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_package_holds_at_exit_is_a_leak_only_if_strict),
        cmocka_unit_test(what_the_program_allocates_itself_is_a_leak_with_its_frame),
        cmocka_unit_test(a_finding_has_the_frame_of_the_program_and_none_of_a_package),
        cmocka_unit_test(a_kernel_is_held_to_an_array_in_a_pool),
        cmocka_unit_test(what_open_mpi_keeps_is_accepted_and_not_what_another_library_does),
        cmocka_unit_test(threads_do_not_wait_for_each_others_locks),
        cmocka_unit_test(compilers_are_made_to_keep_ptx_and_lines),
        cmocka_unit_test(the_sitecustomize_of_the_user_still_runs),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
