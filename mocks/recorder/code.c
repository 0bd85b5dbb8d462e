#include "recorder/code.h"

#include "control/short_name.h"
#include "ptx/types.h"
#include "recorder/contexts.h"

#define WRAPPER_MAGIC "\xb1\x43\x62\x46" /* of what nvcc builds into a program */

static lk_table images, modules, kernels; /* by handle */

static void read_now(lk_gpu_image *image, const void *bytes, size_t size)
{
    lk_error err;
    if (lk_image_read(bytes, size, lk_gpu_capability(), &image->code, &err) != LK_OK)
        image->trouble = err;
}

void lk_gpu_image_read(lk_gpu_image *image, const void *bytes, size_t size)
{
    if (size == LK_IMAGE_SIZE_UNKNOWN && strncmp(bytes, WRAPPER_MAGIC, 4) == 0)
        image->unread = bytes;
    else
        read_now(image, bytes, size);
}

void lk_gpu_image_read_file(lk_gpu_image *image, const char *path)
{
    lk_text bytes = {0};
    FILE *file = fopen(path, "rbe");
    char block[1 << 16];
    while (file && !feof(file) && !ferror(file))
        lk_text_append(&bytes, block, fread(block, 1, sizeof block, file));
    if (file)
        (void)fclose(file);
    lk_must(!bytes.failed);
    read_now(image, bytes.data, bytes.length);
    lk_text_free(&bytes);
}

static void *pointer_at(lk_table *table, const void *handle)
{
    return (void *)(uintptr_t)*lk_slot_of(table, handle);
}

lk_gpu_image *lk_gpu_image_of(const void *owner)
{
    if (!pointer_at(&images, owner))
        *lk_slot_of(&images, owner) = (uintptr_t)lk_zeroed(sizeof(lk_gpu_image));
    return pointer_at(&images, owner);
}

static void drop_module(lk_gpu_module *module)
{
    for (size_t i = 0; i < kernels.capacity; i++) {
        lk_gpu_kernel *kernel = (lk_gpu_kernel *)(uintptr_t)kernels.slots[i].value;
        if (kernel && kernel->module == module) {
            *kernel = (lk_gpu_kernel){.name = kernel->name,
                                      .traced = kernel->traced,
                                      .title = kernel->title,
                                      .trouble = "its module has been unloaded"};
            kernels.slots[i].value = 0;
        }
    }
    for (size_t i = 0; module->ptx && i < lk_module_variable_count(module->ptx); i++) {
        lk_gpu_buffer *buffer = lk_gpu_buffer_at(lk_module_variable(module->ptx, i)->address);
        if (buffer && buffer->symbol)
            lk_gpu_buffer_free(buffer);
    }
    lk_module_destroy(module->ptx);
    lk_module_destroy(module->nudged);
    free(module);
}

static void drop_modules(const lk_gpu_image *image, CUcontext context)
{
    for (size_t i = 0; i < modules.capacity; i++) {
        lk_gpu_module *module = (lk_gpu_module *)(uintptr_t)modules.slots[i].value;
        if (module && (image ? module->image == image : module->context == context)) {
            drop_module(module);
            modules.slots[i].value = 0;
        }
    }
}

void lk_gpu_image_drop(const void *owner)
{
    lk_gpu_image *image = pointer_at(&images, owner);
    if (!image)
        return;
    drop_modules(image, NULL);
    lk_device_code_free(&image->code);
    free(image);
    *lk_slot_of(&images, owner) = 0;
}

void lk_gpu_modules_forget(CUcontext context)
{
    drop_modules(NULL, context);
}

static lk_gpu_module *module_of(CUmodule handle, const void *owner)
{
    lk_gpu_module *module = pointer_at(&modules, handle);
    if (!module) {
        module = lk_zeroed(sizeof *module);
        *module =
            (lk_gpu_module){handle, lk_current_context(), .image = pointer_at(&images, owner)};
        *lk_slot_of(&modules, handle) = (uintptr_t)module;
    }
    return module;
}

void lk_gpu_module_adopt(CUmodule module, CUlibrary library)
{
    module_of(module, library);
}

static bool holds_functions(const unsigned char *bytes, uint64_t size)
{
    uint64_t word = 0;
    for (uint64_t at = 0; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        if (word >> 32 == FUNCTION_WINDOW >> 32)
            return true;
    }
    return false;
}

/* The executor has its own addresses for functions, so a table of them is its own too. So is a
 * variable that the GPU's compiler has dropped. */
static lk_status start_variable(lk_gpu_module *module, size_t index, lk_error *err)
{
    const lk_ptx_variable *variable = lk_module_variable(module->ptx, index);
    lk_region *region = lk_memory_find(&lk_gpu_memory, variable->address);
    lk_gpu_buffer *buffer = lk_gpu_buffer_of(region);
    region->read_only = variable->constant;
    if (!region->data || buffer->digests || variable->size > region->size)
        return LK_OK;
    LK_TRY(lk_module_initialize_variable(module->ptx, index, region->data, err));
    buffer->is_private |=
        variable->size <= LK_CHUNK_BYTES && holds_functions(region->data, variable->size);
    lk_must(!buffer->is_private || lk_byte_set_add(&region->written, 0, region->size));
    return LK_OK;
}

static lk_status place_variables(lk_gpu_module *module, lk_error *err)
{
    static uint64_t unused = UINT64_C(1) << 54;
    const size_t count = lk_module_variable_count(module->ptx);
    for (size_t i = 0; i < count; i++) {
        lk_ptx_variable *variable = lk_module_variable(module->ptx, i);
        CUdeviceptr address = 0;
        size_t size = variable->size;
        const bool is_dropped =
            cuModuleGetGlobal(&address, &size, module->handle, variable->name) != CUDA_SUCCESS;
        if (is_dropped)
            address = unused += UINT64_C(1) << 32;
        variable->address = address;
        lk_gpu_variable(address, size, variable->name, variable->managed)->is_private |= is_dropped;
    }
    for (size_t i = 0; i < count; i++)
        LK_TRY(start_variable(module, i, err));
    return LK_OK;
}

static lk_status open_module(lk_gpu_module *module, lk_error *err)
{
    lk_gpu_image *image = module->image;
    if (!image)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "the driver does not show its module's code");
    if (image->unread)
        read_now(image, image->unread, LK_IMAGE_SIZE_UNKNOWN);
    image->unread = NULL;
    if (image->trouble.status != LK_OK)
        return lk_fail(err, image->trouble.status, "%s", image->trouble.message);
    LK_TRY(lk_module_load(lk_text_string(&image->code.ptx), image->code.ptx.length,
                          lk_gpu_capability(), &module->ptx, err));
    return place_variables(module, err);
}

static lk_status find_code(lk_gpu_kernel *kernel, lk_error *err)
{
    lk_gpu_module *module = kernel->module;
    if (!module->ptx && module->trouble.status == LK_OK)
        (void)open_module(module, &module->trouble);
    if (module->trouble.status != LK_OK)
        return lk_fail(err, module->trouble.status, "%s", module->trouble.message);
    lk_ptx_kernel *code = lk_module_find_kernel(module->ptx, kernel->name);
    if (!code)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "its module has no PTX for it");
    LK_TRY(lk_ptx_kernel_properties(code, &kernel->properties, err));
    kernel->code = code;
    kernel->signature = *lk_ptx_kernel_signature(code);
    return LK_OK;
}

static void ask_for_signature(lk_gpu_kernel *kernel)
{
    LK_LIST(lk_ptx_param) params = {0};
    size_t offset = 0, size = 0;
    while (cuFuncGetParamInfo(kernel->handle, params.count, &offset, &size) == CUDA_SUCCESS) {
        LK_PUSH(params, (lk_ptx_param){(uint32_t)offset, (uint32_t)size, LK_PARAM_INTEGER});
        kernel->signature.param_bytes = (uint32_t)(offset + size);
    }
    kernel->signature.params = params.items;
    kernel->signature.param_count = (uint32_t)params.count;
}

static const char *keep(const char *text)
{
    static lk_table texts;
    return lk_table_at(&texts, text)->key;
}

static lk_gpu_kernel *create_kernel(CUfunction function, const char *name, lk_gpu_module *module)
{
    lk_text traced = {0}, title = {0};
    lk_traced_name(&traced, name);
    lk_text_printf(&title, "kernel ");
    lk_short_name(&title, name);
    lk_must(!traced.failed && !title.failed);
    lk_gpu_kernel *kernel = lk_zeroed(sizeof *kernel);
    *kernel =
        (lk_gpu_kernel){function, module, keep(name), keep(traced.data), .title = keep(title.data)};
    lk_text_free(&traced);
    lk_text_free(&title);
    lk_error err;
    if (find_code(kernel, &err) != LK_OK) {
        kernel->trouble = keep(err.message);
        ask_for_signature(kernel);
    }
    return kernel;
}

lk_gpu_kernel *lk_gpu_kernel_of(void *handle)
{
    CUfunction function = handle;
    CUlibrary library = NULL;
    if (!handle || pointer_at(&kernels, handle))
        return pointer_at(&kernels, handle);
    if (cuKernelGetLibrary(&library, handle) == CUDA_SUCCESS &&
        cuKernelGetFunction(&function, handle) != CUDA_SUCCESS)
        return NULL;
    CUmodule module = NULL;
    const char *name = NULL;
    if (!pointer_at(&kernels, function) && cuFuncGetModule(&module, function) == CUDA_SUCCESS &&
        cuFuncGetName(&name, function) == CUDA_SUCCESS) {
        const lk_gpu_kernel *kernel = create_kernel(
            function, name, module_of(module, library ? (void *)library : (void *)module));
        *lk_slot_of(&kernels, function) = (uintptr_t)kernel;
    }
    return pointer_at(&kernels, function);
}
