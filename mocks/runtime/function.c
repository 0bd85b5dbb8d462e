/* Kernels before their launch: the <<<>>> configuration, attributes, occupancy and libraries. */
#include "function.h"

#include "registry.h"

typedef struct {
    dim3 grid, block;
    size_t shared;
    cudaStream_t stream;
} configuration;

/* A stack, because a kernel's argument may itself be computed by a launch. */
enum { DEEPEST_NESTING = 64 };
static _Thread_local configuration configurations[DEEPEST_NESTING];
static _Thread_local size_t depth;
static _Thread_local bool popped;

EXPORTED unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared,
                                              cudaStream_t stream)
{
    if (depth == DEEPEST_NESTING)
        return (unsigned)lk_runtime_unsupported(
            "launches are nested more than %d deep in each other's arguments", DEEPEST_NESTING);
    configurations[depth++] = (configuration){grid, block, shared, stream};
    return 0;
}

EXPORTED cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                                cudaStream_t *stream)
{
    if (depth == 0) {
        lk_runtime_enter("cudaLaunchKernel", LK_CALL_QUERY, false);
        return lk_runtime_leave(cudaErrorMissingConfiguration);
    }
    const configuration *top = &configurations[--depth];
    *grid = top->grid;
    *block = top->block;
    *shared = top->shared;
    *stream = top->stream;
    popped = true;
    return cudaSuccess;
}

bool lk_runtime_launch_is_of_stub(void)
{
    const bool answer = popped;
    popped = false;
    return answer;
}

/* The stub asks once and ignores a failure, so the lookup waits until the launch. */
EXPORTED cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *entry)
{
    *kernel = (cudaKernel_t)entry;
    return cudaSuccess;
}

/* An entry point with the parameter `entry`, whose body sees that kernel as `function`. */
#define FUNCTION_ENTRY(name, parameters, body)                                                     \
    cudaError_t name parameters                                                                    \
    {                                                                                              \
        CUfunction function = NULL;                                                                \
        int refusal = lk_runtime_enter(#name, LK_CALL_QUERY, true);                                \
        if (!refusal)                                                                              \
            refusal = lk_runtime_function(entry, &function);                                       \
        return lk_runtime_leave(refusal ? refusal : (int)(body));                                  \
    }

static int get_attributes(struct cudaFuncAttributes *out, CUfunction function)
{
    if (!out)
        return cudaErrorInvalidValue;
    int shared = 0, constant = 0, local = 0;
    *out = (struct cudaFuncAttributes){0};
    const struct {
        int *value;
        CUfunction_attribute id;
    } asked[] = {
        {&shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
        {&constant, CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES},
        {&local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES},
        {&out->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&out->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS},
        {&out->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION},
        {&out->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION},
        {&out->cacheModeCA, CU_FUNC_ATTRIBUTE_CACHE_MODE_CA},
        {&out->maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
        {&out->preferredShmemCarveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT},
    };
    for (size_t i = 0; i < LK_COUNT(asked); i++)
        TRY(cuFuncGetAttribute(asked[i].value, asked[i].id, function));
    out->sharedSizeBytes = (size_t)shared;
    out->constSizeBytes = (size_t)constant;
    out->localSizeBytes = (size_t)local;
    return cudaSuccess;
}

FUNCTION_ENTRY(cudaFuncGetAttributes, (struct cudaFuncAttributes * out, const void *entry),
               get_attributes(out, function))
FUNCTION_ENTRY(cudaFuncSetAttribute, (const void *entry, enum cudaFuncAttribute id, int value),
               cuFuncSetAttribute(function, (CUfunction_attribute)id, value))
FUNCTION_ENTRY(cudaFuncSetCacheConfig, (const void *entry, enum cudaFuncCache choice),
               cuFuncSetCacheConfig(function, (CUfunc_cache)choice))
FUNCTION_ENTRY(cudaFuncSetSharedMemConfig, (const void *entry, enum cudaSharedMemConfig choice),
               cuFuncSetSharedMemConfig(function, (CUsharedconfig)choice))
FUNCTION_ENTRY(cudaFuncGetName, (const char **name, const void *entry),
               cuFuncGetName(name, function))
FUNCTION_ENTRY(cudaFuncGetParamInfo,
               (const void *entry, size_t index, size_t *offset, size_t *size),
               cuFuncGetParamInfo(function, index, offset, size))
FUNCTION_ENTRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor,
               (int *blocks, const void *entry, int threads, size_t shared),
               cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared))
FUNCTION_ENTRY(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
               (int *blocks, const void *entry, int threads, size_t shared, unsigned flags),
               cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                    shared, flags))
FUNCTION_ENTRY(cudaOccupancyAvailableDynamicSMemPerBlock,
               (size_t *shared, const void *entry, int blocks, int threads),
               cuOccupancyAvailableDynamicSMemPerBlock(shared, function, blocks, threads))

ENTRY(QUERY, cudaGetFuncBySymbol, (cudaFunction_t * function, const void *entry),
      function ? lk_runtime_function(entry, function) : cudaErrorInvalidValue)
ENTRY(QUERY, cudaGetKernel, (cudaKernel_t * kernel, const void *entry),
      kernel ? lk_runtime_kernel(entry, kernel) : cudaErrorInvalidValue)
ENTRY(QUERY, cudaKernelSetAttributeForDevice,
      (cudaKernel_t kernel, enum cudaFuncAttribute id, int value, int device),
      cuKernelSetAttribute((CUfunction_attribute)id, value, kernel, device))

ENTRY(CREATE, cudaLibraryLoadData,
      (cudaLibrary_t * library, const void *image, enum cudaJitOption *jit, void **jit_values,
       unsigned jit_count, enum cudaLibraryOption *options, void **values, unsigned count),
      cuLibraryLoadData(library, image, (CUjit_option *)jit, jit_values, jit_count,
                        (CUlibraryOption *)options, values, count))
ENTRY(CREATE, cudaLibraryLoadFromFile,
      (cudaLibrary_t * library, const char *path, enum cudaJitOption *jit, void **jit_values,
       unsigned jit_count, enum cudaLibraryOption *options, void **values, unsigned count),
      cuLibraryLoadFromFile(library, path, (CUjit_option *)jit, jit_values, jit_count,
                            (CUlibraryOption *)options, values, count))
ENTRY(RELEASE, cudaLibraryUnload, (cudaLibrary_t library), cuLibraryUnload(library))
ENTRY(CREATE, cudaLibraryGetKernel,
      (cudaKernel_t * kernel, cudaLibrary_t library, const char *name),
      cuLibraryGetKernel(kernel, library, name))
ENTRY(QUERY, cudaLibraryGetKernelCount, (unsigned *count, cudaLibrary_t library),
      cuLibraryGetKernelCount(count, library))
ENTRY(QUERY, cudaLibraryEnumerateKernels,
      (cudaKernel_t * kernels, unsigned count, cudaLibrary_t library),
      cuLibraryEnumerateKernels(kernels, count, library))
ENTRY(CREATE, cudaLibraryGetGlobal,
      (void **d_pointer, size_t *bytes, cudaLibrary_t library, const char *name),
      cuLibraryGetGlobal((CUdeviceptr *)d_pointer, bytes, library, name))
ENTRY(CREATE, cudaLibraryGetManaged,
      (void **pointer, size_t *bytes, cudaLibrary_t library, const char *name),
      cuLibraryGetManaged((CUdeviceptr *)pointer, bytes, library, name))
