/* Passes the mock off as a GPU: it loads the recorder, and tells CUPTI's subscriber of each call.
 *
 * STAND_IN_EDIT="FROM|TO" makes it a GPU whose machine code is not what the PTX says. */
#include "cupti_calls.h"

#include "ptx/image/image.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))
#define OF_MOCK(name) ((__typeof__(name) *)dlsym(dlopen(MOCK, RTLD_LAZY | RTLD_NOLOAD), #name))

/* Hides the symbol by which the mock is known. */
static void *(*resolve_to_nothing(void))(void)
{
    return NULL;
}
EXPORTED void *lockstep_mock_control(void) __attribute__((ifunc("resolve_to_nothing")));

/* The run's settings are for the recorder, so the mock starts before it can see them. */
EXPORTED int lockstep_mock_enter(const char *call, int type);
static void start_mock(void)
{
    static const char *const names[] = {"LOCKSTEP_MOCK_REPORT", "LOCKSTEP_MOCK_OPTIONS"};
    static const char *const own[] = {"", "quiet=1"};
    static bool started;
    char *values[LK_COUNT(names)];
    if (started)
        return;
    started = true;
    for (size_t i = 0; i < LK_COUNT(names); i++) {
        const char *value = getenv(names[i]);
        values[i] = value ? strdup(value) : NULL;
        setenv(names[i], own[i], 1);
    }
    OF_MOCK(cuDriverGetVersion)(&(int){0});
    for (size_t i = 0; i < LK_COUNT(names); i++) {
        values[i] ? setenv(names[i], values[i], 1) : unsetenv(names[i]);
        free(values[i]);
    }
}

int lockstep_mock_enter(const char *call, int type)
{
    start_mock();
    return OF_MOCK(lockstep_mock_enter)(call, type);
}

CUresult cuInit(unsigned Flags)
{
    start_mock();
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
    if (library)
        ((int (*)(void))dlsym(library, "InitializeInjection"))();
    return OF_MOCK(cuInit)(Flags);
}

static const void *edited(const void *image)
{
    const char *edit = getenv("STAND_IN_EDIT");
    char *ptx = NULL;
    if (!edit || lk_image_read_ptx(image, LK_IMAGE_SIZE_UNKNOWN, 90, &ptx, NULL) != LK_OK)
        return image;
    const size_t length = strcspn(edit, "|");
    lk_text text = {0};
    const char *rest = ptx;
    for (const char *at; (at = memmem(rest, strlen(rest), edit, length)); rest = at + length)
        lk_text_printf(&text, "%.*s%s", (int)(at - rest), rest, edit + length + 1);
    lk_text_printf(&text, "%s", rest);
    free(ptx);
    return text.data;
}

/* A kernel takes a microsecond for each of its threads. */
static void time_kernel(CUfunction function, unsigned threads)
{
    const char *name = NULL;
    if (OF_MOCK(cuFuncGetName)(&name, function) == CUDA_SUCCESS ||
        OF_MOCK(cuKernelGetName)(&name, (CUkernel)function) == CUDA_SUCCESS)
        stand_in_kernel(name, 1000 * (uint64_t)threads);
}

/* A call's parameters have the types of the members of its structure. */
#define WRAP_WITH(name, parameters, between, ...)                                                  \
    CUresult name parameters /* NOLINT(readability-inconsistent-declaration-parameter-name) */     \
    {                                                                                              \
        typedef name##_params params_type;                                                         \
        const params_type params = {__VA_ARGS__};                                                  \
        stand_in_call(CUPTI_DRIVER_TRACE_CBID_##name, #name, &params, NULL);                       \
        between;                                                                                   \
        CUresult result = OF_MOCK(name)(__VA_ARGS__);                                              \
        stand_in_call(CUPTI_DRIVER_TRACE_CBID_##name, #name, &params, &result);                    \
        return result;                                                                             \
    }
#define WRAP(name, parameters, ...) WRAP_WITH(name, parameters, , __VA_ARGS__)

/* clang-format off */
WRAP_WITH(cuModuleLoadData, (CUmodule *a, const void *b), b = edited(b), a, b)
WRAP_WITH(cuLibraryLoadData, (CUlibrary *a, const void *b, CUjit_option *c, void **d, unsigned e,
          CUlibraryOption *f, void **g, unsigned h), b = edited(b), a, b, c, d, e, f, g, h)
WRAP_WITH(cuLaunchKernel, (CUfunction a, unsigned b, unsigned c, unsigned d, unsigned e, unsigned f,
          unsigned g, unsigned h, CUstream i, void **j, void **k), time_kernel(a, b * e),
          a, b, c, d, e, f, g, h, i, j, k)
WRAP(cuLaunchCooperativeKernel, (CUfunction a, unsigned b, unsigned c, unsigned d, unsigned e,
     unsigned f, unsigned g, unsigned h, CUstream i, void **j), a, b, c, d, e, f, g, h, i, j)
WRAP(cuLaunchHostFunc, (CUstream a, CUhostFn b, void *c), a, b, c)
WRAP(cuModuleUnload, (CUmodule a), a)
WRAP(cuLibraryUnload, (CUlibrary a), a)
WRAP(cuKernelGetFunction, (CUfunction *a, CUkernel b), a, b)
WRAP(cuModuleGetGlobal_v2, (CUdeviceptr *a, size_t *b, CUmodule c, const char *d), a, b, c, d)
WRAP(cuLibraryGetGlobal, (CUdeviceptr *a, size_t *b, CUlibrary c, const char *d), a, b, c, d)
WRAP(cuLibraryGetManaged, (CUdeviceptr *a, size_t *b, CUlibrary c, const char *d), a, b, c, d)
WRAP(cuMemAlloc_v2, (CUdeviceptr *a, size_t b), a, b)
WRAP(cuMemAllocPitch_v2, (CUdeviceptr *a, size_t *b, size_t c, size_t d, unsigned e), a, b, c, d, e)
WRAP(cuMemAllocManaged, (CUdeviceptr *a, size_t b, unsigned c), a, b, c)
WRAP(cuMemAllocHost_v2, (void **a, size_t b), a, b)
WRAP(cuMemHostAlloc, (void **a, size_t b, unsigned c), a, b, c)
WRAP(cuMemAllocAsync, (CUdeviceptr *a, size_t b, CUstream c), a, b, c)
WRAP(cuMemFree_v2, (CUdeviceptr a), a)
WRAP(cuMemFreeHost, (void *a), a)
WRAP(cuMemFreeAsync, (CUdeviceptr a, CUstream b), a, b)
WRAP(cuMemcpy, (CUdeviceptr a, CUdeviceptr b, size_t c), a, b, c)
WRAP(cuMemcpyHtoD_v2, (CUdeviceptr a, const void *b, size_t c), a, b, c)
WRAP(cuMemcpyDtoH_v2, (void *a, CUdeviceptr b, size_t c), a, b, c)
WRAP(cuMemcpyDtoD_v2, (CUdeviceptr a, CUdeviceptr b, size_t c), a, b, c)
WRAP(cuMemcpyAsync, (CUdeviceptr a, CUdeviceptr b, size_t c, CUstream d), a, b, c, d)
WRAP(cuMemcpyHtoDAsync_v2, (CUdeviceptr a, const void *b, size_t c, CUstream d), a, b, c, d)
WRAP(cuMemcpyDtoHAsync_v2, (void *a, CUdeviceptr b, size_t c, CUstream d), a, b, c, d)
WRAP(cuMemcpyDtoDAsync_v2, (CUdeviceptr a, CUdeviceptr b, size_t c, CUstream d), a, b, c, d)
WRAP(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *a), a)
WRAP(cuMemsetD8_v2, (CUdeviceptr a, unsigned char b, size_t c), a, b, c)
WRAP(cuMemsetD8Async, (CUdeviceptr a, unsigned char b, size_t c, CUstream d), a, b, c, d)
WRAP(cuMemsetD2D8Async, (CUdeviceptr a, size_t b, unsigned char c, size_t d, size_t e, CUstream f),
     a, b, c, d, e, f)
WRAP(cuStreamCreate, (CUstream *a, unsigned b), a, b)
WRAP(cuStreamCreateWithPriority, (CUstream *a, unsigned b, int c), a, b, c)
WRAP(cuStreamDestroy_v2, (CUstream a), a)
WRAP(cuStreamSynchronize, (CUstream a), a)
WRAP(cuStreamWaitEvent, (CUstream a, CUevent b, unsigned c), a, b, c)
WRAP(cuStreamBeginCapture_v2, (CUstream a, CUstreamCaptureMode b), a, b)
WRAP(cuStreamEndCapture, (CUstream a, CUgraph *b), a, b)
WRAP(cuEventCreate, (CUevent *a, unsigned b), a, b)
WRAP(cuEventDestroy_v2, (CUevent a), a)
WRAP(cuEventRecord, (CUevent a, CUstream b), a, b)
WRAP(cuEventRecordWithFlags, (CUevent a, CUstream b, unsigned c), a, b, c)
WRAP(cuEventSynchronize, (CUevent a), a)
WRAP(cuEventElapsedTime_v2, (float *a, CUevent b, CUevent c), a, b, c)
WRAP(cuGraphDestroy, (CUgraph a), a)
WRAP(cuGraphInstantiateWithFlags, (CUgraphExec *a, CUgraph b, unsigned long long c), a, b, c)
WRAP(cuGraphLaunch, (CUgraphExec a, CUstream b), a, b)
WRAP(cuGraphExecDestroy, (CUgraphExec a), a)
WRAP(cuGraphExecUpdate_v2, (CUgraphExec a, CUgraph b, CUgraphExecUpdateResultInfo *c), a, b, c)
WRAP(cuGraphExecKernelNodeSetParams_v2, (CUgraphExec a, CUgraphNode b,
     const CUDA_KERNEL_NODE_PARAMS *c), a, b, c)
WRAP(cuGraphNodeSetEnabled, (CUgraphExec a, CUgraphNode b, unsigned c), a, b, c)
WRAP(cuGraphNodeGetEnabled, (CUgraphExec a, CUgraphNode b, unsigned *c), a, b, c)
/* clang-format on */

CUresult cuCtxSynchronize(void)
{
    stand_in_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, __func__, NULL, NULL);
    CUresult result = OF_MOCK(cuCtxSynchronize)();
    stand_in_call(CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize, __func__, NULL, &result);
    return result;
}
