/* Races between streams: each way to order two operations, and each that only seems to. */
#include "rig.h"

#include <lockstep/random.h>
#include <pthread.h>

static void a_race_names_both_operations_the_byte_and_the_thread(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a + 4 * 37, 2, 1));
    OK(launch("get", rig.two, rig.a, WORDS, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE,
                      "kernel get on stream 2 (operation 2) reads buffer 1 at offset 148, which "
                      "kernel put on stream 1 (operation 1) writes");
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE,
                      "thread (37,0,0) of block (0,0,0) at words.cu:12");
}

static void finding_the_thread_does_not_repeat_the_kernels_effect(void **state)
{
    (void)state;
    for (int i = 0; i < 50; i++)
        OK(launch("add", i % 2 ? rig.one : rig.two, rig.a, WORDS, 1));
    assert_int_equal(word_at(rig.a), 50);
    assert_int_equal(finding_count(), 1);
    assert_true(mock->record().findings[0].count >= 49);
}

static void the_same_value_and_atomics_do_not_race_but_a_new_value_does(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a, WORDS, 7));
    OK(launch("put", rig.two, rig.a, WORDS, 7));
    OK(cuMemsetD32Async(rig.a, 7, WORDS, rig.blocking));
    OK(launch("count", rig.one, rig.b, WORDS, 1));
    OK(launch("count", rig.two, rig.b, WORDS, 1));
    lk_assert_no_findings(mock);
    OK(launch("put", rig.two, rig.a + 8, 1, 8));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "writes buffer 1 at offset 8");
    OK(launch("get", rig.two, rig.b, 1, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "count on stream 1 (operation 4) atomically");
}

static void rows_of_a_pitched_copy_race_and_the_gaps_between_do_not(void **state)
{
    (void)state;
    OK(cuMemsetD2D32Async(rig.a, 32, 1, 4, 8, rig.one));
    OK(cuMemsetD2D32Async(rig.a + 16, 32, 2, 4, 8, rig.two));
    lk_assert_no_findings(mock);
    OK(cuMemcpyDtoDAsync(rig.b, rig.a + 7 * 32 + 15, 1, rig.two));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "reads buffer 1 at offset 239");
}

static void a_query_orders_work_only_once_it_has_succeeded(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a, 1, 1));
    OK(launch("put", rig.one, rig.b, 1, 1));
    assert_int_equal(cuStreamQuery(rig.one), CUDA_ERROR_NOT_READY);
    OK(launch("get", rig.two, rig.a, 1, 0));
    assert_int_equal(finding_count(), 1);
    OK(cuStreamQuery(rig.one));
    OK(launch("add", rig.two, rig.b, 1, 0));
    assert_int_equal(finding_count(), 1);
}

static void new_work_makes_a_query_wait_again_but_not_for_ever(void **state)
{
    (void)state;
    int launches = 0;
    do
        OK(launch("add", rig.one, rig.a, 1, 1));
    while (++launches < 1000 && cuStreamQuery(rig.one) == CUDA_ERROR_NOT_READY);
    assert_true(launches >= 3 && launches <= 999);
}

static void a_copy_races_with_itself_where_its_sides_overlap(void **state)
{
    (void)state;
    const CUDA_MEMCPY2D halo = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = rig.a + 24,
                                .srcPitch = 32,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = rig.a,
                                .dstPitch = 32,
                                .WidthInBytes = 8,
                                .Height = 8};
    OK(cuMemcpy2D(&halo));
    OK(cuMemcpyDtoD(rig.a, rig.a, BYTES));
    OK(cuMemcpyDtoD(rig.a, rig.a + 16, 16));
    lk_assert_no_findings(mock);
    OK(cuMemcpyDtoD(rig.a, rig.a + 16, 17));
    lk_assert_finding(mock, LK_FINDING_GLOBAL_RACE, "reads and writes buffer 1 at offset 16");
}

/* Makes a context on a second device, with one buffer, and leaves the rig's current. */
static CUcontext start_with_peer(CUdeviceptr *words, CUstream *blocking, CUstream *apart)
{
    CUcontext peer = NULL;
    rig_start((lk_mock_options){.devices = 2});
    OK(cuCtxCreate(&peer, NULL, 0, 1));
    OK(cuMemAlloc(words, BYTES));
    OK(cuStreamCreate(blocking, CU_STREAM_DEFAULT));
    OK(cuStreamCreate(apart, CU_STREAM_NON_BLOCKING));
    OK(cuCtxPopCurrent(NULL));
    return peer;
}

static void a_copy_between_devices_is_on_the_default_stream_of_both(void **state)
{
    (void)state;
    CUdeviceptr there = 0;
    CUstream blocking = NULL;
    CUstream apart = NULL;
    CUcontext peer = start_with_peer(&there, &blocking, &apart);
    OK(cuMemsetD8Async(there, 1, BYTES, blocking));
    OK(cuMemcpyPeer(rig.a, rig.context, there, peer, BYTES));
    OK(cuMemsetD8Async(there, 2, 4, blocking));
    lk_assert_no_findings(mock);
    OK(cuMemsetD8Async(there + 8, 3, 4, apart));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "offset 8, which cuMemcpyPeer");
    OK(cuCtxDestroy(peer));
}

static void a_kernel_reaches_another_device_only_with_peer_access(void **state)
{
    (void)state;
    CUdeviceptr there = 0;
    CUstream unused = NULL;
    CUcontext peer = start_with_peer(&there, &unused, &unused);
    OK(cuCtxEnablePeerAccess(peer, 0));
    OK(launch("put", NULL, there, 1, 1));
    lk_assert_no_findings(mock);
    OK(cuCtxDisablePeerAccess(peer));
    OK(launch("put", NULL, there, 1, 1));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "on device 1, without peer access");
    OK(cuCtxDestroy(peer));
}

static void a_kernel_reaches_another_devices_pool_only_with_access_to_it(void **state)
{
    (void)state;
    CUdeviceptr there = 0;
    CUstream apart = NULL;
    CUmemoryPool pool = NULL;
    CUcontext peer = start_with_peer(&there, &(CUstream){NULL}, &apart);
    CUmemAccessDesc access = {{.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = 0},
                              CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    OK(cuCtxEnablePeerAccess(peer, 0));
    OK(cuMemAllocAsync(&there, BYTES, apart));
    OK(cuStreamSynchronize(apart));
    OK(cuDeviceGetMemPool(&pool, 1));
    OK(cuMemPoolSetAccess(pool, &access, 1));
    OK(launch("put", NULL, there, 1, 1));
    lk_assert_no_findings(mock);
    access.flags = CU_MEM_ACCESS_FLAGS_PROT_NONE;
    OK(cuMemPoolSetAccess(pool, &access, 1));
    OK(launch("put", NULL, there, 1, 1));
    lk_assert_finding(mock, LK_FINDING_OUT_OF_BOUNDS, "whose pool gives that device no access");
    OK(cuCtxDestroy(peer));
}

static void an_unanswered_query_of_the_default_stream_orders_nothing(void **state)
{
    (void)state;
    OK(launch("put", rig.blocking, rig.a, 1, 1));
    assert_int_equal(cuStreamQuery(NULL), CUDA_ERROR_NOT_READY);
    OK(launch("get", rig.other_blocking, rig.a, 1, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "buffer 1");
}

static void an_allocation_on_the_default_stream_orders_no_other_streams(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    OK(launch("put", rig.blocking, rig.a, 1, 1));
    OK(cuMemAllocAsync(&d, BYTES, NULL));
    OK(launch("put", rig.other_blocking, d, 1, 1));
    lk_assert_no_findings(mock);
    OK(launch("get", rig.other_blocking, rig.a, 1, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "buffer 1");
}

static void work_outlives_its_stream(void **state)
{
    (void)state;
    OK(launch("put", rig.one, rig.a, 1, 1));
    OK(launch("put", rig.blocking, rig.b, 1, 1));
    OK(cuStreamDestroy(rig.one));
    OK(cuStreamDestroy(rig.blocking));
    OK(launch("get", NULL, rig.b, 1, 0));
    lk_assert_no_findings(mock);
    OK(cuStreamCreate(&rig.one, CU_STREAM_NON_BLOCKING));
    OK(launch("get", rig.one, rig.a, 1, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "kernel put on stream 1");
}

static void stream_ordered_memory_is_used_only_between_its_two_calls(void **state)
{
    (void)state;
    CUdeviceptr d = 0;
    OK(cuMemAllocAsync(&d, BYTES, rig.one));
    OK(cuMemsetD8Async(d, 0, BYTES, rig.two));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE,
                      "cuMemAllocAsync on stream 1 (operation 1) allocates");
    OK(cuMemFree(d));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "cuMemFree (operation 3) frees buffer 3");
}

static CUgraphNode add_fill(CUgraph graph, const CUgraphNode *after, size_t count, unsigned value)
{
    CUgraphNode node = NULL;
    const CUDA_MEMSET_NODE_PARAMS fill = {rig.a, 0, value, 4, WORDS, 1};
    OK(cuGraphAddMemsetNode(&node, graph, after, count, &fill, rig.context));
    return node;
}

static void launch_twice(CUgraph graph)
{
    CUgraphExec exec = NULL;
    OK(cuGraphInstantiate(&exec, graph, 0));
    OK(cuGraphLaunch(exec, rig.one));
    OK(cuGraphLaunch(exec, rig.two));
}

static void a_graph_is_ordered_by_its_edges_not_by_its_creation(void **state)
{
    (void)state;
    CUgraph graph = NULL;
    CUgraphNode apart = NULL;
    OK(cuGraphCreate(&graph, 0));
    CUgraphNode last = add_fill(graph, NULL, 0, 2);
    OK(cuGraphAddEmptyNode(&apart, graph, NULL, 0));
    CUgraphNode first = add_fill(graph, NULL, 0, 1);
    OK(cuGraphAddDependencies(graph, &first, &last, NULL, 1));
    launch_twice(graph);
    assert_int_equal(word_at(rig.a), 2);
    lk_assert_no_findings(mock);
    add_fill(graph, (CUgraphNode[]){first, apart}, 2, 3);
    launch_twice(graph);
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "cuGraphAddMemsetNode");
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "they are nodes of a graph");
}

static void *add_on_own_stream(void *words)
{
    OK(cuCtxSetCurrent(rig.context));
    for (int i = 0; i < 200; i++)
        OK(launch("add", CU_STREAM_PER_THREAD, (CUdeviceptr)words, 1, 1));
    return NULL;
}

static void each_thread_has_a_default_stream_of_its_own(void **state)
{
    (void)state;
    pthread_t threads[4];
    for (size_t i = 0; i < LK_COUNT(threads); i++)
        assert_int_equal(
            pthread_create(&threads[i], NULL, add_on_own_stream, (void *)(rig.a + 4 * i)), 0);
    for (size_t i = 0; i < LK_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    lk_assert_no_findings(mock);
    OK(launch("get", CU_STREAM_PER_THREAD, rig.a, 1, 0));
    lk_assert_finding(mock, LK_FINDING_STREAM_RACE, "kernel add");
    assert_int_equal(word_at(rig.a + 12), 200);
}

/* The rules written apart from the clocks: each operation is a bit, and each stream, the event and
 * the host hold the set of operations that are over for them. */
enum { STREAMS = 5, STEPS = 48, LEGACY = 0, FIRST_NON_BLOCKING = 3 };

typedef struct {
    uint64_t streams[STREAMS], event, host;
    struct {
        unsigned first, count;
        bool writes;
    } ops[STEPS];
} model;

static uint64_t blocking_work(const model *m)
{
    return m->streams[0] | m->streams[1] | m->streams[2];
}

static uint64_t *next_on(model *m, unsigned stream)
{
    m->streams[stream] |= m->host;
    if (stream < FIRST_NON_BLOCKING)
        m->streams[stream] |= stream == LEGACY ? blocking_work(m) : m->streams[LEGACY];
    return &m->streams[stream];
}

static bool access_races(model *m, unsigned step, unsigned stream, CUstream handle,
                         lk_random *random)
{
    const unsigned count = 1 + (unsigned)lk_random_below(random, 6);
    const unsigned first = (unsigned)lk_random_below(random, WORDS - count);
    const bool writes = lk_random_below(random, 2);
    const CUdeviceptr words = rig.a + 4 * first;
    if (writes && step % 2)
        OK(cuMemsetD32Async(words, step + 1, count, handle));
    else
        OK(launch(writes ? "put" : "get", handle, words, count, step + 1));
    uint64_t *before = next_on(m, stream);
    bool races = false;
    for (unsigned i = 0; i < step; i++)
        races |= m->ops[i].count && !(*before >> i & 1) && (writes || m->ops[i].writes) &&
                 first < m->ops[i].first + m->ops[i].count && m->ops[i].first < first + count;
    m->ops[step].first = first;
    m->ops[step].count = count;
    m->ops[step].writes = writes;
    *before |= UINT64_C(1) << step;
    return races;
}

static bool step_races(model *m, unsigned step, lk_random *random)
{
    CUstream handles[STREAMS] = {NULL, rig.blocking, rig.other_blocking, rig.one, rig.two};
    const unsigned stream = (unsigned)lk_random_below(random, STREAMS);
    switch (lk_random_below(random, 10)) {
    case 0:
    case 1:
        OK(cuEventRecord(rig.event, handles[stream]));
        m->event = *next_on(m, stream);
        return false;
    case 2:
    case 3:
        OK(cuStreamWaitEvent(handles[stream], rig.event, 0));
        *next_on(m, stream) |= m->event;
        return false;
    case 4:
        OK(step % 2 ? cuEventSynchronize(rig.event) : cuStreamSynchronize(handles[stream]));
        m->host |= step % 2 ? m->event : stream == LEGACY ? blocking_work(m) : m->streams[stream];
        return false;
    default:
        return access_races(m, step, stream, handles[stream], random);
    }
}

static uint64_t races_so_far(void)
{
    const lk_mock_record record = mock->record();
    uint64_t count = 0;
    for (size_t i = 0; i < record.finding_count; i++)
        count += record.findings[i].count;
    return count;
}

static void random_programs_race_exactly_where_the_rules_say(void **state)
{
    (void)state;
    uint64_t races = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        lk_random random = {seed};
        model m = {0};
        rig_start((lk_mock_options){0});
        for (unsigned step = 0; step < STEPS; step++) {
            const uint64_t known = races_so_far();
            const bool expected = step_races(&m, step, &random);
            lk_assert(races_so_far() == known + expected, "seed %d, step %u: expected %s",
                      (int)seed, step, expected ? "a race" : "none");
            races += expected;
        }
    }
    assert_true(races >= 300 && races <= 300 * STEPS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_race_names_both_operations_the_byte_and_the_thread),
        RIG_TEST(finding_the_thread_does_not_repeat_the_kernels_effect),
        RIG_TEST(the_same_value_and_atomics_do_not_race_but_a_new_value_does),
        RIG_TEST(rows_of_a_pitched_copy_race_and_the_gaps_between_do_not),
        RIG_TEST(a_query_orders_work_only_once_it_has_succeeded),
        RIG_TEST(new_work_makes_a_query_wait_again_but_not_for_ever),
        RIG_TEST(a_copy_races_with_itself_where_its_sides_overlap),
        RIG_TEST(a_copy_between_devices_is_on_the_default_stream_of_both),
        RIG_TEST(a_kernel_reaches_another_device_only_with_peer_access),
        RIG_TEST(a_kernel_reaches_another_devices_pool_only_with_access_to_it),
        RIG_TEST(an_unanswered_query_of_the_default_stream_orders_nothing),
        RIG_TEST(an_allocation_on_the_default_stream_orders_no_other_streams),
        RIG_TEST(work_outlives_its_stream),
        RIG_TEST(stream_ordered_memory_is_used_only_between_its_two_calls),
        RIG_TEST(a_graph_is_ordered_by_its_edges_not_by_its_creation),
        RIG_TEST(each_thread_has_a_default_stream_of_its_own),
        RIG_TEST(random_programs_race_exactly_where_the_rules_say)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
