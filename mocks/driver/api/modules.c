/* Loading modules and finding what is in them. */
#include "driver/api/enter.h"
#include "driver/state/context.h"
#include "driver/state/module.h"
#include "driver/state/shutdown.h"
#include "driver/work/contexts.h"

static CUresult load(void *target, const void *image, size_t size)
{
    CUmodule *out = target;
    lk_loaded_module *module = NULL;
    LK_VALID(out && image);
    lk_device_code source = {0};
    CUresult result = lk_image_code(image, size, &source);
    if (result == CUDA_SUCCESS)
        result = lk_module_open(lk_context_current(), &source, &module);
    if (result != CUDA_SUCCESS) {
        lk_device_code_free(&source);
        return result;
    }
    module->own_source = source;
    module->source = &module->own_source;
    lk_object_entrust(&module->object);
    *out = module->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find_module(CUmodule handle, lk_loaded_module **out)
{
    *out = lk_object_find(handle, LK_MODULE);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return lk_context_check((*out)->object.context);
}

/* Opens a call on the module `handle`, and declares `module`. */
#define ENTER_MODULE(type, needs)                                                                  \
    LK_ENTER(type, needs);                                                                         \
    lk_loaded_module *module = NULL;                                                               \
    LK_CHECK(find_module(handle, &module))

CUresult cuModuleLoadData(CUmodule *out, const void *image)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    return load(out, image, LK_IMAGE_SIZE_UNKNOWN);
}

CUresult cuModuleLoadFatBinary(CUmodule *out, const void *image)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    return load(out, image, LK_IMAGE_SIZE_UNKNOWN);
}

CUresult cuModuleLoadDataEx(CUmodule *out, const void *image, unsigned count, CUjit_option *options,
                            void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_jit_log log;
    LK_CHECK(lk_jit_log_open(&log, count, options, values));
    return lk_jit_log_explain(&log, load(out, image, LK_IMAGE_SIZE_UNKNOWN));
}

CUresult cuModuleLoad(CUmodule *out, const char *path)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    return lk_image_from_file(path, load, out);
}

CUresult cuModuleUnload(CUmodule handle)
{
    ENTER_MODULE(LK_CALL_RELEASE, LK_NEEDS_INIT);
    LK_REQUIRE(!module->library, CUDA_ERROR_NOT_PERMITTED);
    LK_CHECK(lk_module_close(module));
    return lk_shutdown_check();
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(mode);
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *out, CUmodule handle, const char *name)
{
    ENTER_MODULE(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_ptx_kernel *code = NULL;
    LK_VALID(out);
    LK_CHECK(lk_kernel_named(module->code, name, &code));
    *out = lk_module_function(module, code)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    ENTER_MODULE(LK_CALL_QUERY, LK_NEEDS_INIT);
    return lk_kernel_count(module->code, count);
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule handle)
{
    ENTER_MODULE(LK_CALL_QUERY, LK_NEEDS_INIT);
    LK_VALID(functions);
    for (size_t i = 0; i < count && i < lk_module_kernel_count(module->code); i++)
        functions[i] = lk_module_function(module, lk_module_kernel(module->code, i))->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name)
{
    ENTER_MODULE(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    return lk_module_symbol(module, name, address, bytes);
}
