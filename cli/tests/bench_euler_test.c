/* `lockstep bench euler` in one process. euler_ranks_test.c has it under mpirun. */
#include "command_run.h"

#include <stdlib.h>

#define BENCH(exit_code, ...)                                                                      \
    LOCKSTEP(exit_code, "bench", "euler", "--json", "result.json", __VA_ARGS__)
#define PLANTED(exit_code, ...)                                                                    \
    BENCH(exit_code, "--kernels", installed("tests/euler_planted.so"), "--patch-size", "3",        \
          "--patches", "5", "--samples", "4", "--variants", __VA_ARGS__)

static size_t check_count(void)
{
    return json_array_size(json_object_get(last_result, "checks"));
}

static void every_variant_is_checked_and_timed_on_each_batch(void **state)
{
    (void)state;
    setenv("OMP_WAIT_POLICY", "passive", 1);
    BENCH(0, "--device", "mock", "--dims", "2", "--patch-size", "3", "--aux", "1", "--precision",
          "fp32", "--patches", "1, 3", "--samples", "2", "--trap-fpe", "--out", "all");
    assert_int_equal(check_count(), 2 * 42);
    assert_check("verified/device-batched-soa-managed/3", "pass", "bit for bit");
    assert_holds(last_run.out, "device times are the mock driver's");
    const double compute = metric("device-patchwise-aos-copy/3.compute_seconds");
    assert_true(compute > 0 && compute <= metric("device-patchwise-aos-copy/3.launch_seconds"));
    assert_float_equal((float)metric("device-patchwise-aos-copy/3.compute_ns_per_volume") /
                           (float)(compute * 1e9),
                       1.0F / 27, 1e-6F);
    assert_true(metric("host-inline-batched-aos-serial/1.launch_stddev_seconds") >= 0);
    LOCKSTEP(0, "timing", "check", "all/timeline.csv", "--events", "168", "--strict");
}

static void variants_are_chosen_by_their_words(void **state)
{
    (void)state;
    BENCH(0, "--list", "--variants", "Resident-SOA-batched,host-inline-volumewise-aos-serial");
    assert_string_equal(last_run.out,
                        "host-inline-volumewise-aos-serial\ndevice-batched-soa-resident\n");
    BENCH(0, "--device", "cpu", "--patches", "1", "--patch-size", "2", "--samples", "1");
    assert_int_equal(check_count(), 24);
    BENCH(0, "--plan", "--device", "gpu", "--variants", "managed", "--patches", "8,5000");
    assert_holds(last_run.out, "device-batched-aos-managed/8");
    assert_null(strstr(last_run.out, "/5000"));
}

static void a_mismatch_gives_the_count_the_largest_difference_and_its_place(void **state)
{
    (void)state;
    PLANTED(1, "sound,two_values,one_nan,last_bit,shares_the_first_dt");
    assert_check("verified/sound/5", "pass", "bit for bit");
    assert_check("verified/two_values/5", "fail",
                 "2 of 680 values differ from the oracle; the largest difference is 1e-06 at patch "
                 "4, volume (1, 0, 0), energy");
    assert_check("verified/one_nan/5", "fail", "is inf at patch 4, volume (1, 0, 0), energy");
    assert_check("verified/last_bit/5", "fail", "at patch 4, eigenvalue");
    assert_check("verified/shares_the_first_dt/5", "fail", "136 of 680");
    assert_holds(last_run.out, "FAIL  verified/two_values/5");
    assert_true(metric("sound/5.launch_seconds") > 0);
    assert_null(
        json_object_get(json_object_get(last_result, "metrics"), "last_bit/5.launch_seconds"));
}

static void an_accuracy_admits_small_differences_and_never_nan(void **state)
{
    (void)state;
    PLANTED(0, "two_values,last_bit", "--accuracy", "2e-6");
    assert_check("verified/two_values/5", "pass", "within 2e-06");
    PLANTED(1, "two_values", "--accuracy", "1e-8");
    assert_check("verified/two_values/5", "fail",
                 "1 of 680 values differ from the oracle by more than 1e-08");
    PLANTED(1, "one_nan", "--accuracy", "1e300");
}

static void every_sample_stands_alone(void **state)
{
    (void)state;
    PLANTED(1, "overwrites_input,only_three_times");
    assert_check("verified/overwrites_input/5", "fail", "680 of 680");
    /* It passes twice, so it was given the input afresh. */
    assert_check("verified/only_three_times/5", "fail", "repeat 2, after the window: 680 of 680");
}

static void traps_fail_a_kernel_whose_results_are_right(void **state)
{
    (void)state;
    PLANTED(0, "divides_by_zero");
    PLANTED(1, "divides_by_zero,sleeps", "--trap-fpe");
    assert_check("verified/divides_by_zero/5", "fail", "trap: division by zero");
    assert_check("verified/sleeps/5", "pass", "");
}

static void an_unstable_step_is_reported_with_its_patch_and_volume(void **state)
{
    (void)state;
    PLANTED(1, "sound", "--cfl", "50");
    assert_check("verified/sound/5", "fail", "patch 0, volume (");
    assert_check("verified/sound/5", "fail", "after the update; it must be positive");
}

static void the_example_kernels_pass(void **state)
{
    (void)state;
    BENCH(0, "--kernels", installed("tests/euler_example_host.so"), "--variants", "my-host",
          "--patches", "3");
    BENCH(2, "--kernels", installed("tests/euler_example_host.so"), "--variants", "my-host",
          "--dims", "2");
    assert_holds(last_run.err, "this kernel takes 3D FP64");
    LOCKSTEP(0, "mock", "--", "lockstep", "bench", "euler", "--json", "result.json", "--kernels",
             installed("tests/euler_example_device.so"), "--variants", "my-device", "--patch-size",
             "4");
    assert_check("verified/my-device/4", "pass", "bit for bit");
}

static void bad_arguments_exit_2_and_name_the_cause(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"--patches", "8,x", "not 'x'"},
        {"--patches", "0", "not '0'"},
        {"--patches", "-4", "not '-4'"},
        {"--patches", "4,", "not ''"},
        {"--patches", "4,4", "listed twice"},
        {"--samples", "0", "--samples"},
        {"--accuracy", "-1", "--accuracy"},
        {"--accuracy", "nan", "--accuracy"},
        {"--dims", "4", "--dims"},
        {"--patch-size", "5000", "the limit is"},
        {"--variants", "host-managed", "no variant matches 'host-managed'"},
        {"--variants", ",", "is empty"},
        {"--variants", "device", "cannot run device variants"},
        {"--kernels", "./absent.so", "absent.so"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        BENCH(2, "--device", "cpu", cases[i][0], cases[i][1]);
        assert_holds(last_run.err, cases[i][2]);
    }
    BENCH(2, "--device", "mock", "--variants", "managed", "--patches", "5000");
    assert_holds(last_run.err, "up to 256 MiB");
}

static void an_unusable_device_or_build_exits_3(void **state)
{
    (void)state;
    RUN(3, "env", "CUDA_VISIBLE_DEVICES=", "lockstep", "bench", "euler", "--device", "gpu");
    BENCH(3, "--device", "cpu", "--patches", "1000000000");
    assert_holds(last_run.err, "GiB of host memory");
    assert_holds(last_run.err, "1000000000 patches");
    PLANTED(3, "breaks_down");
    assert_holds(last_run.err, "the planted breakdown");
}

static void only_a_parallel_job_needs_mpi(void **state)
{
    (void)state;
    RUN(0, "ldd", installed("bin/lockstep"));
    assert_null(strstr(last_run.out, "libmpi"));
    /* This folder stands for an installation that has no MPI module. */
    RUN(0, "env", "LOCKSTEP_PREFIX=.", "lockstep", "bench", "euler", "--variants", "serial",
        "--patches", "1", "--samples", "1");
    RUN(3, "env", "LOCKSTEP_PREFIX=.", "OMPI_COMM_WORLD_SIZE=2", "lockstep", "bench", "euler");
    assert_holds(last_run.err, "built without MPI");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_variant_is_checked_and_timed_on_each_batch),
        cmocka_unit_test(variants_are_chosen_by_their_words),
        cmocka_unit_test(a_mismatch_gives_the_count_the_largest_difference_and_its_place),
        cmocka_unit_test(an_accuracy_admits_small_differences_and_never_nan),
        cmocka_unit_test(every_sample_stands_alone),
        cmocka_unit_test(traps_fail_a_kernel_whose_results_are_right),
        cmocka_unit_test(an_unstable_step_is_reported_with_its_patch_and_volume),
        cmocka_unit_test(the_example_kernels_pass),
        cmocka_unit_test(bad_arguments_exit_2_and_name_the_cause),
        cmocka_unit_test(an_unusable_device_or_build_exits_3),
        cmocka_unit_test(only_a_parallel_job_needs_mpi)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
