/* Loading libraries, and finding what is in them. */
#include "driver/api/enter.h"
#include "driver/state/context.h"
#include "driver/state/device.h"
#include "driver/state/shutdown.h"
#include "driver/work/contexts.h"
#include "frameworks/accepted.h"

/* Opens a call on the library `handle`, and declares it as `found`. */
#define ENTER_LIBRARY(type)                                                                        \
    LK_ENTER(type, LK_NEEDS_INIT);                                                                 \
    lk_library *found = NULL;                                                                      \
    LK_CHECK(lk_library_find(handle, &found))

/* Likewise for a kernel. */
#define ENTER_KERNEL(type)                                                                         \
    LK_ENTER(type, LK_NEEDS_INIT);                                                                 \
    lk_library_kernel *found = NULL;                                                               \
    LK_CHECK(lk_kernel_find(handle, &found))

static CUresult read_code(const void *image, size_t size, lk_device_code *code)
{
    lk_error err;
    if (!lk_framework_runs_any_image(image))
        return lk_image_code(image, size, code);
    return lk_image_read(image, size, 0, code, &err) == LK_OK ? CUDA_SUCCESS
                                                              : lk_refuse_image(false, &err);
}

static CUresult load(void *target, const void *image, size_t size)
{
    CUlibrary *out = target;
    LK_VALID(out && image);
    lk_device_code source = {0};
    lk_ptx_module *catalogue = NULL;
    lk_error err;
    CUresult result = read_code(image, size, &source);
    if (result == CUDA_SUCCESS &&
        lk_module_load(lk_text_string(&source.ptx), source.ptx.length,
                       lk_driver.settings.compute_capability, &catalogue, &err) != LK_OK)
        result = lk_refuse_image(true, &err);
    if (result != CUDA_SUCCESS) {
        lk_device_code_free(&source);
        return result;
    }
    lk_library *loaded = lk_object_create(LK_LIBRARY, sizeof *loaded, NULL, NULL);
    loaded->source = source;
    loaded->catalogue = catalogue;
    if (strstr(lk_call.name, "LibraryLoad")) /* else the runtime loads it for itself */
        lk_object_entrust(&loaded->object);
    *out = loaded->object.handle;
    return CUDA_SUCCESS;
}

/* The options tune a compiler that the mock does not have. */
CUresult cuLibraryLoadData(CUlibrary *out, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID((!jit_count || (jit_options && jit_values)) && (!count || (options && values)));
    return load(out, image, LK_IMAGE_SIZE_UNKNOWN);
}

CUresult cuLibraryLoadFromFile(CUlibrary *out, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned jit_count, CUlibraryOption *options,
                               void **values, unsigned count)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_INIT);
    LK_VALID((!jit_count || (jit_options && jit_values)) && (!count || (options && values)));
    return lk_image_from_file(path, load, out);
}

CUresult cuLibraryUnload(CUlibrary handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_library *found = NULL;
    LK_REQUIRE(handle, CUDA_ERROR_INVALID_HANDLE);
    for (lk_loaded_module *each = lk_object_first(LK_MODULE); each;) {
        if (each->library != handle) {
            each = lk_object_next(each);
            continue;
        }
        LK_CHECK(lk_module_close(each));
        each = lk_object_first(LK_MODULE);
    }
    LK_CHECK(lk_library_find(handle, &found));
    for (size_t i = 0; i < found->kernels.count; i++)
        lk_object_free(&found->kernels.items[i]->object);
    LK_LIST_FREE(found->kernels);
    lk_module_destroy(found->catalogue);
    lk_device_code_free(&found->source);
    lk_object_free(&found->object);
    return lk_shutdown_check();
}

CUresult cuLibraryGetKernel(CUkernel *out, CUlibrary handle, const char *name)
{
    ENTER_LIBRARY(LK_CALL_CREATE);
    lk_ptx_kernel *code = NULL;
    LK_VALID(out);
    LK_CHECK(lk_kernel_named(found->catalogue, name, &code));
    *out = lk_library_kernel_handle(found, code);
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary handle)
{
    ENTER_LIBRARY(LK_CALL_QUERY);
    return lk_kernel_count(found->catalogue, count);
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned count, CUlibrary handle)
{
    ENTER_LIBRARY(LK_CALL_QUERY);
    LK_VALID(kernels);
    for (size_t i = 0; i < count && i < lk_module_kernel_count(found->catalogue); i++)
        kernels[i] = lk_library_kernel_handle(found, lk_module_kernel(found->catalogue, i));
    return CUDA_SUCCESS;
}

static CUresult current_instance(CUlibrary handle, lk_loaded_module **out)
{
    lk_library *found = NULL;
    LK_CHECK(lk_library_find(handle, &found));
    return lk_library_instance(found, lk_context_current(), out);
}

CUresult cuLibraryGetModule(CUmodule *out, CUlibrary handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_loaded_module *module = NULL;
    LK_VALID(out);
    LK_CHECK(current_instance(handle, &module));
    *out = module->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary handle, const char *name)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_loaded_module *module = NULL;
    LK_CHECK(current_instance(handle, &module));
    return lk_module_symbol(module, name, address, bytes);
}

CUresult cuLibraryGetManaged(CUdeviceptr *address, size_t *bytes, CUlibrary handle,
                             const char *name)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    CUdeviceptr found = 0;
    LK_CHECK(cuLibraryGetGlobal(&found, NULL, handle, name));
    LK_REQUIRE(lk_buffer_at(found)->kind == LK_BUFFER_MANAGED, CUDA_ERROR_NOT_FOUND);
    return cuLibraryGetGlobal(address, bytes, handle, name);
}

CUresult cuKernelGetFunction(CUfunction *out, CUkernel handle)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_function *function = NULL;
    LK_VALID(out);
    LK_CHECK(lk_kernel_function(handle, NULL, &function));
    *out = function->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetLibrary(CUlibrary *out, CUkernel handle)
{
    ENTER_KERNEL(LK_CALL_QUERY);
    LK_VALID(out);
    *out = found->owner->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel handle)
{
    ENTER_KERNEL(LK_CALL_QUERY);
    LK_VALID(name);
    *name = lk_ptx_kernel_signature(found->code)->name;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetParamInfo(CUkernel handle, size_t index, size_t *offset, size_t *size)
{
    ENTER_KERNEL(LK_CALL_QUERY);
    return lk_signature_param(lk_ptx_kernel_signature(found->code), index, offset, size);
}

/* Properties come from an instance, since decoding needs the addresses of the variables. */
static CUresult on_device(CUkernel handle, CUdevice device, lk_library_kernel **found,
                          lk_function **function)
{
    LK_CHECK(lk_kernel_find(handle, found));
    LK_CHECK(lk_device_check(device));
    if (!lk_context_current())
        return lk_refuse_unsupported("no current context");
    LK_CHECK(lk_kernel_function(handle, NULL, function));
    return lk_function_decode(*function);
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel handle,
                              CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_library_kernel *found = NULL;
    lk_function *function = NULL;
    LK_CHECK(on_device(handle, device, &found, &function));
    lk_function view = *function;
    view.own = LK_FUNCTION_DEFAULTS;
    view.inherited = &found->settings[device];
    return lk_function_attribute(&view, attribute, value);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel handle,
                              CUdevice device)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_library_kernel *found = NULL;
    lk_function *function = NULL;
    LK_CHECK(on_device(handle, device, &found, &function));
    return lk_function_set(function, &found->settings[device], attribute, value);
}

CUresult cuKernelSetCacheConfig(CUkernel handle, CUfunc_cache config, CUdevice device)
{
    ENTER_KERNEL(LK_CALL_QUERY);
    LK_VALID(config <= CU_FUNC_CACHE_PREFER_EQUAL);
    return lk_device_check(device);
}
