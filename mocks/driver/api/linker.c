/* The driver's linker. Its "cubin" is the PTX of its inputs, which the reader links. */
#include "driver/api/enter.h"
#include "driver/state/module.h"

#include <ctype.h>
#include <internal/convert.h>

typedef struct {
    lk_object object;
    lk_jit_log log;
    lk_device_code linked;
    LK_LIST(lk_device_code) members; /* of static libraries, until they are needed */
} linker;

CUresult cuLinkCreate_v2(unsigned count, CUjit_option *options, void **values, CUlinkState *out)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    lk_jit_log log;
    LK_VALID(out);
    LK_CHECK(lk_jit_log_open(&log, count, options, values));
    linker *state = lk_object_create(LK_LINKER, sizeof *state, NULL, NULL);
    state->log = log;
    lk_object_entrust(&state->object);
    *out = state->object.handle;
    return CUDA_SUCCESS;
}

static CUresult find_linker(CUlinkState handle, linker **out)
{
    *out = lk_object_find(handle, LK_LINKER);
    LK_REQUIRE(*out, CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

static CUresult add_image(void *target, const void *image, size_t size)
{
    linker *state = target;
    LK_VALID(image && size);
    return lk_jit_log_explain(&state->log, lk_image_code(image, size, &state->linked));
}

static void keep_member(void *target, lk_device_code code)
{
    linker *state = target;
    LK_PUSH(state->members, code);
}

static CUresult add_archive(void *target, const void *image, size_t size)
{
    lk_error err;
    LK_VALID(image && size);
    if (lk_image_read_archive(image, size, lk_driver.settings.compute_capability, keep_member,
                              target, &err) != LK_OK)
        return lk_refuse_image(false, &err);
    return CUDA_SUCCESS;
}

static CUresult begin_input(CUlinkState handle, CUjitInputType type, unsigned count,
                            const CUjit_option *options, void **values, linker **out)
{
    LK_CHECK(lk_jit_log_open(&(lk_jit_log){0}, count, options, values));
    LK_CHECK(find_linker(handle, out));
    return type > CU_JIT_INPUT_LIBRARY ? lk_refuse_unsupported("NVVM input") : CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState handle, CUjitInputType type, void *data, size_t size,
                          const char *name, unsigned count, CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    (void)name;
    linker *state = NULL;
    LK_CHECK(begin_input(handle, type, count, options, values, &state));
    return (type == CU_JIT_INPUT_LIBRARY ? add_archive : add_image)(state, data, size);
}

CUresult cuLinkAddFile_v2(CUlinkState handle, CUjitInputType type, const char *path, unsigned count,
                          CUjit_option *options, void **values)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    linker *state = NULL;
    LK_CHECK(begin_input(handle, type, count, options, values, &state));
    return lk_image_from_file(path, type == CU_JIT_INPUT_LIBRARY ? add_archive : add_image, state);
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == '$';
}

/* Whether the name stands on a line that starts with a linkage other than .extern. */
static bool exports(const lk_text *ptx, const char *name, size_t length)
{
    const char *end = ptx->data + ptx->length;
    for (const char *at = ptx->data + 1;
         at < end && (at = memmem(at, (size_t)(end - at), name, length)); at++) {
        const char *line = at;
        while (line > ptx->data && line[-1] != '\n')
            line--;
        line += strspn(line, " \t");
        if (!is_in_name(at[-1]) && !is_in_name(at[length]) &&
            !memchr(line, '=', (size_t)(at - line)) &&
            (lk_starts_with(line, ".visible") || lk_starts_with(line, ".weak") ||
             lk_starts_with(line, ".common")))
            return true;
    }
    return false;
}

static bool take_member(linker *state, const char *name, size_t length)
{
    for (size_t i = 0; i < state->members.count; i++) {
        lk_device_code *member = &state->members.items[i];
        if (!exports(&member->ptx, name, length))
            continue;
        lk_text_printf(&state->linked.ptx, "\n%s", member->ptx.data);
        lk_must(!state->linked.ptx.failed);
        lk_device_code_free(member);
        LK_REMOVE(state->members, i);
        return true;
    }
    return false;
}

/* Takes a member for each name that is lacking. The driver's own functions are missed only if a
 * kernel reaches them. */
static CUresult resolve(linker *state)
{
    CUresult result = CUDA_SUCCESS;
    for (bool grew = true; grew;) {
        lk_ptx_module *module = NULL;
        lk_error err;
        size_t length = 0;
        if (lk_module_load(state->linked.ptx.data, state->linked.ptx.length,
                           lk_driver.settings.compute_capability, &module, &err) != LK_OK) {
            lk_explain("%s", err.message);
            return strstr(err.message, "defined twice") ? lk_refuse(CUDA_ERROR_INVALID_SOURCE)
                                                        : lk_refuse_image(true, &err);
        }
        const char *name = lk_module_unresolved(module, &length);
        grew = name && take_member(state, name, length);
        if (name && !grew && !lk_starts_with(name + strspn(name, "_"), "cuda")) {
            lk_explain("Undefined reference to '%.*s'", (int)length, name);
            result = lk_refuse(CUDA_ERROR_INVALID_SOURCE);
        }
        lk_module_destroy(module);
    }
    return result;
}

CUresult cuLinkComplete(CUlinkState handle, void **image, size_t *size)
{
    LK_ENTER(LK_CALL_CREATE, LK_NEEDS_CONTEXT);
    linker *state = NULL;
    LK_CHECK(find_linker(handle, &state));
    LK_VALID(image && state->linked.ptx.data);
    LK_CHECK(lk_jit_log_explain(&state->log, resolve(state)));
    *image = state->linked.ptx.data;
    if (size)
        *size = state->linked.ptx.length + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState handle)
{
    LK_ENTER(LK_CALL_RELEASE, LK_NEEDS_INIT);
    linker *state = NULL;
    LK_CHECK(find_linker(handle, &state));
    for (size_t i = 0; i < state->members.count; i++)
        lk_device_code_free(&state->members.items[i]);
    LK_LIST_FREE(state->members);
    lk_device_code_free(&state->linked);
    lk_object_free(&state->object);
    return CUDA_SUCCESS;
}
