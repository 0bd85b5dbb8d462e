/* The top level of a PTX module. */
#include "ptx/read/liveness.h"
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

typedef enum { LINK_INTERNAL, LINK_EXTERNAL, LINK_VISIBLE, LINK_WEAK } linkage;

static uint32_t current_unit(const lk_ptx_module *module)
{
    return (uint32_t)module->unit_count - 1;
}

static lk_symbols *names_for(lk_ptx_module *module, linkage link)
{
    return link == LINK_INTERNAL ? &module->units[current_unit(module)] : &module->symbols;
}

/* The entry that a prototype made, or a new one. */
static lk_ptx_function *function_named(lk_lexer *lexer, lk_ptx_module *module, lk_name name,
                                       linkage link)
{
    const lk_symbol *known = lk_symbols_find(names_for(module, LINK_INTERNAL), name);
    if (!known)
        known = lk_symbols_find(names_for(module, link), name);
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
    lk_lexer_need(lexer, lk_symbols_add(names_for(module, link), symbol));
    return function;
}

static void read_function(lk_lexer *lexer, lk_ptx_module *module, linkage link)
{
    lk_ptx_function read = {.module = module,
                            .unit = current_unit(module),
                            .is_weak = link == LINK_WEAK,
                            .is_kernel = lk_lexer_at(lexer, ".entry")};
    lk_lexer_next(lexer);
    read.header = lexer->token.text;
    read.header_line = lexer->line;
    const lk_name name = lk_read_header(lexer, &read, NULL);
    read.signature.name = copy_name(lexer, name);
    read.signature.target = module->target;
    read.body = lk_lexer_at(lexer, "{") ? lexer->token.text : NULL;

    lk_ptx_function *function = function_named(lexer, module, name, link);
    const bool defined = function && function->body;
    if (defined && read.body && !read.is_weak && !function->is_weak)
        lk_lexer_fail(lexer, "a function is defined twice");
    if (read.body)
        lk_lexer_skip_braces(lexer);
    else
        lk_lexer_expect(lexer, ";");
    if (!function || (defined && (!read.body || read.is_weak))) {
        free_function(&read);
        return;
    }
    read.index = function->index;
    free_function(function);
    *function = read;
    if (read.is_kernel && read.body && !defined) {
        lk_ptx_function **kernel =
            lk_lexer_need(lexer, LK_APPEND(module->kernels, module->kernel_count));
        if (kernel)
            *kernel = function;
    }
}

static uint32_t add_global(lk_lexer *lexer, lk_ptx_module *module, const lk_declaration *declared,
                           linkage link)
{
    lk_module_global *global =
        lk_lexer_need(lexer, LK_APPEND(module->globals, module->global_count));
    if (!global)
        return 0;
    global->type = declared->type;
    global->unit = current_unit(module);
    global->is_weak = link == LINK_WEAK;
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

/* Of two definitions of a variable, the newer being the module's last, one stays. */
static void merge_global(lk_lexer *lexer, lk_ptx_module *module, lk_module_global *older)
{
    lk_module_global *newer = &module->globals[--module->global_count];
    if (!older->is_weak && !newer->is_weak)
        lk_lexer_fail(lexer, "a variable is defined twice");
    const bool replaces =
        !newer->is_weak || (older->is_weak && newer->variable.size > older->variable.size);
    free((void *)(replaces ? older : newer)->variable.name);
    if (replaces)
        *older = *newer;
}

static void read_variables(lk_lexer *lexer, lk_ptx_module *module, linkage link)
{
    const bool external = link == LINK_EXTERNAL;
    lk_declaration declared = lk_read_declaration(lexer);
    const bool in_device_memory = declared.space == SPACE_GLOBAL || declared.space == SPACE_CONST;
    do {
        lk_read_declarator(lexer, &declared);
        lk_symbol symbol = {.name = declared.name, .kind = SYMBOL_UNSUPPORTED};
        const lk_symbol *known = lk_symbols_find(names_for(module, link), declared.name);
        if (declared.space == SPACE_SHARED && !(external && known)) {
            if (declared.size > MAX_SHARED_BYTES)
                lk_lexer_fail(lexer, "a shared variable is larger than a GPU allows");
            symbol.kind = SYMBOL_SHARED;
            symbol.size = (uint32_t)declared.size;
            symbol.value = external ? SHARED_SLOT_DYNAMIC : 0;
        } else if (in_device_memory && !external && declared.type != TYPE_NONE) {
            symbol.kind = SYMBOL_GLOBAL;
            symbol.value = add_global(lexer, module, &declared, link);
            if (known && known->kind == SYMBOL_GLOBAL && lexer->status == LK_OK) {
                merge_global(lexer, module, &module->globals[known->value]);
                continue;
            }
        } else if (known) {
            continue;
        }
        symbol.type = declared.type;
        lk_lexer_need(lexer, lk_symbols_add(names_for(module, link), symbol));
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
        *file = (lk_source_file){
            current_unit(module), number, {lexer->token.text + 1, lexer->token.length - 2}};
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
    const lk_symbol *original = lk_module_symbol_in(module, current_unit(module), lexer->token);
    if (!original) {
        lk_lexer_fail(lexer, "an alias of an unknown function");
        return;
    }
    lk_symbol alias = *original;
    alias.name = name;
    const bool internal = lk_symbols_find(names_for(module, LINK_INTERNAL), name) != NULL;
    lk_lexer_need(
        lexer, lk_symbols_add(names_for(module, internal ? LINK_INTERNAL : LINK_VISIBLE), alias));
    lk_lexer_skip_statement(lexer);
}

static void start_unit(lk_lexer *lexer, lk_ptx_module *module)
{
    lk_lexer_expect(lexer, ".version");
    lk_lexer_next(lexer);
    lk_lexer_need(lexer, LK_APPEND(module->units, module->unit_count));
}

static void read_directive(lk_lexer *lexer, lk_ptx_module *module)
{
    const linkage link = lk_lexer_at(lexer, ".extern")               ? LINK_EXTERNAL
                         : lk_lexer_at(lexer, ".visible")            ? LINK_VISIBLE
                         : lk_name_in(lexer->token, ".weak .common") ? LINK_WEAK
                                                                     : LINK_INTERNAL;
    if (link != LINK_INTERNAL)
        lk_lexer_next(lexer);
    if (lk_name_in(lexer->token, ".entry .func")) {
        read_function(lexer, module, link);
    } else if (lk_at_declaration(lexer)) {
        read_variables(lexer, module, link);
    } else if (lk_lexer_at(lexer, ".version")) {
        start_unit(lexer, module);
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
    start_unit(&lexer, module);
    while (lexer.kind != TOKEN_END)
        read_directive(&lexer, module);
    if (lexer.status != LK_OK) {
        lk_module_destroy(module);
        return lexer.status;
    }
    *out = module;
    return LK_OK;
}

void lk_module_keep_in_place(lk_ptx_module *module)
{
    module->keeps_in_place = true;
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
    for (size_t i = 0; i < module->unit_count; i++)
        lk_symbols_clear(&module->units[i]);
    free(module->units);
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

void lk_code_clear(lk_code *code)
{
    free(code->ops);
    free(code->hoisted);
    free(code->constants);
    free(code->calls);
    free(code->arguments);
    free(code->shared_slots);
    free(code->unset_registers);
    free(code->pointers.sets[0]);
    free(code->pointers.sets[1]);
    free(code->plan);
    free(code->clean_logs);
    lk_liveness_clear(&code->liveness);
    *code = (lk_code){0};
}
