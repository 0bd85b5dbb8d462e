#include <lockstep/assert.h>
#include <lockstep/device.h>
#include <lockstep/device_choice.h>

/* Adds 1 to the word at its argument. */
static const char image[] = ".version 8.0\n.target sm_75\n.address_size 64\n"
                            ".const .align 4 .b8 setting[4];\n"
                            ".visible .entry count(.param .u64 at) {\n"
                            "  .reg .b64 %p; .reg .b32 %v;\n"
                            "  ld.param.u64 %p, [at]; ld.global.u32 %v, [%p];\n"
                            "  add.u32 %v, %v, 1; st.global.u32 [%p], %v; ret;\n}\n";

static const lk_mock *mock;

typedef struct {
    lk_device *device;
    lk_module module;
    lk_kernel kernel;
    lk_device_ptr d_word;
    int enqueued;
} counter;

static counter counter_on(lk_device *device)
{
    counter own = {.device = device};
    lk_assert_ok(lk_device_load(device, image, &own.module, LK_ERR));
    lk_assert_ok(lk_device_kernel(device, own.module, &own.kernel, LK_ERR, "count"));
    lk_assert_ok(lk_device_alloc_from(device, &(uint32_t){0}, 4, &own.d_word, LK_ERR));
    return own;
}

static lk_status count_twice(void *data, lk_error *err)
{
    counter *own = data;
    own->enqueued++;
    for (int i = 0; i < 2; i++)
        LK_TRY(lk_device_launch(own->device, &own->kernel, lk_launch_over(1, 1),
                                (void *[]){&own->d_word}, err));
    return LK_OK;
}

static uint32_t value_of(const counter *own)
{
    uint32_t word = 0;
    lk_assert_ok(lk_device_download(own->device, &word, own->d_word, 4, LK_ERR));
    return word;
}

static int open_device(void **state)
{
    lk_device_choice choice;
    return lk_choose_device(LK_TARGET_MOCK, &choice, NULL) || lk_mock_open(NULL, &mock, NULL) ||
           mock->reset(&(lk_mock_options){.record = true, .strict = true, .quiet = true}, NULL) ||
           lk_device_open(0, (lk_device **)state, NULL);
}

static void a_share_releases_its_own_and_is_counted_with_the_whole(void **state)
{
    lk_device *device = *state, *share = NULL;
    lk_assert_ok(lk_device_share(device, &share, LK_ERR));
    counter whole = counter_on(device), part = counter_on(share);
    assert_ptr_not_equal(whole.module.handle, part.module.handle);
    lk_assert_ok(count_twice(&part, LK_ERR));
    assert_int_equal(lk_device_allocated(device), 8);
    lk_device_close(share);
    assert_int_equal(lk_device_allocated(device), 4);
    lk_assert_ok(count_twice(&whole, LK_ERR));
    assert_int_equal(value_of(&whole), 2);
    assert_int_equal(lk_device_launches(device), 4);
    lk_assert_one_stream(mock);
    lk_device_close(device);
    lk_assert_no_leaks(mock);
}

/* The mock counts no module as a leak once its context has taken it along. */
static void a_share_unloads_its_modules(void **state)
{
    lk_device *share = NULL;
    lk_assert_ok(lk_device_share(*state, &share, LK_ERR));
    counter whole = counter_on(*state);
    whole.kernel = counter_on(share).kernel;
    lk_assert_ok(count_twice(&whole, LK_ERR));
    lk_device_close(share);
    lk_assert_fails(count_twice(&whole, LK_ERR), LK_ERR_DEVICE, "launching count");
    lk_device_close(*state);
}

static void a_graph_is_recorded_once_but_not_while_kernels_are_timed(void **state)
{
    counter own = counter_on(*state);
    lk_graph graph = {0};
    for (int i = 0; i < 3; i++)
        lk_assert_ok(lk_device_replay(own.device, &graph, count_twice, &own, LK_ERR));
    assert_int_equal(own.enqueued, 1);

    /* More launches than the timer has events for. */
    lk_device_time_kernels(own.device, true);
    for (int i = 0; i < 200; i++)
        lk_assert_ok(lk_device_replay(own.device, &graph, count_twice, &own, LK_ERR));
    const lk_kernel_time *rows = NULL;
    size_t count = 0;
    lk_assert_ok(lk_device_kernel_times(own.device, &rows, &count, LK_ERR));
    assert_int_equal(count, 1);
    assert_int_equal(rows[0].launches, 400);
    assert_int_equal(value_of(&own), 406);
    assert_int_equal(lk_device_launches(own.device), 406);
    lk_device_close(own.device);
    lk_assert_no_leaks(mock);
}

static void misuse_is_named(void **state)
{
    counter own = counter_on(*state);
    lk_device *absent = NULL;
    lk_device_ptr buffer = 0;
    lk_assert_fails(lk_device_open(7, &absent, LK_ERR), LK_ERR_UNAVAILABLE, "no GPU 7");
    lk_assert_fails(lk_device_alloc(own.device, LK_MEMORY_DEVICE, 0, &buffer, LK_ERR),
                    LK_ERR_ARGUMENT, "empty");
    lk_assert_fails(lk_device_upload_symbol(own.device, own.module, "setting", "12345", 5, LK_ERR),
                    LK_ERR_ARGUMENT, "4 bytes");
    lk_assert_fails(lk_device_kernel(own.device, own.module, &own.kernel, LK_ERR, "absent"),
                    LK_ERR_DEVICE, "kernel absent");
    lk_device_close(own.device);
}

static void a_finding_of_the_chosen_mock_is_no_pass(void **state)
{
    counter own = counter_on(*state);
    lk_assert_ok(lk_check_chosen_mock(LK_ERR));
    lk_assert_ok(lk_device_alloc(own.device, LK_MEMORY_DEVICE, 4, &own.d_word, LK_ERR));
    lk_assert_ok(count_twice(&own, LK_ERR));
    lk_device_close(own.device);
    lk_assert_fails(lk_check_chosen_mock(LK_ERR), LK_ERR_CHECK, "uninitialized");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_share_releases_its_own_and_is_counted_with_the_whole, open_device),
        cmocka_unit_test_setup(a_graph_is_recorded_once_but_not_while_kernels_are_timed,
                               open_device),
        cmocka_unit_test_setup(a_share_unloads_its_modules, open_device),
        cmocka_unit_test_setup(misuse_is_named, open_device),
        cmocka_unit_test_setup(a_finding_of_the_chosen_mock_is_no_pass, open_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
