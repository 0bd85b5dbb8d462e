/* Holds the mock's Driver and Runtime APIs, or a GPU's, to the answers that an H200 gave. */
#include <lockstep/assert.h>
#include <lockstep/device_choice.h>
#include <lockstep/gate.h>
#include <lockstep/input.h>
#include <lockstep/process.h>

#include <string.h>

static void require_hopper(void)
{
    lk_device_choice device;
    if (!lk_gate_on_gpu())
        return;
    lk_assert_ok(lk_choose_device(LK_TARGET_GPU, &device, LK_ERR));
    if (!strstr(device.name, "H100") && !strstr(device.name, "H200"))
        lk_gate_skip("the stored answers hold for an H100 or H200, and this is %s", device.name);
}

static void driver_answers_as_on_a_gpu(void **state)
{
    (void)state;
    require_hopper();
    lk_gate_answers("libexec/lockstep/driver_probe", "driver/answers.txt");
}

static void runtime_answers_as_on_a_gpu(void **state)
{
    (void)state;
    require_hopper();
    lk_gate_answers("libexec/lockstep/runtime_probe", "runtime/answers.txt");
}

static void one_wrong_result_of_a_probe_is_caught(void **state)
{
    (void)state;
    static lk_text expected, differences;
    static lk_process_outcome ended;
    const char *argv[] = {lk_gate_installed("bin/lockstep"),
                          "mock",
                          "--fail",
                          "cudaMemset3D:4",
                          lk_gate_installed("libexec/lockstep/runtime_probe"),
                          NULL};
    lk_assert_ok(lk_input_read(lk_gate_fixture("runtime/answers.txt"), 1 << 24, &expected, LK_ERR));
    lk_assert_ok(lk_process_run(&(lk_process){.argv = argv}, &ended, LK_ERR));
    lk_gate_compare_answers(expected.data, ended.out, &differences);
    const char *found = strstr(lk_text_string(&differences), "\n- ");
    assert_string_equal(
        found ? found : "",
        "\n- pitched-copies: cudaMemset3D(box, 2, make_cudaExtent(0, 0, 0)) -> cudaSuccess"
        "\n+ pitched-copies: cudaMemset3D(box, 2, make_cudaExtent(0, 0, 0)) -> cudaErrorUnknown");
}

static void a_missing_answer_is_caught(void **state)
{
    (void)state;
    char expected[] = "# from a GPU\na -> 0\nb -> 1\n";
    char found[] = "a -> 0\n";
    static lk_text differences;
    assert_int_equal(lk_gate_compare_answers(expected, found, &differences), 1);
    assert_string_equal(lk_text_string(&differences), "\nanswer 2\n- b -> 1\n+ ");
}

static const lk_gate gates[] = {
    LK_GATE(driver_answers_as_on_a_gpu, LK_ON_ANY_DEVICE),
    LK_GATE(runtime_answers_as_on_a_gpu, LK_ON_ANY_DEVICE),
    LK_GATE(one_wrong_result_of_a_probe_is_caught, LK_ON_MOCK),
    LK_GATE(a_missing_answer_is_caught, LK_ON_HOST),
};

LK_SUITE("driver", gates)
