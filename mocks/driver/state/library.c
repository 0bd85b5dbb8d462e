#include "driver/state/library.h"
#include "driver/state/context.h"

CUresult lk_library_find(CUlibrary handle, lk_library **out)
{
    *out = lk_object_find(handle, LK_LIBRARY);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

CUresult lk_kernel_find(const void *handle, lk_library_kernel **out)
{
    *out = lk_object_find(handle, LK_KERNEL);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

CUresult lk_library_instance(lk_library *source, lk_context *context, lk_loaded_module **out)
{
    LK_CHECK(lk_context_check(context));
    for (*out = lk_object_first(LK_MODULE); *out; *out = lk_object_next(*out))
        if ((*out)->library == source->object.handle && (*out)->object.context == context)
            return CUDA_SUCCESS;
    LK_CHECK(lk_module_open(context, &source->source, out));
    (*out)->library = source->object.handle;
    return CUDA_SUCCESS;
}

CUresult lk_kernel_function(const void *handle, lk_context *context, lk_function **out)
{
    lk_library_kernel *found = NULL;
    LK_CHECK(lk_kernel_find(handle, &found));
    context = context ? context : lk_context_current();
    *out = lk_object_peek(found->latest, LK_FUNCTION);
    if (*out && (*out)->object.context == context)
        return CUDA_SUCCESS;
    lk_loaded_module *module = NULL;
    LK_CHECK(lk_library_instance(found->owner, context, &module));
    const char *name = lk_ptx_kernel_signature(found->code)->name;
    *out = lk_module_function(module, lk_module_find_kernel(module->code, name));
    (*out)->inherited = &found->settings[context->device];
    found->latest = (*out)->object.handle;
    return CUDA_SUCCESS;
}

CUkernel lk_library_kernel_handle(lk_library *owner, lk_ptx_kernel *code)
{
    for (size_t i = 0; i < owner->kernels.count; i++)
        if (owner->kernels.items[i]->code == code)
            return owner->kernels.items[i]->object.handle;
    lk_library_kernel *added = lk_object_create(LK_KERNEL, sizeof *added, NULL, NULL);
    added->owner = owner;
    added->code = code;
    for (size_t i = 0; i < LK_MAX_DEVICES; i++)
        added->settings[i] = LK_FUNCTION_DEFAULTS;
    LK_PUSH(owner->kernels, added);
    return added->object.handle;
}

CUresult lk_function_find(const void *handle, lk_context *context, lk_function **out)
{
    if (lk_object_peek(handle, LK_KERNEL))
        return lk_kernel_function(handle, context, out);
    *out = lk_object_find(handle, LK_FUNCTION);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}
