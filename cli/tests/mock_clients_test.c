/* `lockstep mock` on programs that are built in different ways; see fixtures/clients/. */
#include "command_run.h"

static void thrust_and_cub_give_right_results_and_no_finding(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", "--strict", installed("tests/client_thrust"));
    assert_string_equal(last_run.out,
                        "scan agrees\nselection agrees\nsort agrees\nmaximum agrees\n");
}

static void relocatable_device_code_runs(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", installed("tests/client_relocatable"));
}

static void a_static_runtime_runs_unless_it_is_stripped(void **state)
{
    (void)state;
    LOCKSTEP(0, "mock", installed("tests/client_static"));
    RUN(0, "strip", "-o", "stripped", installed("tests/client_static"));
    LOCKSTEP(3, "mock", "sh", "-c", "./stripped; true");
    assert_holds(last_run.err, "./stripped holds");
    assert_holds(last_run.err, "NVCC_APPEND_FLAGS='-cudart shared'");
}

static void a_kernel_without_ptx_is_refused_with_the_remedy(void **state)
{
    (void)state;
    LOCKSTEP(3, "mock", installed("tests/client_without_ptx"));
    assert_holds(last_run.err, "no PTX");
}

static void an_older_runtime_is_refused_with_the_remedy(void **state)
{
    (void)state;
    RUN(0, "sh", "-c",
        "LC_ALL=C sed s/libcudart.so.13/libcudart.so.11/g \"$0\" >old && chmod +x old",
        installed("tests/client_c"));
    LOCKSTEP(3, "mock", "./old");
    assert_holds(last_run.err, "libcudart.so.11");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thrust_and_cub_give_right_results_and_no_finding),
        cmocka_unit_test(relocatable_device_code_runs),
        cmocka_unit_test(a_static_runtime_runs_unless_it_is_stripped),
        cmocka_unit_test(a_kernel_without_ptx_is_refused_with_the_remedy),
        cmocka_unit_test(an_older_runtime_is_refused_with_the_remedy),
    };
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
