/* The attributes of kernels, and how many of their blocks fit on a multiprocessor. */
#include "driver/api/enter.h"
#include "driver/state/device.h"
#include "driver/state/registers.h"

static CUresult find_decoded(CUfunction handle, lk_function **out)
{
    LK_CHECK(lk_function_find(handle, NULL, out));
    return lk_function_decode(*out);
}

static int constant_bytes(const lk_loaded_module *module)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < module->variables.count; i++)
        if (module->variables.items[i]->region.read_only)
            bytes += module->variables.items[i]->region.size;
    return (int)bytes;
}

CUresult lk_function_attribute(const lk_function *function, CUfunction_attribute attribute,
                               int *value)
{
    LK_VALID(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    const lk_function_settings *inherited = function->inherited;
    const int values[CU_FUNC_ATTRIBUTE_MAX] = {
        [CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)function->properties.shared_bytes,
        [CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES] = constant_bytes(function->module),
        [CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)function->properties.local_bytes,
        [CU_FUNC_ATTRIBUTE_PTX_VERSION] = (int)function->signature->target,
        [CU_FUNC_ATTRIBUTE_BINARY_VERSION] = (int)lk_driver.settings.compute_capability,
        [CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] =
            (int)lk_function_max_dynamic_shared(function),
        [CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] =
            function->own.carveout < 0 && inherited ? inherited->carveout : function->own.carveout};
    /* These two may cost a run of ptxas. */
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
        *value = (int)lk_function_fitting_threads(function, lk_function_max_threads(function));
    else if (attribute == CU_FUNC_ATTRIBUTE_NUM_REGS)
        *value = (int)(lk_function_registers(function) ?: function->properties.registers);
    else
        *value = values[attribute];
    return CUDA_SUCCESS;
}

CUresult lk_function_set(const lk_function *function, lk_function_settings *settings,
                         CUfunction_attribute attribute, int value)
{
    const int most = lk_device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0);
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        LK_VALID(value >= 0 && value <= most - (int)function->properties.shared_bytes);
        settings->max_dynamic_shared = value;
        return CUDA_SUCCESS;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
        LK_VALID(value >= -1 && value <= 100);
        settings->carveout = value;
        return CUDA_SUCCESS;
    default:
        LK_VALID(attribute > CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET &&
                 attribute < CU_FUNC_ATTRIBUTE_MAX);
        return lk_refuse_unsupported("thread block clusters");
    }
}

CUresult lk_signature_param(const lk_ptx_signature *signature, size_t index, size_t *offset,
                            size_t *size)
{
    LK_VALID(offset && index < signature->param_count);
    *offset = signature->params[index].offset;
    if (size)
        *size = signature->params[index].size;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    return lk_function_attribute(function, attribute, value);
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    return lk_function_set(function, &function->own, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction handle, CUfunc_cache config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_VALID(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return lk_function_find(handle, NULL, &function);
}

CUresult cuFuncSetSharedMemConfig(CUfunction handle, CUsharedconfig config)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_VALID(config <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
    return lk_function_find(handle, NULL, &function);
}

/* Only cuLaunch, which is not supported, would use these two. PyCUDA calls them all the same. */
CUresult cuFuncSetBlockShape(CUfunction handle, int x, int y, int z)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_VALID(x > 0 && y > 0 && z > 0 && (double)x * y * z <= LK_MAX_BLOCK_THREADS);
    return lk_function_find(handle, NULL, &function);
}

CUresult cuFuncSetSharedSize(CUfunction handle, unsigned bytes)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    LK_VALID(bytes <= lk_function_max_dynamic_shared(function));
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *out, CUfunction handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_function *function = NULL;
    LK_VALID(out);
    LK_CHECK(lk_function_find(handle, NULL, &function));
    *out = function->module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_function *function = NULL;
    LK_VALID(name);
    LK_CHECK(lk_function_find(handle, NULL, &function));
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction handle, size_t index, size_t *offset, size_t *size)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_function *function = NULL;
    LK_CHECK(lk_function_find(handle, NULL, &function));
    return lk_signature_param(function->signature, index, offset, size);
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_function *function = NULL;
    LK_VALID(state);
    *state = CU_FUNCTION_LOADING_STATE_LOADED;
    return lk_function_find(handle, NULL, &function);
}

CUresult cuFuncLoad(CUfunction handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    lk_function *function = NULL;
    return find_decoded(handle, &function);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction handle,
                                                              int threads, size_t shared,
                                                              unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    LK_VALID(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks = lk_function_resident_blocks(function, (unsigned)threads, shared);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                0);
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction handle,
                                                   CUoccupancyB2DSize shared_for, size_t shared,
                                                   int limit, unsigned flags)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    LK_VALID(grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    const int most = (int)lk_function_max_threads(function);
    int best = 0;
    *grid = *block = 0;
    for (int threads = limit && limit < most ? limit : most; threads > 0;
         threads = (threads - 1) / LK_WARP_THREADS * LK_WARP_THREADS) {
        const int blocks = lk_function_resident_blocks(function, (unsigned)threads,
                                                       shared_for ? shared_for(threads) : shared);
        if (blocks * threads > best) {
            best = blocks * threads;
            *grid = blocks * lk_device_attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
            *block = threads;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared, int limit)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared,
                                                     limit, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *shared, CUfunction handle, int blocks,
                                                 int threads)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_CHECK(find_decoded(handle, &function));
    LK_VALID(shared && blocks > 0 && threads > 0 &&
             lk_function_resident_blocks(function, (unsigned)threads, 0) >= blocks);
    *shared = lk_function_max_dynamic_shared(function);
    while (lk_function_resident_blocks(function, (unsigned)threads, *shared) < blocks)
        --*shared;
    return CUDA_SUCCESS;
}
