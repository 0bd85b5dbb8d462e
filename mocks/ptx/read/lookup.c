/* What can be asked of a module once it is loaded. */
#include "ptx/read/reader.h"

#include <stdio.h>
#include <stdlib.h>

size_t lk_module_variable_count(const lk_ptx_module *module)
{
    return module->global_count;
}

lk_ptx_variable *lk_module_variable(lk_ptx_module *module, size_t index)
{
    return &module->globals[index].variable;
}

lk_status lk_module_initialize_variable(lk_ptx_module *module, size_t index, void *data,
                                        lk_error *err)
{
    const lk_module_global *global = &module->globals[index];
    if (!global->initializer)
        return LK_OK;
    lk_lexer lexer = lk_lexer_start(global->initializer, global->initializer_line, err);
    lk_read_initializer(&lexer, module, global, data);
    return lexer.status;
}

size_t lk_module_kernel_count(const lk_ptx_module *module)
{
    return module->kernel_count;
}

lk_ptx_kernel *lk_module_kernel(lk_ptx_module *module, size_t index)
{
    return module->kernels[index];
}

lk_ptx_kernel *lk_module_find_kernel(lk_ptx_module *module, const char *name)
{
    const lk_name wanted = {name, strlen(name)};
    const lk_symbol *symbol = lk_symbols_find(&module->symbols, wanted);
    for (size_t unit = 0; !symbol && unit < module->unit_count; unit++)
        symbol = lk_symbols_find(&module->units[unit], wanted);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        return NULL;
    lk_ptx_function *function = module->functions[symbol->value];
    return function->is_kernel && function->body ? function : NULL;
}

const lk_ptx_signature *lk_ptx_kernel_signature(const lk_ptx_kernel *kernel)
{
    return &kernel->signature;
}

lk_ptx_function *lk_module_function_at(const lk_ptx_module *module, uint64_t address)
{
    const uint64_t index = (address - FUNCTION_WINDOW) / FUNCTION_SPACING;
    return index < module->function_count && address % FUNCTION_SPACING == 0
               ? module->functions[index]
               : NULL;
}

/* A mangled name such as _ZZ6kernelE4tile ends with the variable's own, after its length. */
static lk_name source_name(lk_name mangled)
{
    for (size_t at = 2; strncmp(mangled.text, "_Z", 2) == 0 && at < mangled.length; at++) {
        char *rest;
        const size_t length = strtoul(mangled.text + at, &rest, 10);
        if (length > 0 && length == (size_t)(mangled.text + mangled.length - rest))
            return (lk_name){rest, length};
    }
    return mangled;
}

void lk_module_shared_name(const lk_ptx_module *module, uint32_t slot, char *name, size_t size)
{
    if (slot < SHARED_SLOT_FIRST_STATIC) {
        (void)snprintf(name, size, "%s shared memory",
                       slot == SHARED_SLOT_DYNAMIC ? "dynamic" : "reserved");
        return;
    }
    const lk_name variable = source_name(module->shared[slot - SHARED_SLOT_FIRST_STATIC].name);
    (void)snprintf(name, size, "shared variable %.*s", (int)variable.length, variable.text);
}

uint32_t lk_module_file(const lk_ptx_module *module, uint32_t unit, uint32_t number)
{
    size_t low = 0, high = module->file_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (module->files[middle].unit < unit)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < module->file_count && module->files[low].unit == unit; low++)
        if (module->files[low].number == number)
            return (uint32_t)low + 1;
    return 0;
}

void lk_module_place(const lk_ptx_module *module, uint32_t site, char *place, size_t size)
{
    const lk_site *where = &module->sites[site];
    const lk_name path = where->file ? module->files[where->file - 1].path : (lk_name){"", 0};
    /* Of a path that does not fit, the end says the most. */
    const size_t cut = path.length + 12 > size ? path.length + 12 - size : 0;
    if (path.length > cut)
        (void)snprintf(place, size, "%.*s:%u", (int)(path.length - cut), path.text + cut,
                       where->line);
    else
        (void)snprintf(place, size, "PTX line %u", where->ptx_line);
}

const lk_site *lk_module_site(const lk_ptx_module *module, uint32_t site)
{
    return &module->sites[site];
}

const char *lk_module_unresolved(const lk_ptx_module *module, size_t *length)
{
    for (size_t i = 0; i < module->symbols.count; i++) {
        const lk_symbol *symbol =
            lk_symbols_find(&module->symbols, module->symbols.symbols[i].name);
        const bool missing = symbol->kind == SYMBOL_FUNCTION
                                 ? !module->functions[symbol->value]->body &&
                                       !lk_name_in(symbol->name, "vprintf malloc free __assertfail")
                                 : symbol->kind == SYMBOL_UNSUPPORTED && symbol->type != TYPE_NONE;
        if (missing) {
            *length = symbol->name.length;
            return symbol->name.text;
        }
    }
    return NULL;
}
