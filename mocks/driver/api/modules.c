/* Loading modules and finding what is in them. */
#include "driver/api/enter.h"
#include "driver/state/context.h"
#include "driver/state/module.h"
#include "driver/work/contexts.h"

typedef struct {
    lk_object object;
    char *ptx;
} linker;

static CUresult load(void *target, const void *image, size_t size)
{
    CUmodule *out = target;
    lk_loaded_module *module = NULL;
    LK_VALID(out && image);
    LK_CHECK(lk_module_open(lk_context_current(), image, size, &module));
    lk_object_entrust(&module->object);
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
    LK_CHECK(empty_logs(count, options, values));
    return load(out, image, LK_IMAGE_SIZE_UNKNOWN);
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

/* The linker takes one input, and its "cubin" is that input's PTX. */
CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *out)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    LK_VALID(out);
    LK_CHECK(empty_logs(count, options, values));
    linker *state = lk_object_create(LK_LINKER, sizeof *state, NULL, NULL);
    lk_object_entrust(&state->object);
    *out = state->object.handle;
    return CUDA_SUCCESS;
}

static CUresult add_input(void *target, const void *image, size_t size)
{
    linker *state = target;
    LK_VALID(image && size);
    return lk_image_text(image, size, &state->ptx);
}

static CUresult find_linker(CUlinkState handle, linker **out)
{
    *out = lk_object_find(handle, LK_LINKER);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

static CUresult find_empty_linker(CUlinkState handle, CUjitInputType type, linker **out)
{
    LK_CHECK(find_linker(handle, out));
    if ((*out)->ptx || type > CU_JIT_INPUT_FATBINARY)
        return lk_refuse_unsupported("several inputs, objects or libraries");
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    (void)name;
    linker *state = NULL;
    LK_CHECK(empty_logs(count, options, values));
    LK_CHECK(find_empty_linker(handle, type, &state));
    return add_input(state, data, size);
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    linker *state = NULL;
    LK_CHECK(empty_logs(count, options, values));
    LK_CHECK(find_empty_linker(handle, type, &state));
    return lk_image_from_file(path, add_input, state);
}

CUresult cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    linker *state = NULL;
    LK_CHECK(find_linker(handle, &state));
    LK_VALID(image && state->ptx);
    *image = state->ptx;
    if (size)
        *size = strlen(state->ptx) + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    linker *state = NULL;
    LK_CHECK(find_linker(handle, &state));
    free(state->ptx);
    lk_object_free(&state->object);
    return CUDA_SUCCESS;
}
