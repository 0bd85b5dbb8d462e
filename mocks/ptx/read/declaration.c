/* Declarations of variables and parameters, function headers and initial values. */
#include "ptx/read/reader.h"

#include <internal/list.h>

#define MAX_VARIABLE_BYTES (UINT64_C(1) << 40)

static lk_ptx_space space_at(const lk_lexer *lexer)
{
    static const char *const names[] = {[SPACE_GLOBAL] = ".global", [SPACE_CONST] = ".const",
                                        [SPACE_SHARED] = ".shared", [SPACE_LOCAL] = ".local",
                                        [SPACE_PARAM] = ".param",   [SPACE_REG] = ".reg"};
    for (unsigned space = 0; lexer->kind == TOKEN_DOTTED && space <= SPACE_REG; space++)
        if (names[space] && lk_lexer_at(lexer, names[space]))
            return (lk_ptx_space)space;
    return SPACE_GENERIC;
}

bool lk_at_declaration(const lk_lexer *lexer)
{
    return space_at(lexer) != SPACE_GENERIC;
}

static uint32_t read_alignment(lk_lexer *lexer)
{
    const uint32_t alignment = (uint32_t)lk_lexer_count(lexer, 1 << 20);
    if (alignment == 0 || (alignment & (alignment - 1)))
        lk_lexer_fail(lexer, "an alignment must be a power of two");
    return alignment;
}

lk_declaration lk_read_declaration(lk_lexer *lexer)
{
    lk_declaration declared = {.space = space_at(lexer)};
    if (declared.space == SPACE_GENERIC)
        lk_lexer_fail(lexer, "expected a declaration");
    lk_lexer_next(lexer);
    uint32_t elements = 1;
    bool opaque = false, describes_pointee = false;
    while (lexer->kind == TOKEN_DOTTED) {
        if (lk_lexer_accept(lexer, ".align")) {
            const uint32_t alignment = read_alignment(lexer);
            declared.alignment = describes_pointee ? declared.alignment : alignment;
            continue;
        }
        if (lk_lexer_accept(lexer, ".attribute")) {
            declared.managed = lk_lexer_expect(lexer, "(") && lk_lexer_expect(lexer, ".managed");
            lk_lexer_expect(lexer, ")");
            continue;
        }
        if (lk_lexer_type(lexer) != TYPE_NONE)
            declared.type = lk_lexer_type(lexer);
        else if (lk_name_in(lexer->token, ".v2 .v4"))
            elements = (uint32_t)(lexer->token.text[2] - '0');
        else if (lk_name_in(lexer->token, ".texref .surfref .samplerref"))
            opaque = true;
        else if (lk_lexer_at(lexer, ".ptr"))
            describes_pointee = true;
        else if (!describes_pointee || !lk_at_declaration(lexer))
            lk_lexer_fail(lexer, "unknown attribute in a declaration");
        lk_lexer_next(lexer);
    }
    if (declared.type == TYPE_NONE && !opaque)
        lk_lexer_fail(lexer, "a declaration has no type");
    declared.is_vector = elements > 1;
    declared.element_bytes = elements * type_bytes(declared.type);
    if (declared.alignment == 0)
        declared.alignment = declared.element_bytes;
    return declared;
}

void lk_read_declarator(lk_lexer *lexer, lk_declaration *declaration)
{
    declaration->name = lk_lexer_word(lexer);
    declaration->size = declaration->element_bytes;
    declaration->is_array = lk_lexer_at(lexer, "[");
    declaration->register_count = 0;
    if (lk_lexer_accept(lexer, "<")) {
        declaration->register_count = (uint32_t)lk_lexer_count(lexer, 1 << 22);
        lk_lexer_expect(lexer, ">");
    }
    while (lk_lexer_accept(lexer, "[")) {
        const uint64_t limit = MAX_VARIABLE_BYTES / (declaration->size ? declaration->size : 1);
        declaration->size *= lk_lexer_at(lexer, "]") ? 0 : lk_lexer_count(lexer, limit);
        lk_lexer_expect(lexer, "]");
    }
}

lk_extent lk_place_variable(lk_lexer *lexer, const lk_declaration *declaration, uint32_t *used,
                            uint32_t limit)
{
    const uint64_t offset = round_up(*used, declaration->alignment);
    if (offset + declaration->size > limit) {
        lk_lexer_fail(lexer, "the parameters or local variables are larger than a GPU allows");
        return (lk_extent){0, 0};
    }
    *used = (uint32_t)(offset + declaration->size);
    return (lk_extent){(uint32_t)offset, (uint32_t)declaration->size};
}

static lk_ptx_param declare_param(lk_lexer *lexer, lk_ptx_function *function,
                                  const lk_declaration *declared, lk_symbols *scope)
{
    const lk_extent place =
        lk_place_variable(lexer, declared, &function->signature.param_bytes,
                          function->is_kernel ? MAX_PARAM_BYTES : MAX_FRAME_BYTES);
    lk_symbol symbol = {.name = declared->name, .value = place.offset, .size = place.size};
    symbol.index = function->signature.param_count;
    symbol.kind = function->is_kernel ? SYMBOL_KERNEL_PARAM : SYMBOL_FRAME_PARAM;
    if (declared->space != SPACE_PARAM) {
        symbol.kind = SYMBOL_UNSUPPORTED;
        function->has_register_params = true;
    }
    if (scope)
        lk_lexer_need(lexer, lk_symbols_add(scope, symbol));
    lk_ptx_param param = {place.offset, place.size, LK_PARAM_INTEGER};
    if (declared->is_array || declared->is_vector)
        param.kind = LK_PARAM_BYTES;
    else if (declared->type == TYPE_F32 || declared->type == TYPE_F64)
        param.kind = LK_PARAM_FLOAT;
    return param;
}

static void read_params(lk_lexer *lexer, lk_ptx_function *function, lk_symbols *scope)
{
    lk_ptx_param *params = NULL;
    size_t count = 0;
    if (lk_lexer_accept(lexer, "(") && !lk_lexer_accept(lexer, ")")) {
        do {
            lk_declaration declared = lk_read_declaration(lexer);
            lk_read_declarator(lexer, &declared);
            lk_ptx_param *param = lk_lexer_need(lexer, LK_APPEND(params, count));
            if (param)
                *param = declare_param(lexer, function, &declared, scope);
            function->signature.param_count = (uint32_t)count;
        } while (lk_lexer_accept(lexer, ","));
        lk_lexer_expect(lexer, ")");
    }
    function->signature.params = params;
}

static void read_tuning(lk_lexer *lexer, lk_ptx_function *function)
{
    lk_ptx_signature *signature = &function->signature;
    while (lexer->kind == TOKEN_DOTTED) {
        if (lk_lexer_accept(lexer, ".pragma")) {
            lk_lexer_skip_statement(lexer);
            continue;
        }
        const lk_name directive = lexer->token;
        lk_lexer_next(lexer);
        uint32_t numbers[3] = {1, 1, 1};
        for (unsigned i = 0; i < 3 && lexer->kind == TOKEN_NUMBER; i++) {
            numbers[i] = (uint32_t)lk_lexer_count(lexer, UINT32_MAX);
            lk_lexer_accept(lexer, ",");
        }
        function->needs_clusters |= lk_name_in(directive, ".explicitcluster .reqnctapercluster");
        if (lk_name_is(directive, ".maxntid"))
            signature->max_threads = numbers[0] * numbers[1] * numbers[2];
        if (lk_name_is(directive, ".reqntid"))
            memcpy(signature->required_block, numbers, sizeof numbers);
    }
}

lk_name lk_read_header(lk_lexer *lexer, lk_ptx_function *function, lk_symbols *scope)
{
    lk_declaration result = {0};
    if (!function->is_kernel && lk_lexer_accept(lexer, "(")) {
        result = lk_read_declaration(lexer);
        lk_read_declarator(lexer, &result);
        lk_lexer_expect(lexer, ")");
    }
    const lk_name name = lk_lexer_word(lexer);
    read_params(lexer, function, scope);
    if (result.alignment) {
        const lk_ptx_param placed = declare_param(lexer, function, &result, scope);
        function->result = (lk_extent){placed.offset, placed.size};
    }
    read_tuning(lexer, function);
    return name;
}

/* A name, or generic(name), with an optional offset. Names need not exist until `resolve`. */
static uint64_t read_address(lk_lexer *lexer, const lk_ptx_module *module, uint32_t unit,
                             bool resolve)
{
    const bool wrapped = lk_lexer_accept(lexer, "generic") && lk_lexer_expect(lexer, "(");
    const lk_symbol *symbol = lk_module_symbol_in(module, unit, lexer->token);
    uint64_t address = 0;
    if (symbol && symbol->kind == SYMBOL_GLOBAL)
        address = module->globals[symbol->value].variable.address;
    else if (symbol && symbol->kind == SYMBOL_FUNCTION)
        address = FUNCTION_WINDOW + (uint64_t)symbol->value * FUNCTION_SPACING;
    else if (resolve)
        lk_lexer_fail(lexer, "an initial value names nothing that this module defines");
    lk_lexer_word(lexer);
    if (wrapped)
        lk_lexer_expect(lexer, ")");
    return address + (lk_lexer_at_constant(lexer) ? lk_lexer_constant(lexer, TYPE_S64) : 0);
}

static uint64_t read_element(lk_lexer *lexer, const lk_ptx_module *module,
                             const lk_module_global *global, bool resolve)
{
    if (!lk_lexer_at_constant(lexer))
        return read_address(lexer, module, global->unit, resolve);
    const uint64_t value = lk_lexer_constant(lexer, global->type);
    if (value == 0 || !lk_lexer_accept(lexer, "("))
        return value;
    /* 0xFF00(name) is one byte of an address, in a packed struct. */
    const uint64_t whole = lk_lexer_at_constant(lexer)
                               ? lk_lexer_constant(lexer, TYPE_S64)
                               : read_address(lexer, module, global->unit, resolve);
    lk_lexer_expect(lexer, ")");
    return (whole & value) >> __builtin_ctzll(value);
}

static inline void put_element(const lk_module_global *global, unsigned char *data, uint64_t offset,
                               unsigned bytes, uint64_t value)
{
    if (!data || offset + bytes > global->variable.size)
        return;
    if (bytes == 1)
        data[offset] = (unsigned char)value;
    else
        memcpy(data + offset, &value, bytes < sizeof value ? bytes : sizeof value);
}

/* nvcc writes a table as "12, 0, 255, ", for megabytes on end. This takes such numbers with no
 * tokens made of them, and gives the offset of the first element that is left. */
static uint64_t read_plain_elements(lk_lexer *lexer, const lk_module_global *global,
                                    unsigned char *data, uint64_t offset)
{
    enum { MOST_DIGITS = 19 };
    if (lexer->kind != TOKEN_NUMBER || global->type == TYPE_PRED || global->type == TYPE_F32 ||
        global->type == TYPE_F64)
        return offset;
    const unsigned bytes = type_bytes(global->type);
    for (const char *at = lexer->token.text;; offset += bytes) {
        uint64_t value = 0;
        size_t digits = 0;
        while (at[digits] >= '0' && at[digits] <= '9')
            value = value * 10 + (uint64_t)(at[digits++] - '0');
        const bool octal = digits > 1 && at[0] == '0';
        if (digits == 0 || digits > MOST_DIGITS || octal || at[digits] != ',') {
            lk_lexer_resume(lexer, at);
            return offset;
        }
        put_element(global, data, offset, bytes, value);
        at += digits + 1;
        at += *at == ' ';
    }
}

uint64_t lk_read_initializer(lk_lexer *lexer, const lk_ptx_module *module,
                             const lk_module_global *global, unsigned char *data)
{
    const unsigned bytes = type_bytes(global->type);
    uint64_t size = 0;
    size_t depth = 0;
    do {
        if (depth > 0)
            size = read_plain_elements(lexer, global, data, size);
        while (lk_lexer_accept(lexer, "{"))
            depth++;
        put_element(global, data, size, bytes, read_element(lexer, module, global, data != NULL));
        size += bytes;
        while (depth > 0 && lk_lexer_accept(lexer, "}"))
            depth--;
    } while (depth > 0 && lk_lexer_expect(lexer, ","));
    return size;
}
