/* The recorder on a real GPU, through the commands that use it. */
#include <lockstep/assert.h>
#include <lockstep/device_choice.h>
#include <lockstep/gate.h>
#include <lockstep/process.h>

#include <string.h>

#define SCENE(...) "--", lk_gate_installed("libexec/lockstep/recorded"), __VA_ARGS__
#define EXPECT(exit_code, words, ...)                                                              \
    expect(exit_code, words,                                                                       \
           (const char *const[]){lk_gate_installed("bin/lockstep"), __VA_ARGS__, NULL})

static void expect(int exit_code, const char *words, const char *const *argv)
{
    static lk_process_outcome ended;
    lk_process_outcome_free(&ended);
    lk_assert_ok(lk_process_run(
        &(lk_process){.argv = argv, .timeout_seconds = 120, .output = LK_OUTPUT_MERGE}, &ended,
        LK_ERR));
    if (strstr(ended.out, "libcupti.so") || strstr(ended.out, "cupti.h") ||
        strstr(ended.out, "error while loading shared libraries"))
        lk_gate_skip("%.400s", ended.out);
    if (ended.exit_code != exit_code || !strstr(ended.out, words))
        lk_gate_fail("expected exit %d and \"%s\", but lockstep %s %s:\n%s", exit_code, words,
                     argv[1], ended.ending, ended.out);
}

static void exact_kernels_give_the_cpus_bits(void **state)
{
    (void)state;
    EXPECT(0, "weigh: exact: the same bits in 4 of 4", "parity", SCENE("memory"));
    EXPECT(0, "add: exact: the same bits in 7 of 7", "parity", SCENE("graphs"));
    EXPECT(0, "pass  queue_up", "parity", SCENE("tickets"));
}

static void machine_code_that_is_not_its_ptx_is_caught(void **state)
{
    (void)state;
    lk_device_choice gpu;
    lk_assert_ok(lk_choose_device(LK_TARGET_GPU, &gpu, LK_ERR));
    if (!strstr(gpu.name, "H100") && !strstr(gpu.name, "H200"))
        lk_gate_skip("the planted machine code is for an H100 or H200");
    EXPECT(0, "triple: exact: the same bits", "parity", SCENE("loaded"));
    EXPECT(1, "1 ULP apart", "parity", SCENE("loaded", "1"));
}

static void other_kernels_keep_within_their_labels(void **state)
{
    (void)state;
    EXPECT(0, "within what its label permits", "parity", SCENE("inexact", "400"));
    EXPECT(1, "fail  cancel", "parity", "--ulp", "1000", SCENE("inexact", "400"));
}

static void the_mocks_trace_holds_on_a_gpu(void **state)
{
    (void)state;
    const char *trace = lk_gate_scratch("mock.trace");
    static const char *const scenes[] = {"graphs", "memory"};
    for (size_t i = 0; i < LK_COUNT(scenes); i++) {
        EXPECT(0, "pass", "mock", "--values", "--trace", trace, SCENE(scenes[i]));
        EXPECT(0, "pass  trace", "gpu", "--expect", trace, SCENE(scenes[i]));
    }
    EXPECT(1, "fail  trace", "gpu", "--expect", trace, SCENE("memory", "1"));
}

static void a_slower_kernel_shows_in_its_table(void **state)
{
    (void)state;
    const char *base = lk_gate_scratch("base.json"), *slower = lk_gate_scratch("slower.json");
    EXPECT(0, "10001 launches", "gpu", "--kernel-table", base, SCENE("timed", "2000"));
    EXPECT(0, "10001 launches", "gpu", "--kernel-table", slower, SCENE("timed", "20000"));
    EXPECT(0, "faster", "timing", "compare", slower, base);
    EXPECT(1, "slower", "timing", "compare", base, slower);
}

static const lk_gate gates[] = {
    LK_GATE(exact_kernels_give_the_cpus_bits, LK_ON_GPU),
    LK_GATE(machine_code_that_is_not_its_ptx_is_caught, LK_ON_GPU),
    LK_GATE(other_kernels_keep_within_their_labels, LK_ON_GPU),
    LK_GATE(the_mocks_trace_holds_on_a_gpu, LK_ON_GPU),
    LK_GATE(a_slower_kernel_shows_in_its_table, LK_ON_GPU),
};

LK_SUITE("recorder", gates)
