/* What may still be changed: in graphs, and in limits that kernels have used. */
#include "probe.cuh"

#include <unistd.h>

static __global__ void idle()
{
}

static __global__ void borrow(int *d_got, size_t bytes)
{
    void *block = malloc(bytes);
    *d_got = block != nullptr;
    free(block);
}

/* A fork and a join, whose two branches are made in either order. */
static cudaGraph_t diamond(int *d_words, bool memset_first, bool joins)
{
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t root = nullptr, branches[2] = {}, last = nullptr;
    const cudaMemsetParams fill = {d_words, 0, 0, 4, 32, 1};
    const cudaKernelNodeParams kernel = {(void *)idle, 1, 1, 0, nullptr, nullptr};
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddEmptyNode(&root, graph, nullptr, 0));
    if (memset_first)
        MUST(cudaGraphAddMemsetNode(&branches[0], graph, &root, 1, &fill));
    MUST(cudaGraphAddKernelNode(&branches[1], graph, &root, 1, &kernel));
    if (!memset_first)
        MUST(cudaGraphAddMemsetNode(&branches[0], graph, &root, 1, &fill));
    if (joins)
        MUST(cudaGraphAddEmptyNode(&last, graph, branches, 2));
    return graph;
}

static cudaGraph_t one_launch(bool cooperative)
{
    cudaGraph_t graph = nullptr;
    MUST(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal));
    if (cooperative)
        MUST(cudaLaunchCooperativeKernel((void *)idle, 2, 32, nullptr, 0, cudaStreamPerThread));
    else
        MUST(cudaLaunchKernel((void *)idle, 2, 32, nullptr, 0, cudaStreamPerThread));
    MUST(cudaStreamEndCapture(cudaStreamPerThread, &graph));
    return graph;
}

static void ask_about_updates(int *d_words)
{
    cudaGraphExec_t exec = nullptr;
    cudaGraphExecUpdateResultInfo info = {};
    MUST(cudaGraphInstantiate(&exec, diamond(d_words, true, true)));
    ASK(cudaGraphExecUpdate(exec, diamond(d_words, false, true), &info));
    MUST(cudaGraphInstantiate(&exec, diamond(d_words, true, false)));
    ASK(cudaGraphExecUpdate(exec, diamond(d_words, false, false), &info));
    MUST(cudaGraphInstantiate(&exec, one_launch(false)));
    ASK(cudaGraphExecUpdate(exec, one_launch(true), &info));
    TELL(info.result);
    MUST(cudaGraphInstantiate(&exec, one_launch(true)));
    ASK(cudaGraphExecUpdate(exec, one_launch(false), &info));
    TELL(info.result);
}

void probe_graph_changes()
{
    int *d_words = zeroed_words(), *pinned = nullptr;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t exec = nullptr;
    cudaGraphNode_t child = nullptr, copy = nullptr, made = nullptr, freed = nullptr,
                    again = nullptr;
    ask_about_updates(d_words);

    MUST(cudaMallocHost(&pinned, 64));
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddChildGraphNode(&child, graph, nullptr, 0, diamond(d_words, true, true)));
    MUST(cudaGraphAddMemcpyNode1D(&copy, graph, &child, 1, d_words, pinned, 4, cudaMemcpyDefault));
    MUST(cudaGraphInstantiate(&exec, graph));
    ASK(cudaGraphExecChildGraphNodeSetParams(exec, child, diamond(d_words, true, false)));
    ASK(cudaGraphExecChildGraphNodeSetParams(exec, child, diamond(d_words, true, true)));
    ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, copy, d_words + 1, pinned + 1, 4,
                                           cudaMemcpyDefault));
    ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, copy, pinned, d_words, 4, cudaMemcpyDefault));
    ASK(cudaGraphExecMemcpyNodeSetParams1D(exec, copy, d_words, d_words + 1, 4, cudaMemcpyDefault));

    cudaMemAllocNodeParams memory = {};
    memory.poolProps.allocType = cudaMemAllocationTypePinned;
    memory.poolProps.location.type = cudaMemLocationTypeDevice;
    memory.bytesize = 128;
    MUST(cudaGraphCreate(&graph, 0));
    ASK(cudaGraphAddMemAllocNode(&made, graph, nullptr, 0, &memory));
    ASK(cudaGraphAddMemFreeNode(&freed, graph, &made, 1, memory.dptr));
    ASK(cudaGraphAddMemFreeNode(&again, graph, &freed, 1, memory.dptr));
    ASK(cudaGraphRemoveDependencies(graph, &made, &freed, nullptr, 1));
}

static void count_end(void *ended)
{
    ++*(volatile int *)ended;
}

void probe_user_objects()
{
    static volatile int ended;
    cudaUserObject_t object = nullptr;
    cudaGraphExec_t exec = nullptr;
    cudaGraph_t graph = one_launch(false);
    const unsigned flags = cudaUserObjectNoDestructorSync;
    ASK(cudaUserObjectCreate(&object, (void *)&ended, count_end, 0, flags));
    ASK(cudaUserObjectCreate(&object, (void *)&ended, count_end, 1, 0));
    ASK(cudaUserObjectCreate(&object, (void *)&ended, count_end, 1, flags));
    ASK(cudaUserObjectRetain(object, 0));
    ASK(cudaUserObjectRetain(object, 1));
    ASK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    ASK(cudaUserObjectRelease(object, 1));
    MUST(cudaGraphInstantiate(&exec, graph));
    ASK(cudaGraphDestroy(graph));
    usleep(20000);
    TELL(ended);
    ASK(cudaGraphExecDestroy(exec));
    for (int ms = 0; ms < 2000 && !ended; ms++)
        usleep(1000);
    TELL(ended);
}

void probe_limits()
{
    int *d_got = zeroed_words(), *d_pooled = nullptr;
    unsigned flags = 0;
    size_t size = 0;
    LAUNCH(borrow<<<1, 1>>>(d_got, 16));
    TELL(word_at(d_got));
    ASK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
    ASK(cudaDeviceGetLimit(&size, cudaLimitMallocHeapSize));
    TELL(size);
    LAUNCH(borrow<<<1, 1>>>(d_got, 32 << 20));
    TELL(word_at(d_got));
    ASK(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
    ASK(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
    ASK(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
    ASK(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    ASK(cudaMallocAsync(&d_pooled, 128, nullptr));
    MUST(cudaDeviceSynchronize());
    ASK(cudaDeviceReset());
    ASK(cudaFreeAsync(d_pooled, nullptr));
    ASK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    ASK(cudaSetDeviceFlags(cudaDeviceSyncMemops));
    ASK(cudaGetDeviceFlags(&flags));
    TELL(flags);
    ASK(cudaDeviceReset());
}
