/* The recorder, through the commands, on the stand-in for a GPU. */
#include "command_run.h"

#include <lockstep/kernel_table.h>

#include <stdlib.h>
#include <unistd.h>

#define ON_GPU(exit_code, ...)                                                                     \
    RUN(exit_code, installed("tests/gpu/on_gpu.sh"), "lockstep", __VA_ARGS__)
#define PARITY(exit_code, ...)                                                                     \
    ON_GPU(exit_code, "parity", "--out", ".", "--threads", "1", __VA_ARGS__)
#define GPU(exit_code, ...) ON_GPU(exit_code, "gpu", "--out", ".", __VA_ARGS__)
#define SCENE(...) "--", installed("libexec/lockstep/recorded"), __VA_ARGS__

/* From now on the GPU runs other code than the PTX says. */
static void edit(const char *change)
{
    assert_int_equal(change ? setenv("STAND_IN_EDIT", change, 1) : unsetenv("STAND_IN_EDIT"), 0);
}

static int forget_edit(void **state)
{
    (void)state;
    return unsetenv("STAND_IN_EDIT");
}

static void exact_kernels_pass_however_they_reach_their_data(void **state)
{
    (void)state;
    PARITY(0, SCENE("memory"));
    assert_check("weigh", "pass", "exact: the same bits in 4 of 4 launches");
    assert_true(metric("compared_launches") == 8);
    ON_GPU(0, "parity", "--out", "job", "--threads", "1", SCENE("memory"));
    LOCKSTEP(0, "report", "job", "--out", "page");
    assert_holds(read_text("page/report.html"), "through_table");

    edit("1001|1003");
    PARITY(1, SCENE("memory"));
    assert_check("through_table", "fail", "int32 element 1048448 of buffer 4 is 1024 (0x00000400)");
    assert_check("through_table", "fail", "calls.cu:");
    assert_check("weigh", "pass", "4 of 4");
    edit(", 85;|, 84;");
    PARITY(1, SCENE("memory"));
    assert_check("through_constant", "fail", "of buffer 6");
}

static void graphs_are_followed_through_their_updates(void **state)
{
    (void)state;
    PARITY(0, SCENE("graphs"));
    assert_check("add", "pass", "7 of 7");
    assert_check("fill", "pass", "2 of 2");
    edit("2002|2003");
    PARITY(1, SCENE("graphs"));
    assert_check("add", "fail", "in launch 1");
}

static void one_ulp_fails_an_exact_kernel_whatever_the_tolerance(void **state)
{
    (void)state;
    PARITY(0, SCENE("loaded"));
    edit("0f40400001|0f40400000");
    PARITY(1, "--ulp", "100", SCENE("loaded", "1"));
    assert_check("triple", "fail", "1 ULP apart, stored at");
    assert_check("findings", "pass", "none");
}

static void stores_that_the_cpu_does_not_make_are_seen(void **state)
{
    (void)state;
    edit("st.global.u8|st.global.u16");
    PARITY(1, SCENE("memory"));
    assert_check("set_fields", "fail", "which the CPU does not store");
}

static void other_kernels_are_held_to_their_labels(void **state)
{
    (void)state;
    edit("mul.f64|mul.rz.f64");
    PARITY(0, SCENE("inexact"));
    assert_check("cancel", "pass", "within what its label permits");
    PARITY(1, "--ulp", "1000", SCENE("inexact"));
    assert_check("cancel", "fail", "by more than the tolerance");
    PARITY(0, "--ulp", "0", "--atol", "cancel=1e-14", SCENE("inexact"));
    assert_check("cancel", "pass", "within the tolerance");

    static const char *const planted[][2] = {{"0f3FA00000|0f3FA00100", "cancel"},
                                             {"0f41A00000|0f41A00100", "approximate"},
                                             {"0fBFC00000|0fBFC00100", "scatter"}};
    for (size_t i = 0; i < LK_COUNT(planted); i++) {
        edit(planted[i][0]);
        PARITY(1, SCENE("inexact"));
        assert_check(planted[i][1], "fail", "by more than its label permits");
    }
}

static void a_list_filled_by_tickets_may_be_in_any_order(void **state)
{
    (void)state;
    edit(", 1365;|, 1366;");
    PARITY(0, SCENE("tickets"));
    assert_check("queue_up", "pass", "in an order that its atomic operations leave open");
    edit(", 680;|, 684;");
    PARITY(1, SCENE("tickets"));
    assert_check("shuffle", "fail", "the bits differ");
}

static void what_cannot_be_judged_is_no_pass(void **state)
{
    (void)state;
    edit("%ctaid.x|%nctaid.y"); /* the queue then holds other numbers */
    PARITY(3, SCENE("tickets"));
    assert_check("queue_up", "skip", "depend on the order of its threads");
    edit(NULL);
    PARITY(3, "--budget", "5", SCENE("timed", "500"));
    assert_check("spin", "skip", "raise --budget");
    PARITY(3, "--ignore", "*", SCENE("tickets"));
    PARITY(3, "--", "true");
    assert_holds(last_run.err, "nothing was checked");
    PARITY(1, "--", "false");
}

static void a_finding_is_told_from_differing_bits(void **state)
{
    (void)state;
    PARITY(1, SCENE("race"));
    assert_check("findings", "fail", "shared-race: kernel peek");
    assert_check("peek", "pass", "the same bits");
    PARITY(0, "--allow", "shared-race", SCENE("race"));
    edit("0f3F000000|0f3E000000");
    PARITY(3, "--allow", "shared-race", SCENE("race"));
    assert_check("peek", "skip", "its shared-race finding may be why");
    edit(NULL);
    PARITY(0, SCENE("unwritten", "0"));
    PARITY(1, SCENE("unwritten", "1"));
    assert_check("findings", "fail", "offset 1020 of buffer 1");
}

static void options_choose_kernels_and_launches(void **state)
{
    (void)state;
    PARITY(0, "--every", "4", SCENE("timed"));
    assert_check("spin", "pass", "3 of 11 launches");
    PARITY(0, "--kernel", "we*h", "--first", "3", SCENE("memory"));
    assert_check("weigh", "pass", "3 of 4 launches");
    assert_true(metric("compared_launches") == 3);
    PARITY(2, "--kernel", "wiegh", SCENE("memory"));
    assert_holds(last_run.err, "no kernel whose name holds 'wiegh'");
    PARITY(2, "--steps", "3", SCENE("memory"));
}

static void a_shipped_solver_passes_through_the_driver_api(void **state)
{
    (void)state;
    write_text("case.json", "{\"grid\": [32, 32], \"tau\": 0.6, \"tiles\": [[16, 16]]}");
    ON_GPU(0, "parity", "--out", ".", "--", "lockstep", "parity", "case.json", "--device", "gpu",
           "--steps", "2");
    assert_true(metric("compared_launches") == metric("launches") && metric("launches") >= 2);
}

static void one_trace_holds_on_the_mock_and_on_a_gpu(void **state)
{
    (void)state;
    static const char *const scenes[] = {"graphs", "memory"};
    for (size_t i = 0; i < LK_COUNT(scenes); i++) {
        LOCKSTEP(0, "mock", "--trace", "plain.trace", SCENE(scenes[i]));
        LOCKSTEP(0, "mock", "--values", "--trace", "values.trace", SCENE(scenes[i]));
        GPU(0, "--expect", "plain.trace", SCENE(scenes[i]));
        GPU(0, "--expect", "values.trace", "--trace", "gpu.trace", SCENE(scenes[i]));
        LOCKSTEP(0, "mock", "--expect", "gpu.trace", SCENE(scenes[i]));
    }
    GPU(1, "--expect", "plain.trace", SCENE("memory", "1"));
    assert_check("trace", "fail", "b6,0x100,_},b7)");
    edit("st.global.u8|st.global.u16");
    GPU(0, "--expect", "plain.trace", SCENE("memory"));
    GPU(1, "--expect", "values.trace", SCENE("memory"));
    assert_check("trace", "fail", "launch 4, of set_fields, wrote other values");
}

static void update_adds_checksums_and_keeps_them(void **state)
{
    (void)state;
    GPU(0, "--expect", "new.trace", "--update", SCENE("loaded"));
    GPU(0, "--expect", "new.trace", "--values", SCENE("loaded"));
    assert_check("values", "skip", "--update records them");
    GPU(0, "--expect", "new.trace", "--values", "--update", SCENE("loaded"));
    assert_check("trace", "pass", "added the checksums");
    GPU(0, "--expect", "new.trace", "--update", SCENE("loaded", "1"));
    assert_check("trace", "pass", "wrote other values");
    GPU(1, "--expect", "new.trace", SCENE("loaded"));
}

static void diff_finds_one_ulp_on_a_gpu(void **state)
{
    (void)state;
    char base[4200];
    const char *program = installed("tests/values_variants");
    (void)snprintf(base, sizeof base, "'%s' plain 30", program);
    ON_GPU(0, "diff", "--device", "gpu", "--base", base, "--", program, "fused", "30");
    ON_GPU(1, "diff", "--device", "gpu", "--out", ".", "--base", base, "--", program, "plain", "30",
           "9");
    assert_check("values", "fail", "float64 element [37]");
    assert_check("values", "fail", "1 ULP apart");
    ON_GPU(0, "diff", "--device", "gpu", "--rtol", "1e-6", "--base", base, "--", program, "fused",
           "30", "9");
}

static void children_join_the_run(void **state)
{
    (void)state;
    GPU(0, "--trace", "both.trace", "--", "sh", "-c",
        "\"$0\" race && env -u CUDA_INJECTION64_PATH -u LOCKSTEP_MOCK_REPORT \"$0\" loaded",
        installed("libexec/lockstep/recorded"));
    assert_holds(strstr(read_text("both.trace"), "process 2\n") ?: "", "launch triple");
}

static void a_kernel_table_serves_both_readers(void **state)
{
    (void)state;
    GPU(0, "--kernel-table", "base.json", SCENE("timed"));
    lk_kernel_table table = {0};
    lk_assert_ok(lk_kernel_table_read("base.json", false, &table, LK_ERR));
    const lk_kernel_row *row = lk_kernel_table_find(&table, "spin");
    assert_true(row && row->calls == 11 && row->seconds > 351.9e-6 && row->seconds < 352.1e-6);
    lk_kernel_table_free(&table);

    const char *program = installed("libexec/lockstep/recorded");
    static const char thrice[] = "for i in 1 2 3; do \"$0\" inexact $1; done";
    GPU(0, "--kernel-table", "short.json", "--", "sh", "-c", thrice, program, "1");
    GPU(0, "--kernel-table", "long.json", "--", "sh", "-c", thrice, program, "2");
    LOCKSTEP(0, "timing", "compare", "short.json", "short.json");
    LOCKSTEP(1, "timing", "compare", "short.json", "long.json");
    LOCKSTEP(0, "profile", "diff", "short.json", "long.json", "3");
    assert_holds(last_run.out, "0.8 ms in kernels");

    GPU(1, "--kernel-table", "failed.json", "--", "sh", "-c", "\"$0\" timed; false", program);
    assert_int_not_equal(access("failed.json", F_OK), 0);
    GPU(2, "--kernel-table", "spoilt.json", "--values", SCENE("timed"));
}

static void without_a_gpu_or_cupti_it_is_exit_3(void **state)
{
    (void)state;
    RUN(3, "env", "CUDA_VISIBLE_DEVICES=", "lockstep", "parity", SCENE("memory"));
    assert_holds(last_run.err, "no GPU");
    RUN(3, installed("tests/gpu/on_gpu.sh"), "env", "LOCKSTEP_CUPTI=absent.so", "lockstep", "gpu",
        "--trace", "none.trace", SCENE("memory"));
    assert_holds(last_run.err, "give the path of libcupti.so.13");
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, forget_edit)
    const struct CMUnitTest tests[] = {TEST(exact_kernels_pass_however_they_reach_their_data),
                                       TEST(graphs_are_followed_through_their_updates),
                                       TEST(one_ulp_fails_an_exact_kernel_whatever_the_tolerance),
                                       TEST(stores_that_the_cpu_does_not_make_are_seen),
                                       TEST(other_kernels_are_held_to_their_labels),
                                       TEST(a_list_filled_by_tickets_may_be_in_any_order),
                                       TEST(what_cannot_be_judged_is_no_pass),
                                       TEST(a_finding_is_told_from_differing_bits),
                                       TEST(options_choose_kernels_and_launches),
                                       TEST(a_shipped_solver_passes_through_the_driver_api),
                                       TEST(one_trace_holds_on_the_mock_and_on_a_gpu),
                                       TEST(update_adds_checksums_and_keeps_them),
                                       TEST(diff_finds_one_ulp_on_a_gpu),
                                       TEST(children_join_the_run),
                                       TEST(a_kernel_table_serves_both_readers),
                                       TEST(without_a_gpu_or_cupti_it_is_exit_3)};
    if (access(installed("tests/gpu/on_gpu.sh"), X_OK) != 0) {
        puts("skipped: the toolkit has no cupti.h, so there is no recorder");
        return 77;
    }
    return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
