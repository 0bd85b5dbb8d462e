#include "driver/state/module.h"

#include "control/short_name.h"
#include "driver/state/context.h"
#include "driver/state/counting.h"
#include "driver/state/mutant.h"
#include "trace/lines.h"

#include <stdio.h>
#include <sys/stat.h>

CUresult lk_refuse_image(bool is_ptx, const lk_error *err)
{
    lk_cannot_judge("%s: %s", lk_call.name, err->message);
    lk_explain("%s", err->message);
    if (err->status == LK_ERR_UNAVAILABLE)
        return lk_refuse(CUDA_ERROR_NO_BINARY_FOR_GPU);
    return lk_refuse(is_ptx ? CUDA_ERROR_INVALID_PTX : CUDA_ERROR_INVALID_IMAGE);
}

CUresult lk_image_code(const void *image, size_t size, lk_device_code *code)
{
    lk_error err;
    if (lk_image_read(image, size, lk_driver.settings.compute_capability, code, &err) != LK_OK)
        return lk_refuse_image(false, &err);
    lk_count_code(code);
    return CUDA_SUCCESS;
}

CUresult lk_image_from_file(const char *path,
                            CUresult (*load)(void *target, const void *image, size_t size),
                            void *target)
{
    LK_VALID(path);
    FILE *file = fopen(path, "rbe");
    LK_REQUIRE(file, CUDA_ERROR_FILE_NOT_FOUND);
    struct stat about;
    size_t size =
        fstat(fileno(file), &about) == 0 && S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
    char *image = lk_zeroed(size + 1);
    size = fread(image, 1, size, file);
    (void)fclose(file);
    const CUresult result = load(target, image, size);
    free(image);
    return result;
}

CUresult lk_jit_log_open(lk_jit_log *log, unsigned count, const CUjit_option *options,
                         void **values)
{
    *log = (lk_jit_log){0};
    LK_VALID(count == 0 || (options && values));
    for (unsigned i = 0; i < count; i++) {
        if ((options[i] == CU_JIT_INFO_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER) &&
            values[i])
            *(char *)values[i] = '\0';
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
            log->text = values[i];
        if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
            log->size = (uint32_t)(uintptr_t)values[i];
    }
    return CUDA_SUCCESS;
}

CUresult lk_jit_log_explain(const lk_jit_log *log, CUresult result)
{
    if (result != CUDA_SUCCESS && log->text)
        (void)snprintf(log->text, log->size, "%s", lk_call.refusal);
    return result;
}

CUresult lk_kernel_count(const lk_ptx_module *code, unsigned *count)
{
    LK_VALID(count);
    *count = (unsigned)lk_module_kernel_count(code);
    return CUDA_SUCCESS;
}

CUresult lk_kernel_named(lk_ptx_module *code, const char *name, lk_ptx_kernel **out)
{
    LK_VALID(name);
    *out = lk_module_find_kernel(code, name);
    LK_REQUIRE(*out, CUDA_ERROR_NOT_FOUND);
    return CUDA_SUCCESS;
}

static void destroy_module(lk_object *object)
{
    lk_loaded_module *module = (lk_loaded_module *)object;
    for (size_t i = 0; i < module->functions.count; i++)
        lk_object_free(&module->functions.items[i]->object);
    for (size_t i = 0; i < module->variables.count; i++)
        lk_buffer_destroy(module->variables.items[i]);
    LK_LIST_FREE(module->functions);
    LK_LIST_FREE(module->variables);
    lk_instruction_list_free(module->instructions_run);
    lk_counting_close(module);
    lk_module_destroy(module->code);
    lk_device_code_free(&module->own_source);
    lk_object_free(object);
}

static CUresult place_variables(lk_loaded_module *module)
{
    const size_t count = lk_module_variable_count(module->code);
    for (size_t i = 0; i < count; i++) {
        lk_ptx_variable *variable = lk_module_variable(module->code, i);
        lk_buffer *buffer = NULL;
        LK_CHECK(lk_buffer_reserve(module->object.context,
                                   variable->managed ? LK_BUFFER_MANAGED : LK_BUFFER_DEVICE,
                                   variable->size ? variable->size : 1, 0, &buffer));
        LK_PUSH(module->variables, buffer);
        lk_buffer_name_symbol(buffer, variable->name);
        LK_CHECK(lk_buffer_map(buffer));
        buffer->region.read_only = variable->constant;
        lk_must(lk_byte_set_add(&buffer->region.written, 0, buffer->region.size));
        variable->address = buffer->region.address;
    }
    lk_error err;
    for (size_t i = 0; i < module->variables.count; i++)
        if (lk_module_initialize_variable(module->code, i, module->variables.items[i]->region.data,
                                          &err) != LK_OK)
            return lk_refuse_image(true, &err);
    return CUDA_SUCCESS;
}

/* A driver compiles all of a text as it loads it. A long one is taken for a compiler's, and read
 * only as it is needed. */
static CUresult check_bodies(const lk_loaded_module *module)
{
    enum { LONGEST_CHECKED = 256 << 10 };
    lk_error err;
    if (!module->source->registers.count && module->source->ptx.length <= LONGEST_CHECKED &&
        lk_module_check(module->code, &err) == LK_ERR_INPUT)
        return lk_refuse_image(true, &err);
    return CUDA_SUCCESS;
}

CUresult lk_module_open(lk_context *context, lk_device_code *source, lk_loaded_module **out)
{
    lk_ptx_module *code = NULL;
    lk_error err;
    const lk_text *text = lk_mutant_ptx(&source->ptx);
    const char *ptx = lk_text_string(text);
    if (lk_module_load(ptx, text->length, lk_driver.settings.compute_capability, &code, &err) !=
        LK_OK)
        return lk_refuse_image(strstr(ptx, ".version"), &err);
    if (lk_driver.settings.nan || (lk_mutant() && lk_mutant()->lists))
        lk_module_keep_in_place(code);
    lk_loaded_module *module = lk_object_create(LK_MODULE, sizeof *module, context, destroy_module);
    module->source = source;
    module->code = code;
    lk_counting_open(module);
    CUresult result = place_variables(module);
    if (result == CUDA_SUCCESS)
        result = check_bodies(module);
    if (result == CUDA_SUCCESS)
        *out = module;
    else
        destroy_module(&module->object);
    return result;
}

const char *lockstep_mock_kernel_title(const char *name)
{
    lk_text title = {0};
    lk_text_printf(&title, "kernel ");
    lk_short_name(&title, name);
    lk_must(!title.failed);
    const char *kept = lk_intern(title.data);
    lk_text_free(&title);
    return kept;
}

static const char *traced_name(const char *name)
{
    lk_text plain = {0};
    lk_traced_name(&plain, name);
    lk_must(!plain.failed);
    const char *kept = lk_intern(plain.data);
    lk_text_free(&plain);
    return kept;
}

lk_function *lk_module_function(lk_loaded_module *module, lk_ptx_kernel *code)
{
    for (size_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i]->code == code)
            return module->functions.items[i];
    lk_function *function =
        lk_object_create(LK_FUNCTION, sizeof *function, module->object.context, NULL);
    function->module = module;
    function->code = code;
    function->signature = lk_ptx_kernel_signature(code);
    function->name = lk_intern(function->signature->name);
    function->title = lockstep_mock_kernel_title(function->name);
    function->traced = traced_name(function->name);
    function->own = LK_FUNCTION_DEFAULTS;
    LK_PUSH(module->functions, function);
    return function;
}

CUresult lk_module_symbol(const lk_loaded_module *module, const char *name, CUdeviceptr *address,
                          size_t *bytes)
{
    LK_VALID(name && (address || bytes));
    for (size_t i = 0; i < module->variables.count; i++) {
        const lk_buffer *buffer = module->variables.items[i];
        if (strcmp(buffer->symbol, name) != 0)
            continue;
        if (address)
            *address = buffer->region.address;
        if (bytes)
            *bytes = buffer->region.size;
        return CUDA_SUCCESS;
    }
    return lk_refuse(CUDA_ERROR_NOT_FOUND);
}

CUresult lk_function_decode(lk_function *function)
{
    lk_error err;
    if (!function->decoded &&
        lk_ptx_kernel_properties(function->code, &function->properties, &err) != LK_OK) {
        lk_error_prefix(&err, "%s", function->title);
        return lk_refuse_image(true, &err);
    }
    function->decoded = true;
    return CUDA_SUCCESS;
}
