/* Loading modules and finding what is in them. */
#include "driver/state/context.h"
#include "driver/state/module.h"

typedef struct {
    lk_object object;
    char *ptx;
} linker;

static CUresult load(CUmodule *out, const void *image, size_t size)
{
    lk_loaded_module *module = NULL;
    LK_VALID(out && image);
    LK_CHECK(lk_module_open(lk_context_current(), image, size, &module));
    *out = module->object.handle;
    return CUDA_SUCCESS;
}

/* There is nothing to say, but the program will print the logs. */
static CUresult empty_logs(unsigned count, const CUjit_option *options, void **values)
{
    LK_VALID(count == 0 || (options && values));
    for (unsigned i = 0; i < count; i++)
        if ((options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER) &&
            values[i])
            *(char *)values[i] = '\0';
    return CUDA_SUCCESS;
}

static CUresult find_module(CUmodule handle, lk_loaded_module **out)
{
    *out = lk_object_find(handle, LK_MODULE);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return lk_context_check((*out)->object.context);
}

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
    LK_CHECK(empty_logs(count, options, values));
    return load(out, image, LK_IMAGE_SIZE_UNKNOWN);
}

CUresult cuModuleLoad(CUmodule *out, const char *path)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    char *image = NULL;
    size_t size = 0;
    LK_CHECK(lk_image_from_file(path, &image, &size));
    const CUresult result = load(out, image, size);
    free(image);
    return result;
}

CUresult cuModuleUnload(CUmodule handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    lk_loaded_module *module = NULL;
    LK_CHECK(find_module(handle, &module));
    LK_REQUIRE(!module->library, CUDA_ERROR_NOT_PERMITTED);
    return lk_module_close(module);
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
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_loaded_module *module = NULL;
    LK_VALID(out && name);
    LK_CHECK(find_module(handle, &module));
    lk_ptx_kernel *code = lk_module_find_kernel(module->code, name);
    LK_REQUIRE(code, CUDA_ERROR_NOT_FOUND);
    *out = lk_module_function(module, code)->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_loaded_module *module = NULL;
    LK_CHECK(find_module(handle, &module));
    LK_VALID(count);
    *count = (unsigned)lk_module_kernel_count(module->code);
    return CUDA_SUCCESS;
}

CUresult cuModuleEnumerateFunctions(CUfunction *functions, unsigned count, CUmodule handle)
{
    LK_ENTER(LK_CALL_QUERY, LK_NEEDS_INIT);
    lk_loaded_module *module = NULL;
    LK_CHECK(find_module(handle, &module));
    LK_VALID(functions);
    for (size_t i = 0; i < count && i < lk_module_kernel_count(module->code); i++)
        functions[i] = lk_module_function(module, lk_module_kernel(module->code, i))->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr *address, size_t *bytes, CUmodule handle,
                              const char *name)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_loaded_module *module = NULL;
    LK_CHECK(find_module(handle, &module));
    return lk_module_symbol(module, name, address, bytes);
}

/* The linker takes one input, and its "cubin" is that input's PTX. */
CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *out)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out);
    LK_CHECK(empty_logs(count, options, values));
    const linker *state = lk_object_create(LK_LINKER, sizeof *state, NULL, NULL);
    *out = state->object.handle;
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    (void)name;
    linker *state = lk_object_find(handle, LK_LINKER);
    LK_REQUIRE(state, CUDA_ERROR_INVALID_HANDLE);
    LK_VALID(data && size);
    LK_CHECK(empty_logs(count, options, values));
    if (state->ptx || type > CU_JIT_INPUT_FATBINARY)
        return lk_refuse_unsupported("several inputs, objects or libraries");
    return lk_image_text(data, size, &state->ptx);
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    char *image = NULL;
    size_t size = 0;
    LK_CHECK(lk_image_from_file(path, &image, &size));
    const CUresult result =
        cuLinkAddData_v2(handle, type, image, size, path, count, options, values);
    free(image);
    return result;
}

CUresult cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    const linker *state = lk_object_find(handle, LK_LINKER);
    LK_REQUIRE(state, CUDA_ERROR_INVALID_HANDLE);
    LK_VALID(image && state->ptx);
    *image = state->ptx;
    if (size)
        *size = strlen(state->ptx) + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    linker *state = lk_object_find(handle, LK_LINKER);
    LK_REQUIRE(state, CUDA_ERROR_INVALID_HANDLE);
    free(state->ptx);
    lk_object_free(&state->object);
    return CUDA_SUCCESS;
}
