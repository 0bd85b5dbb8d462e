/* `lockstep bench euler` under a real MPI launcher, which CTest names in $LOCKSTEP_MPIEXEC. */
#include "command_run.h"

#include <stdlib.h>

enum { SKIPPED = 77 };

#define BENCH                                                                                      \
    "lockstep", "bench", "euler", "--json", "result.json", "--patch-size", "3", "--samples", "2"
#define PLANTED BENCH, "--kernels", installed("tests/euler_planted.so"), "--variants"
/* A job that hangs is a failure too. */
#define MPIRUN(exit_code, ...) RUN(exit_code, "timeout", "120", launcher, "-n", __VA_ARGS__)

static const char *launcher;

static void two_ranks_split_the_patches_and_rank_0_alone_reports(void **state)
{
    (void)state;
    MPIRUN(0, "2", BENCH, "--device", "mock", "--variants", "patchwise-aos", "--patches", "7,1",
           "--out", "two");
    assert_holds(last_run.out, "7 patches: 3 a rank, 4 on the last");
    assert_holds(last_run.out, "1 patches: 0 a rank, 1 on the last");
    assert_holds(last_run.out, "rank 1: device 0 (");
    assert_null(strstr(strstr(last_run.out, "Euler:") + 1, "Euler:"));
    assert_check("verified/device-patchwise-aos-copy/1", "pass", "bit for bit");
    assert_holds(read_text("two/timing.json"), "\"ranks\": 2");
}

static void three_ranks_take_devices_by_local_rank(void **state)
{
    (void)state;
    MPIRUN(0, "3", "env", "LOCKSTEP_MOCK_OPTIONS=devices=2", BENCH, "--device", "mock",
           "--variants", "resident-soa", "--patches", "2,8");
    assert_holds(last_run.out, "rank 0: device 0 (");
    assert_holds(last_run.out, "rank 1: device 1 (");
    assert_holds(last_run.out, "rank 2: device 0 (");
    assert_holds(last_run.out, "8 patches: 2 a rank, 4 on the last");
    assert_check("verified/device-batched-soa-resident/2", "pass", "bit for bit");
}

/* Patch 4 has the defects: it is on the last rank of a batch of 5, and the middle one of 9. */
static void any_ranks_mismatch_fails_the_job_and_the_slowest_sets_the_time(void **state)
{
    (void)state;
    MPIRUN(1, "3", PLANTED, "two_values,sleeps", "--patches", "5,9");
    assert_check("verified/two_values/5", "fail", "rank 2: 2 of 408 values");
    assert_check("verified/two_values/9", "fail", "rank 1: 2 of 408 values");
    assert_check("verified/two_values/9", "fail", "at patch 4, volume (1, 0, 0), energy");
    assert_true(metric("sleeps/9.compute_min_seconds") >= 0.02);
    assert_true(metric("sleeps/5.launch_min_seconds") >= 0.02);
}

static void a_rank_that_breaks_down_ends_the_job(void **state)
{
    (void)state;
    MPIRUN(3, "2", PLANTED, "sound,breaks_down", "--patches", "6");
    assert_holds(last_run.err, "rank 1: variant breaks_down/6, repeat 0: the planted breakdown");
    assert_string_equal(lk_json_text(last_result, "verdict"), "error");
}

static void ranks_that_disagree_are_refused(void **state)
{
    (void)state;
    MPIRUN(2, "1", BENCH, "--variants", "serial", ":", "-n", "1", BENCH, "--variants", "serial",
           "--seed", "2");
    assert_holds(last_run.err, "ranks 0 and 1 differ in their settings");
}

int main(void)
{
    launcher = getenv("LOCKSTEP_MPIEXEC");
    if (!launcher) {
        puts("skipped: Lockstep was built without MPI, or this was not started by CTest");
        return SKIPPED;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_ranks_split_the_patches_and_rank_0_alone_reports),
        cmocka_unit_test(three_ranks_take_devices_by_local_rank),
        cmocka_unit_test(any_ranks_mismatch_fails_the_job_and_the_slowest_sets_the_time),
        cmocka_unit_test(a_rank_that_breaks_down_ends_the_job),
        cmocka_unit_test(ranks_that_disagree_are_refused)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
