/* Leaks, uses after release, errors that nobody read, and what memory costs. */
#include "rig.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void what_is_still_owned_is_a_leak_once_and_a_loop_is_one_finding(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    CUevent event = NULL;
    for (volatile int i = 0; i < 5; i++)
        OK(cuMemAlloc(&d, 24));
    OK(cuEventCreate(&event, 0));
    assert_int_equal(mock->check_leaks(), 6);
    assert_int_equal(mock->check_leaks(), 0);
    assert_int_equal(finding_count(), 2);
    lk_assert_finding(mock, LK_FINDING_LEAK,
                      "buffer 3 (24 bytes of device memory) was never freed");
    lk_assert_finding(mock, LK_FINDING_HANDLE_LEAK, "event 2");
}

static void every_kind_of_handle_can_be_leaked(void **state)
{
    (void)state;
    const char *ptx = ".version 7.0\n.target sm_75\n.address_size 64\n";
    const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                       .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    enum { RELEASES, LEAKS, LEAKS_STRICTLY };
    for (int run = RELEASES; run <= LEAKS_STRICTLY; run++) {
        rig_start((lk_mock_options){.strict = run != LEAKS});
        CUcontext context = NULL;
        CUmemoryPool pool = NULL;
        CUmodule module = NULL;
        CUlibrary library = NULL;
        CUlinkState linker = NULL;
        OK(cuDeviceGetDefaultMemPool(&pool, 0));
        OK(cuCtxCreate(&context, NULL, 0, 0));
        OK(cuMemPoolCreate(&pool, &properties));
        OK(cuModuleLoadData(&module, ptx));
        OK(cuLibraryLoadData(&library, ptx, NULL, NULL, 0, NULL, NULL, 0));
        OK(cuLinkCreate(0, NULL, NULL, &linker));
        if (run != RELEASES)
            assert_int_equal(mock->check_leaks(), run == LEAKS ? 1 : 5);
        OK(cuLinkDestroy(linker));
        OK(cuLibraryUnload(library));
        OK(cuModuleUnload(module));
        OK(cuMemPoolDestroy(pool));
        OK(cuCtxDestroy(context));
        assert_int_equal(mock->check_leaks(), 0);
    }
    static const char *const makers[] = {"cuCtxCreate", "cuMemPoolCreate", "cuModuleLoadData",
                                         "cuLibraryLoadData", "cuLinkCreate"};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++)
        lk_assert_finding(mock, LK_FINDING_HANDLE_LEAK, makers[i]);
}

static void the_end_of_a_context_releases_memory_unless_strict(void **state)
{
    (void)state;
    for (int strict = 0; strict < 2; strict++) {
        CUcontext context = NULL;
        rig_start((lk_mock_options){.strict = strict});
        OK(cuCtxCreate(&context, NULL, 0, 0));
        OK(cuMemAlloc(&(CUdeviceptr){0}, 4));
        OK(cuCtxDestroy(context));
        assert_int_equal(mock->check_leaks(), 0);
        assert_int_equal(finding_count(), strict);
    }
    lk_assert_finding(mock, LK_FINDING_LEAK, "only released by the end of its context");
}

static void released_things_stay_known(void **state)
{
    (void)state;
    OK(cuStreamDestroy(rig.one));
    OK(cuStreamCreate(&(CUstream){0}, 0));
    assert_int_equal(cuStreamSynchronize(rig.one), CUDA_ERROR_INVALID_HANDLE);
    lk_assert_finding(mock, LK_FINDING_USE_AFTER_FREE, "already destroyed stream");
    OK(cuMemFree(rig.a));
    for (int i = 0; i < 5000; i++) {
        CUdeviceptr d = 0;
        OK(cuMemAlloc(&d, BYTES));
        assert_int_not_equal(d, rig.a);
        OK(cuMemFree(d));
    }
    assert_int_equal(cuMemFree(rig.a), CUDA_ERROR_INVALID_VALUE);
    lk_assert_finding(mock, LK_FINDING_DOUBLE_FREE, "freed long ago");
}

static void a_graph_that_outlives_its_buffer_faults(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cuStreamBeginCapture(rig.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemcpyDtoDAsync(rig.b, rig.a, BYTES, rig.one));
    OK(cuStreamEndCapture(rig.one, &graph));
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(cuMemFree(rig.a));
    OK(cuGraphLaunch(exec, rig.one));
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    lk_assert_finding(mock, LK_FINDING_USE_AFTER_FREE, "cuMemcpyDtoDAsync reads buffer 1");
}

static void a_copy_carries_unwritten_bytes_along(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    OK(cuMemAlloc(&d, BYTES));
    OK(cuMemsetD8(d, 1, BYTES - 1));
    OK(cuMemcpyDtoD(rig.a, d, BYTES));
    OK(launch("add", NULL, rig.a, WORDS - 1, 1));
    lk_assert_no_findings(mock);
    OK(launch("add", NULL, rig.a, WORDS, 1));
    lk_assert_finding(mock, LK_FINDING_UNINITIALIZED, "offset 255 of buffer 1");
}

static void the_result_of_a_refused_launch_may_not_be_downloaded_unseen(void **state)
{
    (void)state;
    const char *text = NULL;
    OK(cuGetErrorName(launch("put", NULL, rig.a, 0, 1), &text));
    word_at(rig.a);
    lk_assert_ok(mock->inject("cuLaunchKernel:1", LK_ERR));
    assert_int_equal(launch("put", NULL, rig.a, 1, 1), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
    OK(launch("put", NULL, rig.a, 1, 1));
    word_at(rig.a);
    lk_assert_no_findings(mock);
    assert_int_equal(launch("put", NULL, rig.a, 2048, 1), CUDA_ERROR_INVALID_VALUE);
    word_at(rig.a);
    lk_assert_finding(mock, LK_FINDING_IGNORED_ERROR, "a launch of kernel put was refused");
}

static void a_captured_memset_that_is_too_long_is_found_at_the_launch(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cuStreamBeginCapture(rig.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(cuMemsetD8Async(rig.a, 0, BYTES + 1, rig.one));
    OK(cuStreamEndCapture(rig.one, &graph));
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(cuGraphLaunch(exec, rig.one));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "writes 257 bytes at offset 0 of buffer 1");
}

static void a_fault_must_be_read_and_heeded(void **state)
{
    (void)state;
    OK(launch("stop", rig.one, rig.a, 1, 0));
    assert_int_equal(mock->check_leaks(), 1);
    lk_assert_finding(mock, LK_FINDING_IGNORED_ERROR, "never synchronised");

    rig_start((lk_mock_options){0});
    OK(launch("stop", rig.one, rig.a, 1, 0));
    assert_int_equal(cuStreamSynchronize(rig.one), CUDA_ERROR_LAUNCH_FAILED);
    assert_int_equal(cuMemFree(rig.b), CUDA_ERROR_LAUNCH_FAILED);
    lk_assert_no_findings(mock);
    assert_int_equal(cuMemsetD8(rig.a, 0, 1), CUDA_ERROR_LAUNCH_FAILED);
    lk_assert_finding(mock, LK_FINDING_IGNORED_ERROR, "went on to cuMemsetD8");
}

static void what_cannot_be_followed_leaves_the_run_unjudged(void **state)
{
    (void)state;
    rig_start((lk_mock_options){.instruction_budget = 1000});
    assert_int_equal(cuDestroyExternalMemory(NULL), CUDA_ERROR_NOT_SUPPORTED);
    OK(launch("spin", rig.one, rig.a, 1, 0));
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_LAUNCH_TIMEOUT);
    const lk_mock_record record = mock->record();
    assert_int_equal(record.unsupported_count, 2);
    assert_non_null(strstr(record.unsupported[0], "cuDestroyExternalMemory"));
    assert_non_null(strstr(record.unsupported[1], "kernel spin"));
}

static void work_in_a_forked_child_leaves_the_run_unjudged(void **state)
{
    (void)state;
    const pid_t child = fork();
    if (child == 0) {
        const bool refused = cuMemFree(rig.b) == CUDA_ERROR_NOT_INITIALIZED &&
                             cuMemsetD8(rig.a, 0, 1) == CUDA_ERROR_NOT_INITIALIZED;
        const lk_mock_record record = mock->record();
        _exit(!(refused && record.unsupported_count == 1 &&
                strstr(record.unsupported[0], "a child of fork called cuMemsetD8")));
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void the_device_fills_up_without_costing_host_memory(void **state)
{
    (void)state;
    const size_t half = (size_t)40 << 30;
    CUdeviceptr d = 0;
    CUdeviceptr twin = 0;
    struct rusage usage;
    OK(cuMemAlloc(&d, half));
    assert_int_equal(cuMemAlloc(&twin, half), CUDA_ERROR_OUT_OF_MEMORY);
    OK(cuMemAlloc(&twin, half / 2));
    OK(cuMemcpyDtoD(d, twin, half / 2));
    OK(launch("put", NULL, d + half - BYTES, WORDS, 9));
    OK(cuMemsetD8(d + 1, 0, half - 5));
    assert_int_equal(word_at(d + half - 8), 0);
    assert_int_equal(word_at(d + half - 4), 9);
    assert_int_equal(getrusage(RUSAGE_SELF, &usage), 0);
    assert_true(usage.ru_maxrss >= 1 && usage.ru_maxrss <= 1 << 20);
}

static size_t heap_after(unsigned steps)
{
    for (unsigned i = 0; i < steps; i++) {
        OK(launch("add", rig.one, rig.a + 4 * (i % WORDS), 1, 1));
        OK(cuEventRecord(rig.event, rig.one));
        OK(cuStreamWaitEvent(rig.two, rig.event, 0));
        OK(launch("add", rig.two, rig.b, WORDS, 1));
    }
    return mallinfo2().uordblks;
}

static void memory_does_not_grow_with_launches_that_nobody_waits_for(void **state)
{
    (void)state;
    rig_start((lk_mock_options){0});
    const size_t early = heap_after(1000);
    if (early == 0) /* a sanitizer's allocator keeps no such count */
        skip();
    const size_t late = heap_after(20000);
    assert_true(late >= 1 && late <= early + (256 << 10));
    lk_assert_no_findings(mock);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(what_is_still_owned_is_a_leak_once_and_a_loop_is_one_finding),
        RIG_TEST(every_kind_of_handle_can_be_leaked),
        RIG_TEST(the_end_of_a_context_releases_memory_unless_strict),
        RIG_TEST(released_things_stay_known),
        RIG_TEST(a_graph_that_outlives_its_buffer_faults),
        RIG_TEST(a_copy_carries_unwritten_bytes_along),
        RIG_TEST(the_result_of_a_refused_launch_may_not_be_downloaded_unseen),
        RIG_TEST(a_captured_memset_that_is_too_long_is_found_at_the_launch),
        RIG_TEST(a_fault_must_be_read_and_heeded),
        RIG_TEST(what_cannot_be_followed_leaves_the_run_unjudged),
        RIG_TEST(work_in_a_forked_child_leaves_the_run_unjudged),
        RIG_TEST(the_device_fills_up_without_costing_host_memory),
        RIG_TEST(memory_does_not_grow_with_launches_that_nobody_waits_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
