/* Prepares a kernel: decodes all that it can call, and lays out its shared memory. */
#include "ptx/read/reader.h"

#include <stdlib.h>

typedef struct {
    lk_ptx_function **functions; /* in order of discovery */
    bool *found;
    size_t count;
} reach;

static void discover(reach *reached, lk_ptx_function *function)
{
    if (function->body && !reached->found[function->index]) {
        reached->found[function->index] = true;
        /* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): each function is found once */
        reached->functions[reached->count++] = function;
    }
}

static lk_status decode_reachable(lk_ptx_kernel *kernel, reach *reached, lk_error *err)
{
    const lk_ptx_module *module = kernel->module;
    bool calls_by_address = false;
    discover(reached, kernel);
    for (size_t i = 0; i < reached->count; i++) {
        LK_TRY(lk_decode_function(reached->functions[i], err));
        const lk_code *code = &reached->functions[i]->code;
        for (size_t call = 0; call < code->call_count; call++) {
            if (code->calls[call].callee) {
                discover(reached, code->calls[call].callee);
            } else if (!calls_by_address) {
                calls_by_address = true;
                for (size_t any = 0; any < module->function_count; any++)
                    if (!module->functions[any]->is_kernel)
                        discover(reached, module->functions[any]);
            }
        }
    }
    return LK_OK;
}

static lk_status lay_out(lk_ptx_kernel *kernel, const reach *reached, lk_error *err)
{
    const lk_ptx_module *module = kernel->module;
    free(kernel->shared);
    kernel->shared_slot_count = (uint32_t)module->shared_count + SHARED_SLOT_FIRST_STATIC;
    kernel->shared = calloc(kernel->shared_slot_count, sizeof *kernel->shared);
    if (!kernel->shared)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory to prepare a kernel");

    const size_t words = kernel->code.register_bytes / NARROW_BYTES;
    lk_ptx_properties *properties = &kernel->properties;
    *properties = (lk_ptx_properties){.local_bytes = kernel->code.frame_bytes,
                                      .registers = words < 16   ? 16
                                                   : words > 64 ? 64
                                                                : (uint32_t)words,
                                      .param_is_read = kernel->param_is_read};
    /* These two run nothing but the user's code, which gets no excuse. */
    if ((strncmp(kernel->signature.name, "_ZN6thrust", 10) == 0 ||
         strncmp(kernel->signature.name, "_ZN3cub", 7) == 0) &&
        !strstr(kernel->signature.name, "8for_each13static_kernel") &&
        !strstr(kernel->signature.name, "16transform_kernel"))
        kernel->traits |= TRAIT_OF_TOOLKIT |
                          (strstr(kernel->signature.name, "ScanTileState") ? TRAIT_LOOKS_BACK : 0);
    lk_shared_place next = {0};
    for (size_t i = 0; i < reached->count; i++) {
        const lk_code *code = &reached->functions[i]->code;
        properties->inexact |= code->inexact;
        kernel->traits |= code->traits;
        if (i > 0)
            kernel->traits |= (code->pointers.counts[0] ? TRAIT_CALLEE_READS : 0) |
                              (code->pointers.counts[1] ? TRAIT_CALLEE_WRITES : 0);
        for (size_t use = 0; use < code->shared_slot_count; use++) {
            const uint32_t slot = code->shared_slots[use];
            if (slot < SHARED_SLOT_FIRST_STATIC || kernel->shared[slot].size)
                continue;
            const uint32_t size = module->shared[slot - SHARED_SLOT_FIRST_STATIC].size;
            next.size = size;
            kernel->shared[slot] = next;
            next = shared_place_after(next);
            properties->shared_bytes += size;
            if (properties->shared_bytes > MAX_SHARED_BYTES)
                return lk_fail(err, LK_ERR_INPUT,
                               "kernel %s has more shared memory than a GPU allows",
                               kernel->signature.name);
        }
    }
    kernel->shared[SHARED_SLOT_DYNAMIC] = next;
    return LK_OK;
}

lk_status lk_ptx_kernel_properties(lk_ptx_kernel *kernel, lk_ptx_properties *out, lk_error *err)
{
    if (!kernel->linked) {
        const size_t most = kernel->module->function_count;
        reach reached = {(lk_ptx_function **)calloc(most, sizeof(lk_ptx_function *)),
                         calloc(most, sizeof(bool)), 0};
        lk_status status = reached.functions && reached.found
                               ? decode_reachable(kernel, &reached, err)
                               : lk_fail(err, LK_ERR_MEMORY, "no host memory to prepare a kernel");
        if (status == LK_OK)
            status = lay_out(kernel, &reached, err);
        free((void *)reached.functions);
        free(reached.found);
        LK_TRY(status);
        kernel->linked = true;
    }
    *out = kernel->properties;
    return LK_OK;
}

lk_status lk_module_check(lk_ptx_module *module, lk_error *err)
{
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->body)
            LK_TRY(lk_decode_function(module->functions[i], err));
    return LK_OK;
}

const char *lk_ptx_exactness_label(unsigned inexact)
{
    static const char *const labels[] = {"exact",
                                         "may-fuse",
                                         "approximate",
                                         "may-fuse,approximate",
                                         "order-dependent",
                                         "may-fuse,order-dependent",
                                         "approximate,order-dependent",
                                         "may-fuse,approximate,order-dependent"};
    return labels[inexact & 7];
}
