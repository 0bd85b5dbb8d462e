/* Registers, constants, special registers and addresses as operands. */
#include "ptx/read/decoder.h"

#include <internal/list.h>

enum { MAX_REGISTERS = 1 << 22, MAX_CONSTANT_BYTES = 1 << 28, CONSTANTS_SEARCHED = 512 };

static bool is_wide(lk_ptx_type type)
{
    return type_bytes(type) >= 8;
}

lk_operand lk_new_register(lk_decoder *decoder, lk_ptx_type type)
{
    if (decoder->register_count >= MAX_REGISTERS)
        lk_lexer_fail(&decoder->lexer, "a function has more than 4194304 registers");
    lk_register_facts *facts =
        lk_lexer_need(&decoder->lexer, LK_APPEND(decoder->registers, decoder->register_count));
    if (!facts)
        return (lk_operand){0};
    facts->wide = is_wide(type);
    facts->type = (uint8_t)type;
    return (lk_operand){(int32_t)decoder->register_count - 1, facts->wide, (uint8_t)type};
}

lk_operand lk_constant_operand(lk_decoder *decoder, uint64_t value, lk_ptx_type type)
{
    lk_operand operand = {0, is_wide(type), (uint8_t)type};
    if (!operand.wide)
        value &= UINT32_MAX;
    for (size_t age = 1; age <= decoder->constant_count && age <= CONSTANTS_SEARCHED; age++) {
        const lk_constant *known = &decoder->constants[decoder->constant_count - age];
        if (known->value == value && known->operand.wide == operand.wide) {
            operand.at = known->operand.at;
            return operand;
        }
    }
    if (decoder->code->constant_bytes >= MAX_CONSTANT_BYTES)
        lk_lexer_fail(&decoder->lexer, "a function has more than a million constants");
    decoder->code->constant_bytes += operand.wide ? WIDE_BYTES : NARROW_BYTES;
    operand.at = -(int32_t)decoder->code->constant_bytes;
    lk_constant *added =
        lk_lexer_need(&decoder->lexer, LK_APPEND(decoder->constants, decoder->constant_count));
    if (added)
        *added = (lk_constant){.value = value, .operand = operand};
    return operand;
}

/* A shared variable gets its slot when it is first used, since slots are few. */
static void use_shared(lk_decoder *decoder, lk_symbol *symbol)
{
    lk_ptx_module *module = decoder->module;
    lk_code *code = decoder->code;
    if (symbol->value == 0) {
        if (module->shared_count + SHARED_SLOT_FIRST_STATIC >= SHARED_SLOT_LIMIT) {
            decoder->unsupported = true;
            return;
        }
        lk_shared_variable *variable =
            lk_lexer_need(&decoder->lexer, LK_APPEND(module->shared, module->shared_count));
        if (!variable)
            return;
        *variable = (lk_shared_variable){symbol->name, symbol->size};
        symbol->value = (uint32_t)module->shared_count - 1 + SHARED_SLOT_FIRST_STATIC;
    }
    uint32_t *use =
        lk_lexer_need(&decoder->lexer, LK_APPEND(code->shared_slots, code->shared_slot_count));
    if (use)
        *use = symbol->value;
}

bool lk_look_up(lk_decoder *decoder, lk_symbol *symbol)
{
    const lk_name name = decoder->lexer.token;
    if (decoder->lexer.kind != TOKEN_WORD)
        return false;
    lk_symbol *found = lk_symbols_find(&decoder->scope, name);
    /* %r12 may be one of %r<20>, or of %r1<5>. */
    uint64_t index = 0, weight = 1;
    for (lk_name stem = name; stem.length > 1 && weight < MAX_REGISTERS; weight *= 10) {
        const char digit = stem.text[--stem.length];
        if (digit < '0' || digit > '9')
            break;
        index += weight * (uint64_t)(digit - '0');
        const lk_symbol *range = lk_symbols_find(&decoder->scope, stem);
        if (range && range->kind == SYMBOL_REGISTER && index < range->size &&
            (digit != '0' || weight == 1) && (!found || range > found)) {
            *symbol = *range;
            symbol->value += (uint32_t)index;
            return true;
        }
    }
    if (!found)
        found = lk_module_symbol_in(decoder->module, decoder->function->unit, name);
    if (!found)
        return false;
    if (found->kind == SYMBOL_SHARED)
        use_shared(decoder, found);
    *symbol = *found;
    return true;
}

static lk_operand register_operand(const lk_symbol *symbol, lk_ptx_type type)
{
    return (lk_operand){(int32_t)symbol->value, is_wide(symbol->type), (uint8_t)type};
}

/* Emits an instruction without sources, and gives its result. */
static lk_operand compute(lk_decoder *decoder, lk_op_kind kind, int64_t offset, lk_ptx_type type)
{
    const lk_op op = {.kind = (uint8_t)kind,
                      .results = 1,
                      .offset = offset,
                      .operand = {lk_new_register(decoder, type)}};
    lk_emit(decoder, &op);
    return op.operand[0];
}

lk_operand lk_read_result(lk_decoder *decoder, lk_ptx_type type)
{
    lk_symbol symbol = {0};
    if (lk_lexer_accept(&decoder->lexer, "_"))
        return lk_new_register(decoder, type);
    if (!lk_look_up(decoder, &symbol) ||
        (symbol.kind != SYMBOL_REGISTER && symbol.kind != SYMBOL_UNSUPPORTED))
        lk_lexer_fail(&decoder->lexer, "expected a declared register");
    decoder->unsupported |= symbol.kind == SYMBOL_UNSUPPORTED;
    lk_lexer_next(&decoder->lexer);
    return register_operand(&symbol, type);
}

static lk_operand read_special(lk_decoder *decoder, lk_ptx_type type)
{
    /* Without clusters, each block is a cluster of one. */
    static const struct {
        const char *names;
        bool constant;
        unsigned value;
    } specials[] = {{"%tid", false, SPECIAL_TID},
                    {"%ntid", false, SPECIAL_NTID},
                    {"%ctaid %clusterid", false, SPECIAL_CTAID},
                    {"%nctaid %nclusterid", false, SPECIAL_NCTAID},
                    {"%laneid", false, SPECIAL_LANE},
                    {"%lanemask_eq", false, SPECIAL_LANES_EQ},
                    {"%lanemask_lt", false, SPECIAL_LANES_LT},
                    {"%lanemask_le", false, SPECIAL_LANES_LE},
                    {"%lanemask_gt", false, SPECIAL_LANES_GT},
                    {"%lanemask_ge", false, SPECIAL_LANES_GE},
                    {"%warpid", false, SPECIAL_WARP},
                    {"%smid", false, SPECIAL_SM},
                    {"%nsmid", false, SPECIAL_SM_COUNT},
                    {"%clock %clock64 %globaltimer %globaltimer_lo", false, SPECIAL_CLOCK},
                    {"%clock_hi %globaltimer_hi", false, SPECIAL_CLOCK_HIGH},
                    {"%dynamic_smem_size", false, SPECIAL_DYNAMIC_SHARED},
                    {"%total_smem_size", false, SPECIAL_TOTAL_SHARED},
                    {"%envreg1", false, SPECIAL_WORKSPACE_HIGH},
                    {"%envreg2", false, SPECIAL_WORKSPACE_LOW},
                    {"%nwarpid", true, 64},
                    {"%gridid %cluster_nctaid %cluster_nctarank", true, 1},
                    {"%cluster_ctaid %cluster_ctarank %is_explicit_cluster", true, 0},
                    {"%reserved_smem_offset_1", true, SHARED_SLOT_RESERVED << SHARED_SLOT_SHIFT}};
    lk_lexer *lexer = &decoder->lexer;
    for (size_t i = 0; i < LK_COUNT(specials); i++) {
        if (!lk_name_in(lexer->token, specials[i].names))
            continue;
        lk_lexer_next(lexer);
        unsigned axis = 0;
        if ((specials[i].constant || specials[i].value < SPECIAL_LANE) &&
            lk_name_in(lexer->token, ".x .y .z")) {
            axis = (unsigned)(lexer->token.text[1] - 'x');
            lk_lexer_next(lexer);
        }
        return specials[i].constant ? lk_constant_operand(decoder, specials[i].value, type)
                                    : compute(decoder, OP_SPECIAL, specials[i].value + axis, type);
    }
    static const char *const lacking[] = {"%envreg", "%pm", "%reserved_smem", "%aggr", "%current"};
    for (size_t i = 0; i < LK_COUNT(lacking); i++)
        decoder->unsupported |= strncmp(lexer->token.text, lacking[i], strlen(lacking[i])) == 0;
    if (!decoder->unsupported)
        lk_lexer_fail(lexer, "expected a declared register or variable");
    return (lk_operand){0};
}

static int64_t read_offset(lk_lexer *lexer)
{
    return lk_name_in(lexer->token, "+ -") ? (int64_t)lk_lexer_constant(lexer, TYPE_S64) : 0;
}

static void mark_param_read(lk_decoder *decoder, uint32_t offset, uint32_t size)
{
    memset(decoder->function->param_is_read + offset, LK_PARAM_USED, size);
}

/* The address of a variable or function in its own space, plus `offset`. */
static lk_operand address_of(lk_decoder *decoder, const lk_symbol *symbol, uint64_t offset,
                             lk_ptx_type type)
{
    uint64_t address = symbol->value;
    switch (symbol->kind) {
    case SYMBOL_LOCAL:
    case SYMBOL_FRAME_PARAM:
        return compute(decoder, OP_LOCAL_ADDRESS, (int64_t)(address + offset), type);
    case SYMBOL_GLOBAL:
        address = decoder->module->globals[symbol->value].variable.address;
        break;
    case SYMBOL_SHARED:
        address <<= SHARED_SLOT_SHIFT;
        break;
    case SYMBOL_FUNCTION:
        address = FUNCTION_WINDOW + address * FUNCTION_SPACING;
        break;
    case SYMBOL_KERNEL_PARAM:
        mark_param_read(decoder, symbol->value, symbol->size);
        address += PARAM_START + ((uint64_t)symbol->index << PARAM_SLOT_SHIFT);
        break;
    default:
        decoder->unsupported = true;
    }
    const lk_operand operand = lk_constant_operand(decoder, address + offset, type);
    const bool is_variable = symbol->kind == SYMBOL_GLOBAL;
    const bool is_param = symbol->kind == SYMBOL_KERNEL_PARAM;
    for (size_t i = decoder->constant_count; (is_variable || is_param) && i-- > 0;) {
        if (decoder->constants[i].operand.at == operand.at) {
            decoder->constants[i].is_variable |= is_variable;
            decoder->constants[i].param = is_param ? symbol->index + 1 : 0;
            break;
        }
    }
    return operand;
}

static void invert(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    out[0] = ~in[0];
}

lk_operand lk_read_source(lk_decoder *decoder, lk_ptx_type type)
{
    lk_lexer *lexer = &decoder->lexer;
    if (lk_lexer_at_constant(lexer))
        return lk_constant_operand(decoder, lk_lexer_constant(lexer, type), type);
    if (lk_lexer_accept(lexer, "!")) {
        const lk_op negation = {
            .kind = OP_SCALAR,
            .scalar = invert,
            .flow = FLOW_XOR,
            .results = 1,
            .sources = 1,
            .operand = {lk_new_register(decoder, TYPE_PRED), lk_read_result(decoder, TYPE_PRED)}};
        if (!decoder->unsupported)
            lk_emit(decoder, &negation);
        return negation.operand[0];
    }
    lk_symbol symbol;
    if (!lk_look_up(decoder, &symbol))
        return read_special(decoder, type);
    lk_lexer_next(lexer);
    if (symbol.kind == SYMBOL_REGISTER)
        return register_operand(&symbol, type);
    return address_of(decoder, &symbol, (uint64_t)read_offset(lexer), type);
}

/* A parameter named outright, and accessed within its bounds, needs no check when it runs. */
static bool address_param(lk_decoder *decoder, const lk_symbol *symbol, lk_op *op)
{
    const uint32_t size = op->elements * type_bytes(op->type);
    if (op->space != SPACE_PARAM || op->offset < 0 || (uint64_t)op->offset + size > symbol->size)
        return false;
    if (symbol->kind == SYMBOL_KERNEL_PARAM && op->kind == OP_LOAD) {
        op->kind = OP_LOAD_PARAM;
        mark_param_read(decoder, symbol->value + (uint32_t)op->offset, size);
    } else if (symbol->kind == SYMBOL_FRAME_PARAM) {
        op->space = SPACE_FRAME;
    } else {
        return false;
    }
    op->offset += symbol->value;
    return true;
}

lk_operand lk_read_address(lk_decoder *decoder, lk_op *op)
{
    lk_lexer *lexer = &decoder->lexer;
    lk_symbol symbol = {.kind = SYMBOL_REGISTER};
    lk_operand base;
    lk_lexer_expect(lexer, "[");
    if (!lk_look_up(decoder, &symbol) || symbol.kind == SYMBOL_REGISTER) {
        base = lk_read_source(decoder, TYPE_U64);
        op->offset = read_offset(lexer);
    } else {
        lk_lexer_next(lexer);
        op->offset = read_offset(lexer);
        base = address_param(decoder, &symbol, op) ? lk_constant_operand(decoder, 0, TYPE_U32)
                                                   : address_of(decoder, &symbol, 0, TYPE_U64);
    }
    lk_lexer_expect(lexer, "]");
    if (op->space == SPACE_GENERIC && symbol.kind == SYMBOL_SHARED)
        op->space = SPACE_SHARED;
    /* The address of a device function's parameter is a local one. */
    if ((op->space == SPACE_GENERIC && symbol.kind == SYMBOL_LOCAL) ||
        (op->space == SPACE_PARAM &&
         (!decoder->function->is_kernel || symbol.kind == SYMBOL_FRAME_PARAM)))
        op->space = SPACE_LOCAL;
    return base;
}

void lk_emit(lk_decoder *decoder, const lk_op *op)
{
    lk_ptx_module *module = decoder->module;
    if (module->site_count >= 1 << 26)
        lk_lexer_fail(&decoder->lexer, "a module has more than 67108864 instructions in use");
    lk_site *site = lk_lexer_need(&decoder->lexer, LK_APPEND(module->sites, module->site_count));
    lk_op *added =
        lk_lexer_need(&decoder->lexer, LK_APPEND(decoder->code->ops, decoder->code->op_count));
    if (!site || !added)
        return;
    *site = decoder->site;
    *added = *op;
    added->site = (uint32_t)module->site_count - 1;
}

void lk_read_branch_target(lk_decoder *decoder)
{
    const uint32_t line = decoder->lexer.line;
    const lk_name label = lk_lexer_word(&decoder->lexer);
    lk_pending_branch *branch =
        lk_lexer_need(&decoder->lexer, LK_APPEND(decoder->branches, decoder->branch_count));
    if (branch)
        *branch = (lk_pending_branch){label, (uint32_t)decoder->code->op_count, line};
}
