/* The top level of a PTX module. */
#include "ptx/read/reader.h"

#include <internal/list.h>
#include <stdio.h>

static char *copy_name(lk_lexer *lexer, lk_name name)
{
    return lk_lexer_need(lexer, strndup(name.text, name.length));
}

static void free_function(lk_ptx_function *function)
{
    free((void *)function->signature.name);
    free((void *)function->signature.params);
    lk_code_clear(&function->code);
    free(function->param_is_read);
    free(function->shared);
}

/* The entry that a prototype made, or a new one. */
static lk_ptx_function *function_named(lk_lexer *lexer, lk_ptx_module *module, lk_name name)
{
    const lk_symbol *known = lk_symbols_find(&module->symbols, name);
    if (known && known->kind == SYMBOL_FUNCTION)
        return module->functions[known->value];
    lk_ptx_function *function = lk_lexer_need(lexer, calloc(1, sizeof *function));
    lk_ptx_function **entry =
        function ? lk_lexer_need(lexer, LK_APPEND(module->functions, module->function_count))
                 : NULL;
    if (!entry) {
        free(function);
        return NULL;
    }
    *entry = function;
    function->index = (uint32_t)module->function_count - 1;
    const lk_symbol symbol = {.name = name, .kind = SYMBOL_FUNCTION, .value = function->index};
    lk_lexer_need(lexer, lk_symbols_add(&module->symbols, symbol));
    return function;
}

static void read_function(lk_lexer *lexer, lk_ptx_module *module)
{
    lk_ptx_function read = {.module = module, .is_kernel = lk_lexer_at(lexer, ".entry")};
    lk_lexer_next(lexer);
    read.header = lexer->token.text;
    read.header_line = lexer->line;
    const lk_name name = lk_read_header(lexer, &read, NULL);
    read.signature.name = copy_name(lexer, name);
    read.signature.target = module->target;
    read.body = lk_lexer_at(lexer, "{") ? lexer->token.text : NULL;

    lk_ptx_function *function = function_named(lexer, module, name);
    if (function && function->body && read.body)
        lk_lexer_fail(lexer, "a function is defined twice");
    if (read.body)
        lk_lexer_skip_braces(lexer);
    else
        lk_lexer_expect(lexer, ";");
    if (!function || function->body) {
        free_function(&read);
        return;
    }
    read.index = function->index;
    free_function(function);
    *function = read;
    if (read.is_kernel && read.body) {
        lk_ptx_function **kernel =
            lk_lexer_need(lexer, LK_APPEND(module->kernels, module->kernel_count));
        if (kernel)
            *kernel = function;
    }
}

static uint32_t add_global(lk_lexer *lexer, lk_ptx_module *module, const lk_declaration *declared)
{
    lk_module_global *global =
        lk_lexer_need(lexer, LK_APPEND(module->globals, module->global_count));
    if (!global)
        return 0;
    global->type = declared->type;
    global->variable = (lk_ptx_variable){.name = copy_name(lexer, declared->name),
                                         .size = declared->size,
                                         .alignment = declared->alignment,
                                         .constant = declared->space == SPACE_CONST,
                                         .managed = declared->managed};
    if (lk_lexer_accept(lexer, "=")) {
        global->initializer = lexer->token.text;
        global->initializer_line = lexer->line;
        const uint64_t size = lk_read_initializer(lexer, module, global, NULL);
        if (declared->size == 0)
            global->variable.size = size;
        else if (size > declared->size)
            lk_lexer_fail(lexer, "an initial value is larger than its variable");
    }
    if (global->variable.size == 0)
        global->variable.size = 1;
    return (uint32_t)module->global_count - 1;
}

static void read_variables(lk_lexer *lexer, lk_ptx_module *module, bool external)
{
    lk_declaration declared = lk_read_declaration(lexer);
    const bool in_device_memory = declared.space == SPACE_GLOBAL || declared.space == SPACE_CONST;
    do {
        lk_read_declarator(lexer, &declared);
        lk_symbol symbol = {.name = declared.name, .kind = SYMBOL_UNSUPPORTED};
        if (declared.space == SPACE_SHARED) {
            if (declared.size > MAX_SHARED_BYTES)
                lk_lexer_fail(lexer, "a shared variable is larger than a GPU allows");
            symbol.kind = SYMBOL_SHARED;
            symbol.size = (uint32_t)declared.size;
            symbol.value = external ? SHARED_SLOT_DYNAMIC : 0;
        } else if (in_device_memory && !external && declared.type != TYPE_NONE) {
            symbol.kind = SYMBOL_GLOBAL;
            symbol.value = add_global(lexer, module, &declared);
        } else if (lk_symbols_find(&module->symbols, declared.name)) {
            continue;
        }
        lk_lexer_need(lexer, lk_symbols_add(&module->symbols, symbol));
    } while (lk_lexer_accept(lexer, ","));
    lk_lexer_expect(lexer, ";");
}

static void read_file_name(lk_lexer *lexer, lk_ptx_module *module)
{
    const uint32_t line = lexer->line;
    const uint32_t number = (uint32_t)lk_lexer_count(lexer, UINT32_MAX);
    if (lexer->kind != TOKEN_STRING) {
        lk_lexer_fail(lexer, "expected a file name");
        return;
    }
    lk_source_file *file = lk_lexer_need(lexer, LK_APPEND(module->files, module->file_count));
    if (file)
        *file = (lk_source_file){number, {lexer->token.text + 1, lexer->token.length - 2}};
    lk_lexer_skip_line(lexer, line);
}

static void read_target(lk_lexer *lexer, lk_ptx_module *module)
{
    do {
        const lk_name word = lk_lexer_word(lexer);
        if (word.length > 3 && memcmp(word.text, "sm_", 3) == 0)
            module->target = (uint32_t)strtoul(word.text + 3, NULL, 10);
    } while (lk_lexer_accept(lexer, ","));
}

static void read_alias(lk_lexer *lexer, lk_ptx_module *module)
{
    const lk_name name = lk_lexer_word(lexer);
    lk_lexer_expect(lexer, ",");
    const lk_symbol *original = lk_symbols_find(&module->symbols, lexer->token);
    if (!original) {
        lk_lexer_fail(lexer, "an alias of an unknown function");
        return;
    }
    lk_symbol alias = *original;
    alias.name = name;
    lk_lexer_need(lexer, lk_symbols_add(&module->symbols, alias));
    lk_lexer_skip_statement(lexer);
}

static void read_directive(lk_lexer *lexer, lk_ptx_module *module)
{
    const bool external = lk_lexer_at(lexer, ".extern");
    if (lk_name_in(lexer->token, ".extern .visible .weak .common"))
        lk_lexer_next(lexer);
    if (lk_name_in(lexer->token, ".entry .func")) {
        read_function(lexer, module);
    } else if (lk_at_declaration(lexer)) {
        read_variables(lexer, module, external);
    } else if (lk_lexer_accept(lexer, ".file")) {
        read_file_name(lexer, module);
    } else if (lk_lexer_accept(lexer, ".target")) {
        read_target(lexer, module);
    } else if (lk_lexer_accept(lexer, ".address_size")) {
        lk_lexer_expect(lexer, "64");
    } else if (lk_lexer_accept(lexer, ".alias")) {
        read_alias(lexer, module);
    } else if (lk_lexer_accept(lexer, ".section")) {
        lk_lexer_next(lexer);
        lk_lexer_skip_braces(lexer);
    } else if (lk_lexer_accept(lexer, ".pragma")) {
        lk_lexer_skip_statement(lexer);
    } else {
        lk_lexer_fail(lexer, "expected a directive");
    }
}

lk_status lk_module_load(const void *image, size_t size, unsigned capability, lk_ptx_module **out,
                         lk_error *err)
{
    *out = NULL;
    char *text = NULL;
    LK_TRY(lk_image_read_ptx(image, size, capability, &text, err));
    lk_ptx_module *module = calloc(1, sizeof *module);
    if (!module) {
        free(text);
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for a module");
    }
    module->text = text;
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    lk_lexer lexer =
        lk_lexer_start(text + (strncmp(text, byte_order_mark, 3) == 0 ? 3 : 0), 1, err);
    lk_lexer_expect(&lexer, ".version");
    lk_lexer_next(&lexer);
    while (lexer.kind != TOKEN_END)
        read_directive(&lexer, module);
    if (lexer.status != LK_OK) {
        lk_module_destroy(module);
        return lexer.status;
    }
    *out = module;
    return LK_OK;
}

void lk_module_destroy(lk_ptx_module *module)
{
    if (!module)
        return;
    for (size_t i = 0; i < module->function_count; i++) {
        free_function(module->functions[i]);
        free(module->functions[i]);
    }
    for (size_t i = 0; i < module->global_count; i++)
        free((void *)module->globals[i].variable.name);
    lk_symbols_clear(&module->symbols);
    lk_symbols_clear(&module->mnemonic_names);
    free(module->mnemonics);
    free((void *)module->functions);
    free((void *)module->kernels);
    free(module->globals);
    free(module->shared);
    free(module->files);
    free(module->sites);
    free(module->text);
    free(module);
}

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
    const lk_symbol *symbol = lk_symbols_find(&module->symbols, (lk_name){name, strlen(name)});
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

lk_name lk_module_file(const lk_ptx_module *module, uint32_t number)
{
    for (size_t i = 0; i < module->file_count; i++)
        if (module->files[i].number == number)
            return module->files[i].path;
    return (lk_name){"", 0};
}

void lk_module_place(const lk_ptx_module *module, uint32_t site, char *place, size_t size)
{
    const lk_site *where = &module->sites[site];
    const lk_name path = lk_module_file(module, where->file);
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

void lk_code_clear(lk_code *code)
{
    free(code->ops);
    free(code->hoisted);
    free(code->constants);
    free(code->calls);
    free(code->arguments);
    free(code->shared_slots);
    *code = (lk_code){0};
}
