/* What libraries and frameworks ask of the driver, dependent launches, and shared memory. */
#include "rig.h"

#include "../runtime_hooks.h"

#include <lockstep/trace.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    CUdeviceptr from, to;
    size_t rows;
} gather_args;

/* Copies every second word. */
static void gather(lk_library_work *work, const void *given)
{
    const gather_args *args = given;
    const uint32_t *from =
        lockstep_mock_touch(work, &(lk_span){"x", args->from, 4, args->rows, 8, LK_SPAN_READ});
    uint32_t *to =
        lockstep_mock_touch(work, &(lk_span){"y", args->to, 4, args->rows, 4, LK_SPAN_WRITTEN});
    for (size_t i = 0; from && to && i < args->rows; i++)
        to[i] = from[2 * i];
}

static int call_gather(CUstream stream, gather_args args)
{
    int result = lockstep_mock_enter("libGather", LK_CALL_LAUNCH);
    if (result == 0)
        result = lockstep_mock_submit(stream, gather, &args, sizeof args, "exact");
    return lockstep_mock_leave(result);
}

static void a_library_call_races_on_its_exact_bytes(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a + 4, 1, 9));
    OK(call_gather(rig.two, (gather_args){rig.a, rig.b, 8}));
    lk_assert_no_findings(mock);
    assert_string_equal(mock->record().ops[1].line, "call libGather stream=s2 reads=b1 writes=b2");
    OK(launch("put", rig.one, rig.a + 8, 1, 9));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "offset 8, which libGather on stream 2");
}

static void a_library_call_is_held_to_bounds_and_written_values(void **state)
{
    (void)state;
    CUdeviceptr fresh = 0;
    OK(cuMemAlloc(&fresh, BYTES));
    OK(call_gather(NULL, (gather_args){fresh, rig.b, 2}));
    lk_assert_finding(mock, LK_FINDING_UNINITIALIZED, "argument x reads buffer 3 at offset 0");
    OK(call_gather(NULL, (gather_args){rig.a, rig.b, WORDS / 2 + 1}));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "argument x takes 260 bytes");
    assert_int_equal(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
}

static void a_captured_library_call_runs_with_its_graph(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphExec exec = NULL;
    OK(cuStreamBeginCapture(rig.one, CU_STREAM_CAPTURE_MODE_GLOBAL));
    OK(call_gather(rig.one, (gather_args){rig.a, rig.b, 8}));
    OK(cuStreamEndCapture(rig.one, &graph));
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(launch("put", rig.one, rig.a, WORDS, 6));
    assert_int_equal(word_at(rig.b), 0);
    OK(cuGraphLaunch(exec, rig.one));
    assert_int_equal(word_at(rig.b + 28), 6);
    lk_assert_no_findings(mock);
}

static void labels_show_in_a_trace_and_do_not_count_in_it(void **state)
{
    (void)state;
    char path[] = "/tmp/lockstep-labels-XXXXXX";
    lk_trace_difference difference;
    close(mkstemp(path));
    OK(cuMemsetD8(rig.a, 0, 4));
    const lk_mock_record plain = mock->record();
    lk_assert_ok(lk_trace_write(&plain, path, LK_ERR));
    mock->forget_ops();
    lockstep_mock_name_buffer(rig.a, "u\n");
    assert_int_equal(lockstep_mock_push_label("step"), 0);
    OK(cuMemsetD8(rig.a, 0, 4));
    assert_int_equal(lockstep_mock_pop_label(), 0);
    assert_int_equal(lockstep_mock_pop_label(), -1);
    const lk_mock_record labelled = mock->record();
    assert_non_null(strstr(labelled.ops[0].line, "bytes=4 # \"step\" b1=\"u \""));
    lk_assert_ok(lk_trace_compare_record(path, &labelled, &difference, LK_ERR));
    unlink(path);
    assert_false(difference.differs);
}

static void a_block_that_has_ended_is_out_of_bounds(void **state)
{
    (void)state;
    lockstep_mock_begin_pool(rig.a, BYTES, true);
    lockstep_mock_begin_block(rig.a, 16, "u");
    lockstep_mock_begin_block(rig.a + 16, 16, "v");
    OK(cuMemsetD8(rig.a, 0, 32));
    lk_assert_no_findings(mock);
    lockstep_mock_end_block(rig.a + 16);
    OK(cuMemsetD8(rig.a, 0, 32));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "just past the end of \"u\"");
}

#define FOLLOWER(name, first, second)                                                              \
    ".visible .entry " name "(.param .u64 words) { .reg .b32 %r<1>; .reg .b64 %rd<1>;\n"           \
    "ld.param.u64 %rd0, [words];" first second "st.global.u32 [%rd0+4], %r0; ret; }\n"
#define LOAD "ld.global.u32 %r0, [%rd0];"
#define WAIT "griddepcontrol.wait;"

static void launch_dependent(CUmodule module, const char *name)
{
    CUfunction function = NULL;
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    OK(cuModuleGetFunction(&function, module, name));
    OK(cuLaunchKernelEx(&(CUlaunchConfig){1, 1, 1, 1, 1, 1, 0, rig.one, &early, 1}, function,
                        (void *[]){&rig.a}, NULL));
}

static void a_dependent_launch_must_wait_before_it_reads(void **state)
{
    (void)state;
    CUmodule module = NULL;
    OK(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\n" FOLLOWER(
                                     "patient", WAIT, LOAD) FOLLOWER("hasty", LOAD, WAIT)));
    OK(launch("put", rig.one, rig.a, 1, 1));
    launch_dependent(module, "patient");
    OK(launch("put", rig.one, rig.b, 1, 1));
    launch_dependent(module, "hasty");
    lk_assert_no_findings(mock);
    OK(launch("put", rig.one, rig.a, 1, 2));
    launch_dependent(module, "hasty");
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "before cudaGridDependencySynchronize");
}

typedef struct {
    CUipcMemHandle memory;
    CUipcEventHandle event;
} handles;

/* In a child: exits with the number of its findings, after adding to the first word. */
static _Noreturn void use_shared(const handles *given, bool follows_event)
{
    CUdeviceptr words = 0;
    CUevent event = NULL;
    CUfunction add = NULL;
    void *args[] = {&words, &(uint32_t){1}};
    if (mock->reset(&(lk_mock_options){.quiet = true}, NULL) != LK_OK ||
        cuIpcOpenMemHandle(&words, given->memory, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS) ||
        cuIpcOpenEventHandle(&event, given->event) ||
        (follows_event && cuStreamWaitEvent(NULL, event, 0)) ||
        cuModuleGetFunction(&add, rig.module, "add") ||
        cuLaunchKernel(add, 1, 1, 1, 1, 1, 1, 0, NULL, args, NULL) || cuIpcCloseMemHandle(words))
        _exit(100);
    _exit((int)finding_count());
}

static int findings_of_a_child(const handles *given, bool follows_event)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0)
        use_shared(given, follows_event);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void another_process_races_with_work_that_it_has_not_followed(void **state)
{
    (void)state;
    handles given;
    CUevent event = NULL;
    OK(cuEventCreate(&event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING));
    OK(launch("put", rig.one, rig.a, WORDS, 10));
    OK(cuIpcGetMemHandle(&given.memory, rig.a));
    OK(cuIpcGetEventHandle(&given.event, event));
    assert_int_equal(findings_of_a_child(&given, true), 1);
    OK(cuEventRecord(event, rig.one));
    assert_int_equal(findings_of_a_child(&given, true), 0);
    assert_int_equal(findings_of_a_child(&given, false), 1);
    OK(cuStreamSynchronize(rig.one));
    assert_int_equal(findings_of_a_child(&given, false), 0);
    assert_int_equal(word_at(rig.a), 14);
    lk_assert_no_findings(mock);
}

enum { UNIT = 2 << 20 };

/* Maps it as the last of so many units. */
static CUresult map_last(CUmemGenericAllocationHandle memory, size_t units, CUdeviceptr *words)
{
    const CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE},
                                    CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    const CUresult result = cuMemAddressReserve(words, units * UNIT, 0, 0, 0);
    *words += (units - 1) * UNIT;
    return result ?: cuMemMap(*words, UNIT, 0, memory, 0) ?: cuMemSetAccess(*words, UNIT, &access, 1);
}

static int findings_of_an_importer(int file)
{
    int status = 0;
    const pid_t child = fork();
    if (child == 0) {
        CUmemGenericAllocationHandle memory = 0;
        CUdeviceptr words = 0;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        void *const handle = (void *)(intptr_t)file;
        if (mock->reset(&(lk_mock_options){.quiet = true}, NULL) != LK_OK ||
            cuMemImportFromShareableHandle(&memory, handle,
                                           CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR) ||
            map_last(memory, 1, &words) || cuMemsetD32(words, 2, 1) || cuCtxSynchronize())
            _exit(100);
        _exit((int)finding_count());
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void processes_race_on_mapped_memory_too(void **state)
{
    (void)state;
    const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                            CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR,
                                            .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr words = 0;
    int file = -1;
    OK(cuMemCreate(&memory, UNIT, &properties, 0));
    OK(map_last(memory, 2, &words));
    OK(cuMemExportToShareableHandle(&file, memory, properties.requestedHandleTypes, 0));
    OK(launch("put", rig.one, words, WORDS, 10));
    assert_int_equal(findings_of_an_importer(file), 1);
    OK(cuStreamSynchronize(rig.one));
    assert_int_equal(findings_of_an_importer(file), 0);
    lk_assert_no_findings(mock);
    OK(cuMemSetAccess(words, UNIT,
                      &(CUmemAccessDesc){properties.location, CU_MEM_ACCESS_FLAGS_PROT_READ}, 1));
    OK(launch("put", rig.one, words, 1, 10));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "cuMemSetAccess");
    OK(cuStreamSynchronize(rig.one));
    OK(cuMemUnmap(words, UNIT));
    OK(cuMemRelease(memory));
    OK(cuMemAddressFree(words - UNIT, 2 * (size_t)UNIT));
    close(file);
}

static void only_what_is_mapped_may_be_touched(void **state)
{
    (void)state;
    const size_t unit = 2 << 20;
    const CUmemLocation device = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemGenericAllocationHandle memory = 0;
    CUdeviceptr range = 0;
    OK(cuMemAddressReserve(&range, 2 * unit, 0, 0, 0));
    OK(cuMemCreate(
        &memory, unit,
        &(CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = device}, 0));
    OK(cuMemMap(range, unit, 0, memory, 0));
    OK(cuMemSetAccess(range, unit, &(CUmemAccessDesc){device, CU_MEM_ACCESS_FLAGS_PROT_READWRITE},
                      1));
    OK(launch("put", rig.one, range + unit - 4, 1, 1));
    lk_assert_no_findings(mock);
    OK(launch("add", rig.one, range, 1, 1));
    lk_assert_finding(mock, LK_FINDING_UNINITIALIZED, "kernel add");
    OK(launch("put", rig.one, range + unit - 4, 2, 1));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "offset 2097152");
    OK(cuMemUnmap(range, unit));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "cuMemUnmap");
    OK(cuMemAddressFree(range, 2 * unit));
    assert_int_equal(mock->check_leaks(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_library_call_races_on_its_exact_bytes),
        RIG_TEST(a_library_call_is_held_to_bounds_and_written_values),
        RIG_TEST(a_captured_library_call_runs_with_its_graph),
        RIG_TEST(labels_show_in_a_trace_and_do_not_count_in_it),
        RIG_TEST(a_block_that_has_ended_is_out_of_bounds),
        RIG_TEST(a_dependent_launch_must_wait_before_it_reads),
        RIG_TEST(another_process_races_with_work_that_it_has_not_followed),
        RIG_TEST(processes_race_on_mapped_memory_too),
        RIG_TEST(only_what_is_mapped_may_be_touched)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
