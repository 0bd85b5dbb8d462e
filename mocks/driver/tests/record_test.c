/* The record, the lines of a trace, and the control table. */
#include "rig.h"

#include <lockstep/scratch.h>

static void assert_lines(const char *const *lines, size_t count)
{
    const lk_mock_record record = mock->record();
    for (size_t i = 0; i < count && i < record.op_count; i++)
        assert_string_equal(record.ops[i].line, lines[i]);
    assert_int_equal(record.op_count, count);
}

#define ASSERT_LINES(...)                                                                          \
    assert_lines((const char *[]){__VA_ARGS__}, LK_COUNT(((const char *[]){__VA_ARGS__})))

static void each_operation_has_its_line(void **state)
{
    (void)state;
    uint32_t host[4] = {1, 2, 3, 4};
    CUdeviceptr d = 0;
    OK(cuMemAllocAsync(&d, 32, rig.one));
    OK(cuMemcpyHtoDAsync(d + 16, host, 16, rig.one));
    OK(cuEventRecord(rig.event, rig.one));
    OK(cuStreamWaitEvent(NULL, rig.event, 0));
    OK(launch("add", NULL, d + 16, 4, 7));
    OK(cuMemsetD2D16(rig.a, 8, 0xab, 2, 3));
    OK(cuMemcpyDtoH(host, d + 16, 4));
    OK(cuMemFree(d));
    assert_int_equal(cuMemAlloc(&d, 0), CUDA_ERROR_INVALID_VALUE);
    OK(cuEventSynchronize(rig.event));
    OK(cuEventDestroy(rig.event));
    ASSERT_LINES(
        "alloc b3 kind=stream-ordered bytes=32 stream=s1",
        "upload stream=s1 from=host to=b3+16 bytes=16", "record e1 stream=s1",
        "wait e1 stream=legacy",
        "launch add stream=legacy grid=1x1x1 block=4x1x1 args=(b3+16,7) reads=b3 writes=b3",
        "memset stream=legacy value=0x00ab to=b1 bytes=12 box=4x3x1",
        "download stream=legacy from=b3+16 to=host bytes=4 blocking=yes", "free b3",
        "failed cuMemAlloc result=1", "sync e1", "destroy event e1");
    lk_assert_no_findings(mock);
}

static void arguments_show_no_address_and_no_padding(void **state)
{
    (void)state;
    float single = 0.1F;
    double real = -3;
    int32_t integer = -5;
    void *host = &host;
    struct {
        uint32_t count;
        CUdeviceptr words;
        uint16_t flags;
    } view;
    memset(&view, 0xee, sizeof view);
    view.count = 16;
    view.words = rig.b - 8;
    view.flags = 3;
    void *args[] = {&single, &real, &integer, (void *)&host, &view};
    OK(cuLaunchKernel(kernel("_Z5mixedIfEvT_"), 2, 1, 1, 1, 3, 1, 64, rig.two, args, NULL));
    ASSERT_LINES("launch mixed<float> stream=s2 grid=2x1x1 block=1x3x1 shared=64 "
                 "args=(0.1f,-3.0,-5,host,{0x10,_,b2-8,0x3,_})");
    const lk_mock_op *op = mock->record().ops;
    assert_true(op->args[0].kind == LK_ARG_FLOAT && op->args[0].real == single);
    assert_int_equal(op->args[2].integer, -5);
    assert_int_equal(op->passed.count, 1);
    assert_int_equal(op->passed.ids[0], 2);
}

static void the_bytes_uploaded_to_a_symbol_are_kept(void **state)
{
    (void)state;
    const uint32_t values[4] = {5, 6, 7, 8};
    uint32_t last = 0;
    CUdeviceptr table = 0;
    OK(cuModuleGetGlobal(&table, NULL, rig.module, "table"));
    OK(cuMemcpyHtoD(table, values, sizeof values));
    ASSERT_LINES("upload stream=legacy from=host to=@table bytes=16");
    lk_assert_uploaded_once(mock, "table", values, sizeof values);
    assert_true(mock->peek(mock->locate(table + 12), 4, &last));
    assert_int_equal(last, 8);
    assert_false(mock->peek(mock->locate(table + 12), 5, &last));
}

static void no_exec_records_launches_and_runs_none(void **state)
{
    (void)state;
    rig_start((lk_mock_options){.record = true, .no_exec = true});
    OK(launch("put", NULL, rig.a, 1, 1));
    ASSERT_LINES("launch put stream=legacy grid=1x1x1 block=1x1x1 args=(b1,1)");
    assert_int_equal(launch("put", NULL, rig.b, 1025, 1), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(word_at(rig.a), 0);
}

static void an_injected_failure_has_no_effect_and_does_not_stick(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    lk_assert_ok(mock->inject("cuMemAlloc_v2:2,copy:2+", LK_ERR));
    OK(cuMemAlloc(&d, 4));
    assert_int_equal(cuMemAlloc(&d, 4), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc(&d, 4));
    OK(cuMemsetD8(rig.a, 1, 1));
    assert_int_equal(cuMemsetD8(rig.a, 2, 1), CUDA_ERROR_UNKNOWN);
    assert_int_equal(cuMemcpyDtoD(rig.a, rig.b, 1), CUDA_ERROR_UNKNOWN);
    assert_int_equal(mock->record().injected, 3);
    assert_string_equal(mock->record().first_injected, "cuMemAlloc:2");
    lk_assert_ok(mock->inject(NULL, LK_ERR));
    assert_int_equal(word_at(rig.a), 1);
    lk_assert_fails(mock->inject("alloc:0", LK_ERR), LK_ERR_ARGUMENT, "N counts from 1");
    lk_assert_fails(mock->inject("malloc:1", LK_ERR), LK_ERR_ARGUMENT, "neither a CUDA function");
}

static void a_capture_ends_even_if_ending_it_fails(void **state)
{
    (void)state;
    lk_assert_ok(mock->inject("cuStreamEndCapture:1", LK_ERR));
    OK(cuStreamBeginCapture(rig.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    assert_int_equal(cuStreamEndCapture(rig.one, &(CUgraph){0}), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemFree(rig.a));
    lk_assert_no_leaks(mock);
}

static void points_of_a_loop_are_folded_but_allocations_never(void **state)
{
    (void)state;
    rig_start((lk_mock_options){.points = true, .fold = 2});
    for (volatile int i = 0; i < 10; i++) {
        OK(cuMemAlloc(&(CUdeviceptr){0}, 4));
        OK(cuMemsetD8(rig.a, 0, 1));
    }
    const lk_mock_record record = mock->record();
    assert_int_equal(record.point_count, 12);
    assert_string_equal(record.points[3].call, "cuMemsetD8");
    assert_int_equal(record.points[3].nth, 2);
    assert_int_equal(record.points[3].folded, 8);
}

static void a_suppression_accepts_only_what_it_matches(void **state)
{
    (void)state;
    static const char rules[] =
        "\xEF\xBB\xBF# known\r\n\r\nout-of-bounds: cuMemset* of buffer 2\r\n";
    lk_path folder;
    lk_path file;
    lk_assert_ok(lk_scratch_create(&folder, LK_ERR));
    lk_assert_ok(lk_path_format(&file, LK_ERR, "%s/known", folder.text));
    lk_assert_ok(lk_file_write(file.text, rules, strlen(rules), LK_ERR));
    rig_start((lk_mock_options){.suppressions = file.text});
    lk_assert_ok(lk_file_write(file.text, "\nleek x", 7, LK_ERR));
    lk_assert_fails(mock->reset(&(lk_mock_options){.suppressions = file.text}, LK_ERR),
                    LK_ERR_ARGUMENT, "line 2");
    lk_scratch_remove(&folder);
    assert_int_equal(cuMemsetD8(rig.b, 0, BYTES + 1), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(finding_count(), 1);
    assert_int_equal(mock->record().failing_count, 0);
    assert_int_equal(cuMemsetD8(rig.a, 0, BYTES + 1), CUDA_ERROR_INVALID_VALUE);
    assert_int_equal(mock->record().failing_count, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(each_operation_has_its_line),
        RIG_TEST(arguments_show_no_address_and_no_padding),
        RIG_TEST(the_bytes_uploaded_to_a_symbol_are_kept),
        RIG_TEST(no_exec_records_launches_and_runs_none),
        RIG_TEST(an_injected_failure_has_no_effect_and_does_not_stick),
        RIG_TEST(a_capture_ends_even_if_ending_it_fails),
        RIG_TEST(points_of_a_loop_are_folded_but_allocations_never),
        RIG_TEST(a_suppression_accepts_only_what_it_matches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
