/* Random calls on living, destroyed and half-built objects. The driver must survive them all, and
 * be fit for use after a reset. */
#include "rig.h"

#include <lockstep/random.h>

enum { KEPT = 3, CALLS = 300, SEEDS = 150 };

static lk_random random_source;

/* Each is overwritten by what a call creates, and never cleared. */
static struct {
    CUstream streams[KEPT];
    CUevent events[KEPT];
    CUgraph graphs[KEPT];
    CUgraphExec execs[KEPT];
    CUgraphNode nodes[KEPT];
    CUdeviceptr buffers[KEPT];
    CUfunction add;
} kept;

static unsigned below(unsigned bound)
{
    return (unsigned)lk_random_below(&random_source, bound);
}

#define ANY(kind) (kept.kind[below(KEPT)])

static void do_nothing(void *unused)
{
    (void)unused;
}

static CUresult stream_call(CUstream stream)
{
    switch (below(12)) {
    case 0:
        return cuStreamCreate(&ANY(streams), below(2));
    case 1:
        return below(3) ? cuStreamQuery(stream) : cuStreamDestroy(stream);
    case 2:
        return below(3) ? cuEventCreate(&ANY(events), 0) : cuEventDestroy(ANY(events));
    case 3:
    case 4:
        return cuEventRecordWithFlags(ANY(events), stream, below(8) == 0);
    case 5:
    case 6:
        return cuStreamWaitEvent(stream, ANY(events), below(8) == 0);
    case 7:
        return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    case 8:
        return cuStreamBeginCaptureToGraph(stream, ANY(graphs), NULL, NULL, 0,
                                           CU_STREAM_CAPTURE_MODE_RELAXED);
    case 9:
        return cuLaunchHostFunc(stream, do_nothing, NULL);
    default:
        return cuStreamEndCapture(stream, &ANY(graphs));
    }
}

static CUresult memory_call(CUstream stream)
{
    CUdeviceptr buffer = ANY(buffers);
    void *args[] = {&buffer, &(uint32_t){1}};
    switch (below(8)) {
    case 0:
        return below(2) ? cuMemAlloc(&ANY(buffers), BYTES)
                        : cuMemAllocManaged(&ANY(buffers), BYTES, CU_MEM_ATTACH_GLOBAL);
    case 1:
    case 2:
        return cuMemAllocAsync(&ANY(buffers), BYTES, stream);
    case 3:
        return below(2) ? cuMemFree(buffer) : cuMemFreeAsync(buffer, stream);
    case 4:
        return cuMemsetD8Async(buffer, 1, BYTES + below(2), stream);
    case 5:
        return cuMemcpyAsync(buffer, ANY(buffers), BYTES, stream);
    default:
        return below(4) ? cuCtxGetCurrent(&(CUcontext){0})
                        : cuLaunchKernel(kept.add, 1, 1, 1, 1, 1, 1, 0, stream, args, NULL);
    }
}

static CUresult graph_call(CUstream stream, CUgraph graph)
{
    switch (below(12)) {
    case 0:
        return below(2) ? cuGraphCreate(&ANY(graphs), 0) : cuGraphClone(&ANY(graphs), graph);
    case 1:
        return below(2) ? cuGraphDestroy(graph) : cuGraphExecDestroy(ANY(execs));
    case 2:
        return cuGraphAddChildGraphNode(&ANY(nodes), graph, &ANY(nodes), below(2), ANY(graphs));
    case 3:
        return cuGraphGetNodes(graph, kept.nodes, &(size_t){KEPT});
    case 4:
        return below(2) ? cuGraphDestroyNode(ANY(nodes))
                        : cuGraphAddDependencies(graph, &ANY(nodes), &ANY(nodes), NULL, 1);
    case 5:
        return below(2) ? cuGraphChildGraphNodeGetGraph(ANY(nodes), &ANY(graphs))
                        : cuStreamGetCaptureInfo(stream, &(CUstreamCaptureStatus){0}, NULL,
                                                 &ANY(graphs), NULL, NULL, NULL);
    case 6:
        return below(2) ? cuGraphExecUpdate(ANY(execs), graph, &(CUgraphExecUpdateResultInfo){0})
                        : cuGraphExecChildGraphNodeSetParams(ANY(execs), ANY(nodes), graph);
    case 7:
    case 8:
        return cuGraphInstantiate(&ANY(execs), graph, below(2));
    default:
        return cuGraphLaunch(ANY(execs), stream);
    }
}

static void no_order_of_calls_breaks_the_driver(void **state)
{
    (void)state;
    size_t successes = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        random_source = (lk_random){seed};
        rig_start((lk_mock_options){.record = true});
        kept = (__typeof__(kept)){.streams = {rig.one, rig.two, rig.blocking},
                                  .events = {rig.event, rig.event, rig.event},
                                  .buffers = {rig.a, rig.a, rig.a},
                                  .add = kernel("add")};
        for (int call = 0; call < CALLS; call++) {
            CUstream stream = below(8) ? ANY(streams) : NULL;
            const unsigned area = below(3);
            const CUresult result = area == 0   ? stream_call(stream)
                                    : area == 1 ? memory_call(stream)
                                                : graph_call(stream, ANY(graphs));
            successes += result == CUDA_SUCCESS;
        }
        lk_assert_ok(mock->reset(&(lk_mock_options){.quiet = true}, LK_ERR));
        OK(launch("put", NULL, rig.b, 1, 5));
        assert_int_equal(word_at(rig.b), 5);
        lk_assert_no_leaks(mock);
    }
    assert_true(successes >= SEEDS * CALLS / 4 && successes <= SEEDS * CALLS * 3 / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {RIG_TEST(no_order_of_calls_breaks_the_driver)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
