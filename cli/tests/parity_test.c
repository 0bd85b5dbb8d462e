#include "command_run.h"

static const char *example(void)
{
    return installed("share/lockstep/fixtures/cases/refined-cylinder.json");
}

static void a_case_passes_in_each_precision_and_schedule(void **state)
{
    (void)state;
    LOCKSTEP(0, "parity", example(), "--device", "mock", "--steps", "3", "--out", ".");
    assert_holds(last_run.out, "mock");
    assert_check("parity", "pass", "3 steps");
    const double raw_values = metric("values");
    LOCKSTEP(0, "parity", example(), "--device", "mock", "--steps", "3", "--precision", "fp64",
             "--schedule", "fused", "--stride", "1", "--out", ".");
    /* The fused schedule shows no ghosts. */
    assert_true(metric("values") > 0 && metric("values") < raw_values);
}

static void a_diverging_case_fails_and_says_where(void **state)
{
    (void)state;
    write_text("wild.json",
               "{\"grid\": [8, 8], \"tau\": 0.5001, \"collision\": \"bgk\", \"tiles\": [[4, 4]],"
               " \"initial\": {\"velocity\": [0.5, 0.2], \"noise\": 1}}");
    LOCKSTEP(1, "parity", "wild.json", "--device", "mock", "--steps", "500", "--out", ".");
    assert_check("parity", "fail", "step ");
    assert_check("parity", "fail", "level");
}

static void a_bad_case_is_refused_with_its_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{\"grid\": [8, 8], \"tau\": 0.6}", "\"tiles\": [[8, 8]]"},
        {"{\"grid\": [8, 8], \"tau\": 0.6, \"tiles\": [[8, 8]], \"tua\": 1}", "tua"},
        {"{\"grid\": [8, 8], \"tau\": 0.5, \"tiles\": [[8, 8]]}", "tau"},
        {"{\"grid\": [8, 8], \"tau\": 0.6, \"tiles\": [[8, 8]], \"bodies\": [{\"x\": 1, \"y\": 4, "
         "\"radius\": 2}]}",
         "bodies[0]"},
        {"{\"grid\": [8, 8],\n \"tau\": }", "bad.json: line 2"},
        {"", "bad.json"}};
    for (size_t i = 0; i < LK_COUNT(cases); i++) {
        write_text("bad.json", cases[i][0]);
        LOCKSTEP(2, "parity", "bad.json", "--device", "mock");
        assert_holds(last_run.err, cases[i][1]);
    }
    LOCKSTEP(2, "parity", "absent.json");
    LOCKSTEP(2, "parity", example(), "--steps", "0");
    LOCKSTEP(2, "parity", example(), "--device", "cpu");
}

static void a_case_too_big_for_the_host_is_refused(void **state)
{
    (void)state;
    /* It needs 860 GB. */
    write_text("big.json", "{\"grid\": [40000, 50000], \"tau\": 0.6, \"schedule\": \"fused\"}");
    LOCKSTEP(3, "parity", "big.json", "--device", "mock", "--precision", "fp64");
    assert_holds(last_run.err, "GiB of host memory");
}

static void a_case_saved_by_windows_is_the_same(void **state)
{
    (void)state;
    char plain[256];
    write_text("a.json", "{\"grid\": [6, 8], \"tau\": 0.6, \"tiles\": [[3, 4]], \"collision\": "
                         "\"bgk\", \"initial\": {\"noise\": 0.1}}");
    LOCKSTEP(0, "parity", "a.json", "--device", "mock", "--steps", "2");
    snprintf(plain, sizeof plain, "%s", strstr(last_run.out, "checksum"));
    write_text("b.json", "\xef\xbb\xbf{\"Grid\": [6, 8],\r\n\r\n\"TAU\": 0.6, \"tiles\": [[3, 4]], "
                         "\"collision\": \"BGK\", \"initial\": {\"noise\": 0.1}}\r\n");
    LOCKSTEP(0, "parity", "b.json", "--device", "mock", "--steps", "2");
    assert_holds(last_run.out, plain);
}

static void a_gpu_is_never_replaced_by_the_mock(void **state)
{
    (void)state;
    RUN(3, "env", "CUDA_VISIBLE_DEVICES=", "lockstep", "parity", example(), "--device", "gpu");
    LOCKSTEP(3, "mock", "--", "lockstep", "parity", example(), "--device", "gpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_case_passes_in_each_precision_and_schedule),
        cmocka_unit_test(a_diverging_case_fails_and_says_where),
        cmocka_unit_test(a_bad_case_is_refused_with_its_place),
        cmocka_unit_test(a_case_too_big_for_the_host_is_refused),
        cmocka_unit_test(a_case_saved_by_windows_is_the_same),
        cmocka_unit_test(a_gpu_is_never_replaced_by_the_mock)};
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
