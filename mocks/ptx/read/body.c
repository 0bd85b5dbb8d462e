/* A function's body: its scopes, declarations, labels and source lines. */
#include "ptx/read/decoder.h"
#include "ptx/read/liveness.h"

#include <internal/list.h>

enum {
    MAX_SCOPE_DEPTH = 256,
    LOCAL_GAP = 16 /* between variables and call arguments, which no address may reach */
};

static void declare(lk_decoder *decoder, lk_symbol symbol)
{
    lk_lexer_need(&decoder->lexer, lk_symbols_add(&decoder->scope, symbol));
}

static lk_symbol declare_in_frame(lk_decoder *decoder, const lk_declaration *declared)
{
    lk_code *code = decoder->code;
    const bool local = declared->space == SPACE_LOCAL;
    if (!local && decoder->frame_used <= code->addressable_bytes)
        decoder->frame_used = code->addressable_bytes + LOCAL_GAP;
    const lk_extent place =
        lk_place_variable(&decoder->lexer, declared, &decoder->frame_used, MAX_FRAME_BYTES);
    if (local)
        code->addressable_bytes = decoder->frame_used;
    if (code->frame_bytes < decoder->frame_used)
        code->frame_bytes = decoder->frame_used;
    return (lk_symbol){.kind = local ? SYMBOL_LOCAL : SYMBOL_FRAME_PARAM,
                       .value = place.offset,
                       .size = place.size};
}

static void read_variables(lk_decoder *decoder)
{
    lk_lexer *lexer = &decoder->lexer;
    lk_declaration declared = lk_read_declaration(lexer);
    do {
        lk_read_declarator(lexer, &declared);
        lk_symbol symbol = {.kind = SYMBOL_UNSUPPORTED};
        if (declared.space == SPACE_REG && !declared.is_vector && declared.type != TYPE_B128) {
            symbol = (lk_symbol){.kind = SYMBOL_REGISTER,
                                 .type = declared.type,
                                 .value = (uint32_t)lk_new_register(decoder, declared.type).at,
                                 .size = declared.register_count};
            for (uint32_t i = 1; i < declared.register_count && lexer->status == LK_OK; i++)
                lk_new_register(decoder, declared.type);
        } else if (declared.space == SPACE_LOCAL || declared.space == SPACE_PARAM) {
            symbol = declare_in_frame(decoder, &declared);
        } else if (declared.space == SPACE_SHARED) {
            if (declared.size > MAX_SHARED_BYTES)
                lk_lexer_fail(lexer, "a shared variable is larger than a GPU allows");
            symbol = (lk_symbol){.kind = SYMBOL_SHARED, .size = (uint32_t)declared.size};
        }
        symbol.name = declared.name;
        declare(decoder, symbol);
    } while (lk_lexer_accept(lexer, ","));
    lk_lexer_skip_statement(lexer);
}

bool lk_module_is_toolkit_file(const lk_ptx_module *module, uint32_t file)
{
    static const char *const marks[] = {"/include/cccl/",
                                        "/include/crt/",
                                        "/include/cooperative_groups",
                                        "/include/cuda_",
                                        "/include/sm_",
                                        "/include/device_",
                                        "/include/curand_",
                                        "/include/cuComplex.h",
                                        "_indirect_functions.h",
                                        "/include/vector_functions.h",
                                        "-linux/include/",
                                        "/usr/include/"};
    const lk_name path = module->files[file - 1].path;
    for (size_t i = 0; i < LK_COUNT(marks); i++)
        for (size_t at = 0; at < path.length; at++)
            if (path.text[at] == marks[i][0] &&
                strncmp(path.text + at, marks[i], strlen(marks[i])) == 0)
                return true;
    return false;
}

/* .loc file line column[, function_name label, inlined_at file line column]. Code inlined from the
 * toolkit, such as atomicAdd, keeps the line of the user's call. */
static void read_location(lk_decoder *decoder)
{
    lk_lexer *lexer = &decoder->lexer;
    for (;;) {
        const uint32_t file = lk_module_file(decoder->module, decoder->function->unit,
                                             (uint32_t)lk_lexer_count(lexer, UINT32_MAX));
        const uint32_t line = (uint32_t)lk_lexer_count(lexer, UINT32_MAX);
        lk_lexer_count(lexer, UINT32_MAX);
        const uint32_t ptx_line = lexer->line;
        const bool inlined = lk_lexer_at(lexer, ",");
        if (line != 0 && file != 0 &&
            (file == decoder->site.file || decoder->site.file == 0 ||
             !lk_module_is_toolkit_file(decoder->module, file))) {
            decoder->site.file = file;
            decoder->site.line = line;
            if (inlined)
                lk_lexer_skip_line(lexer, ptx_line);
            return;
        }
        if (!inlined)
            return;
        while (lexer->kind != TOKEN_END && !lk_lexer_accept(lexer, "inlined_at"))
            lk_lexer_next(lexer);
    }
}

/* A list of targets becomes a run of branches, which ordinary flow jumps over. */
static void read_branch_table(lk_decoder *decoder, lk_symbol *table)
{
    const lk_op branch = {.kind = OP_BRANCH};
    const size_t jump_over = decoder->code->op_count;
    lk_emit(decoder, &branch);
    *table = (lk_symbol){
        .name = table->name, .kind = SYMBOL_BRANCH_TABLE, .value = (uint32_t)jump_over + 1};
    do {
        lk_read_branch_target(decoder);
        lk_emit(decoder, &branch);
        table->size++;
    } while (lk_lexer_accept(&decoder->lexer, ","));
    if (lk_lexer_expect(&decoder->lexer, ";"))
        decoder->code->ops[jump_over].offset = (int64_t)decoder->code->op_count;
}

static bool read_label(lk_decoder *decoder)
{
    lk_lexer *lexer = &decoder->lexer;
    const char *after = lexer->token.text + lexer->token.length;
    if (lexer->kind != TOKEN_WORD || after[strspn(after, " \t")] != ':')
        return false;
    lk_symbol label = {.name = lk_lexer_word(lexer),
                       .kind = SYMBOL_LABEL,
                       .value = (uint32_t)decoder->code->op_count};
    lk_lexer_next(lexer);
    if (lk_lexer_accept(lexer, ".branchtargets"))
        read_branch_table(decoder, &label);
    declare(decoder, label);
    return true;
}

static void read_guarded(lk_decoder *decoder)
{
    lk_op guarded = {0};
    if (lk_lexer_accept(&decoder->lexer, "@")) {
        lk_symbol predicate = {0};
        guarded.guard = lk_lexer_accept(&decoder->lexer, "!") ? GUARD_UNLESS : GUARD_IF;
        if (!lk_look_up(decoder, &predicate) || predicate.kind != SYMBOL_REGISTER ||
            predicate.type != TYPE_PRED)
            lk_lexer_fail(&decoder->lexer, "expected a predicate");
        lk_lexer_next(&decoder->lexer);
        guarded.guard_at = (int32_t)predicate.value;
    }
    lk_read_instruction(decoder, &guarded);
}

/* Branches to a scope's own labels are settled as it ends; the rest wait for an outer one. */
static void resolve_branches(lk_decoder *decoder, size_t first_branch, size_t first_symbol)
{
    size_t kept = first_branch;
    for (size_t i = first_branch; i < decoder->branch_count; i++) {
        const lk_pending_branch branch = decoder->branches[i];
        const lk_symbol *label = lk_symbols_find(&decoder->scope, branch.label);
        if (label && label->kind == SYMBOL_LABEL &&
            (size_t)(label - decoder->scope.symbols) >= first_symbol)
            decoder->code->ops[branch.op].offset = label->value;
        else
            decoder->branches[kept++] = branch;
    }
    decoder->branch_count = kept;
}

static void read_scope(lk_decoder *decoder, unsigned depth)
{
    lk_lexer *lexer = &decoder->lexer;
    const size_t first_symbol = decoder->scope.count, first_branch = decoder->branch_count;
    const uint32_t frame_used = decoder->frame_used;
    if (depth > MAX_SCOPE_DEPTH)
        lk_lexer_fail(lexer, "braces are nested more than 256 deep");
    lk_lexer_expect(lexer, "{");
    while (lexer->status == LK_OK && !lk_lexer_accept(lexer, "}")) {
        if (lk_lexer_at(lexer, "{"))
            read_scope(decoder, depth + 1);
        else if (lk_lexer_accept(lexer, ".loc"))
            read_location(decoder);
        else if (lk_at_declaration(lexer))
            read_variables(decoder);
        else if (lk_name_in(lexer->token, "; .pragma .callprototype .calltargets"))
            lk_lexer_skip_statement(lexer);
        else if (!read_label(decoder))
            read_guarded(decoder);
    }
    if (lexer->status == LK_OK)
        resolve_branches(decoder, first_branch, first_symbol);
    lk_symbols_truncate(&decoder->scope, first_symbol);
    if (decoder->code->addressable_bytes <= frame_used)
        decoder->frame_used = frame_used;
}

static bool spread_constants(const lk_decoder *decoder)
{
    lk_code *code = decoder->code;
    code->constants = aligned_alloc(64, code->constant_bytes + WIDE_BYTES);
    for (size_t i = 0; code->constants && i < decoder->constant_count; i++) {
        const lk_constant *constant = &decoder->constants[i];
        const size_t size = constant->operand.wide ? 8 : 4;
        unsigned char *lanes = code->constants + code->constant_bytes + constant->operand.at;
        for (size_t lane = 0; lane < WARP_SIZE; lane++)
            memcpy(lanes + lane * size, &constant->value, size);
    }
    return code->constants != NULL;
}

/* False without memory. */
static bool analyse(const lk_decoder *decoder)
{
    lk_code *code = decoder->code;
    const size_t count = decoder->register_count;
    return lk_guard_speculated_loads(code, decoder->registers, count) &&
           lk_classify_reads(code, count) && lk_find_variables(decoder) &&
           lk_trace_pointers(decoder) &&
           (!decoder->function->is_kernel || lk_find_used_params(decoder)) &&
           (!decoder->function->is_kernel || decoder->module->keeps_in_place ||
            lk_hoist(code, count)) &&
           lk_find_unset_registers(code, decoder->registers, count) && spread_constants(decoder) &&
           lk_allocate_registers(code, decoder->registers, count) &&
           lk_liveness_find(code, NARROW_SHIFT, code->register_bytes / NARROW_BYTES,
                            &code->liveness);
}

static void read_function(lk_decoder *decoder)
{
    lk_lexer *lexer = &decoder->lexer;
    lk_ptx_function *function = decoder->function;
    lk_ptx_function header = {.is_kernel = function->is_kernel};
    lk_read_header(lexer, &header, &decoder->scope);
    free((void *)header.signature.params);
    if (!function->is_kernel) {
        decoder->frame_used = header.signature.param_bytes;
        decoder->code->addressable_bytes = decoder->code->frame_bytes = decoder->frame_used;
    } else if (!function->param_is_read) {
        function->param_is_read = lk_lexer_need(lexer, calloc(header.signature.param_bytes + 1, 1));
    }
    decoder->carry = lk_new_register(decoder, TYPE_U32);
    read_scope(decoder, 0);
    lk_emit(decoder, &(lk_op){.kind = OP_RETURN});
    if (lexer->status == LK_OK && decoder->branch_count > 0) {
        *lexer = lk_lexer_start(decoder->branches->label.text, decoder->branches->line, lexer->err);
        lk_lexer_fail(lexer, "a branch to an unknown label");
    }
    if (lexer->status == LK_OK && !analyse(decoder))
        lk_lexer_need(lexer, NULL);
}

lk_status lk_decode_function(lk_ptx_function *function, lk_error *err)
{
    if (function->decoded)
        return LK_OK;
    lk_decoder decoder = {.lexer = lk_lexer_start(function->header, function->header_line, err),
                          .module = function->module,
                          .function = function,
                          .code = &function->code,
                          .site = {.text = function->header, .ptx_line = function->header_line}};
    const size_t site_count = function->module->site_count;
    read_function(&decoder);
    lk_symbols_clear(&decoder.scope);
    free(decoder.registers);
    free(decoder.constants);
    free(decoder.branches);
    function->decoded = decoder.lexer.status == LK_OK;
    if (!function->decoded) {
        lk_code_clear(&function->code);
        function->module->site_count = site_count;
    }
    return decoder.lexer.status;
}
