/* One instruction: its operands as its form lists them, and what it says about exactness. */
#include "ptx/read/decoder.h"

#include <internal/list.h>

/* Results and sources are gathered apart, since the carry flag may add one of each at the end. */
typedef struct {
    lk_operand results[MAX_ELEMENTS], sources[MAX_OPERANDS];
    uint8_t result_count, source_count;
} operand_lists;

static void read_operand(lk_decoder *decoder, operand_lists *lists, bool is_result,
                         lk_ptx_type type)
{
    if (is_result)
        lists->results[lists->result_count++] = lk_read_result(decoder, type);
    else
        lists->sources[lists->source_count++] = lk_read_source(decoder, type);
}

static void read_list(lk_decoder *decoder, operand_lists *lists, bool is_result, lk_ptx_type type,
                      unsigned count)
{
    const bool braced = lk_lexer_accept(&decoder->lexer, "{");
    decoder->unsupported |= !braced && count > 1; /* a vector register */
    for (unsigned i = 0; i < count && !decoder->unsupported; i++)
        if (i == 0 || lk_lexer_expect(&decoder->lexer, ","))
            read_operand(decoder, lists, is_result, type);
    if (braced && !decoder->unsupported)
        lk_lexer_expect(&decoder->lexer, "}");
}

/* mov.b64 {low, high}, whole and its reverse. */
static void read_parts(lk_decoder *decoder, lk_op *op, operand_lists *lists, bool is_result)
{
    unsigned count = 1;
    for (lk_lexer ahead = decoder->lexer;
         ahead.kind != TOKEN_END && !lk_name_in(ahead.token, "} ;"); lk_lexer_next(&ahead))
        count += lk_lexer_at(&ahead, ",");
    const unsigned bytes = type_bytes(op->type) / count;
    if ((count != 1 && count != 2 && count != 4) || bytes == 0 || op->elements > 1) {
        decoder->unsupported = true;
        return;
    }
    if (count > 1) {
        op->scalar = is_result ? lk_scalar_unpack : lk_scalar_pack;
        op->vector = is_result || count != 2 ? NULL
                     : bytes == 4            ? lk_vector_join
                     : bytes == 2            ? lk_vector_join_shorts
                                             : NULL;
        op->elements = (uint8_t)count;
        op->linearity = LINEAR_NOT;
    }
    read_list(decoder, lists, is_result, (lk_ptx_type)(TYPE_B8 + __builtin_ctz(bytes)), count);
}

static void read_further_address(lk_decoder *decoder, operand_lists *lists)
{
    lk_op access = {0};
    lists->sources[lists->source_count++] = lk_read_address(decoder, &access);
    lists->sources[lists->source_count++] =
        lk_constant_operand(decoder, (uint64_t)access.offset, TYPE_U64);
}

/* Where a predicate and a number may stand in the same place, the operand itself has to tell. */
static lk_ptx_type predicate_or_count(lk_decoder *decoder)
{
    lk_symbol symbol = {0};
    return lk_lexer_at(&decoder->lexer, "!") ||
                   (lk_look_up(decoder, &symbol) && symbol.type == TYPE_PRED)
               ? TYPE_PRED
               : TYPE_U32;
}

lk_ptx_type lk_operand_type(const lk_op *op, char letter)
{
    switch (letter | 0x20) {
    case 's':
        return (lk_ptx_type)op->source_type;
    case 'u':
        return TYPE_U32;
    case 'a':
        return TYPE_U64;
    case 'p':
        return TYPE_PRED;
    case 'w': /* the types of one kind are listed by size */
        return (lk_ptx_type)(op->type + (op->mode == MODE_WIDE && type_bytes(op->type) < 8));
    default:
        return (lk_ptx_type)op->type;
    }
}

static void read_by_letter(lk_decoder *decoder, const lk_form *form, char letter, lk_op *op,
                           operand_lists *lists)
{
    const bool is_result = letter >= 'a';
    if (letter == 'L')
        lk_read_branch_target(decoder);
    else if (letter == 'M')
        lists->sources[lists->source_count++] = lk_read_address(decoder, op);
    else if (letter == 'G')
        read_further_address(decoder, lists);
    else if (letter == 'v' || letter == 'V')
        read_list(decoder, lists, is_result, (lk_ptx_type)op->type, op->elements);
    else if (lk_lexer_at(&decoder->lexer, "{") && strcmp(form->name, "mov") == 0)
        read_parts(decoder, op, lists, is_result);
    else if ((op->kind == OP_BARRIER && letter == 'P') || op->kind == OP_COPY)
        read_operand(decoder, lists, false, predicate_or_count(decoder));
    else
        read_operand(decoder, lists, is_result, lk_operand_type(op, letter));
}

static void read_operands(lk_decoder *decoder, const lk_form *form, lk_op *op)
{
    lk_lexer *lexer = &decoder->lexer;
    operand_lists lists = {0};
    bool optional = false;
    for (const char *letter = form->operands; *letter && !decoder->unsupported; letter++) {
        if (*letter == '?') {
            optional = true;
        } else if (*letter == 'C') {
            lists.sources[lists.source_count++] = decoder->carry;
        } else if (*letter == '|') {
            letter++;
            if (lk_lexer_accept(lexer, "|"))
                read_by_letter(decoder, form, *letter, op, &lists);
        } else if (optional && lk_lexer_at(lexer, ";")) {
            break;
        } else if (letter == form->operands || lk_lexer_expect(lexer, ",")) {
            read_by_letter(decoder, form, *letter, op, &lists);
        }
    }
    if ((op->flags & FLAG_CACHE_HINT) && lk_lexer_accept(lexer, ","))
        lk_lexer_next(lexer);
    if (op->flags & FLAG_CARRY_OUT)
        lists.results[lists.result_count++] = decoder->carry;
    op->results = lists.result_count;
    op->sources = lists.source_count;
    memcpy(op->operand, lists.results, op->results * sizeof(lk_operand));
    memcpy(op->operand + op->results, lists.sources, op->sources * sizeof(lk_operand));
}

static lk_extent read_call_param(lk_decoder *decoder)
{
    lk_symbol symbol = {0};
    decoder->unsupported |= !lk_look_up(decoder, &symbol) || symbol.kind != SYMBOL_FRAME_PARAM;
    lk_lexer_next(&decoder->lexer);
    return (lk_extent){symbol.value, symbol.size};
}

static void read_call(lk_decoder *decoder, lk_op *op)
{
    lk_lexer *lexer = &decoder->lexer;
    lk_code *code = decoder->code;
    lk_call call = {.first_argument = (uint32_t)code->argument_count};
    if (lk_lexer_accept(lexer, "(")) {
        call.result = read_call_param(decoder);
        lk_lexer_expect(lexer, ")");
        lk_lexer_expect(lexer, ",");
    }
    lk_symbol target;
    if (lk_look_up(decoder, &target) && target.kind == SYMBOL_FUNCTION) {
        call.callee = decoder->module->functions[target.value];
        lk_lexer_next(lexer);
    } else {
        op->operand[op->sources++] = lk_read_source(decoder, TYPE_U64);
    }
    if (lk_lexer_accept(lexer, ",") && lk_lexer_accept(lexer, "(")) {
        for (; !decoder->unsupported && !lk_lexer_accept(lexer, ")"); call.argument_count++) {
            lk_extent *argument =
                lk_lexer_need(lexer, LK_APPEND(code->arguments, code->argument_count));
            if (!argument)
                return;
            *argument = read_call_param(decoder);
            lk_lexer_accept(lexer, ",");
        }
        lk_lexer_accept(lexer, ",");
    }
    if (lexer->kind == TOKEN_WORD) /* the prototype of an indirect call */
        lk_lexer_next(lexer);
    op->offset = (int64_t)code->call_count;
    lk_call *added = lk_lexer_need(lexer, LK_APPEND(code->calls, code->call_count));
    if (added)
        *added = call;
}

static void read_table_branch(lk_decoder *decoder, lk_op *op)
{
    lk_symbol table = {0};
    op->operand[op->sources++] = lk_read_source(decoder, TYPE_U32);
    lk_lexer_expect(&decoder->lexer, ",");
    if (!lk_look_up(decoder, &table) || table.kind != SYMBOL_BRANCH_TABLE)
        lk_lexer_fail(&decoder->lexer, "expected a list of branch targets");
    lk_lexer_next(&decoder->lexer);
    op->operand[op->sources++] = lk_constant_operand(decoder, table.size, TYPE_U32);
    op->offset = table.value;
}

static void note_exactness(lk_decoder *decoder, const char *name, const lk_op *op)
{
    unsigned *inexact = &decoder->code->inexact;
    if (op->flags & FLAG_APPROX)
        *inexact |= LK_PTX_APPROXIMATE;
    if (op->kind == OP_ATOMIC && op->mode == MODE_ADD && type_is_float(op->type))
        *inexact |= LK_PTX_ORDER_DEPENDENT;
    if (op->kind != OP_SCALAR)
        return;

    const lk_name word = {name, strlen(name)};
    const bool unrounded = type_is_float(op->type) && op->rounding == ROUND_DEFAULT;
    const bool adds = unrounded && lk_name_in(word, "add sub");
    bool takes_product = false;
    for (unsigned i = op->results; i < op->results + op->sources; i++) {
        if (op->operand[i].at >= 0) {
            takes_product |= decoder->registers[op->operand[i].at].unrounded_product;
            decoder->registers[op->operand[i].at].unrounded_term |= adds;
        }
    }
    /* In a loop, the addition may stand before the product. */
    lk_register_facts *result = &decoder->registers[op->operand[0].at];
    const bool gives_product =
        (unrounded && lk_name_is(word, "mul")) || (takes_product && lk_name_in(word, "mov neg"));
    result->unrounded_product |= gives_product;
    if ((adds && takes_product) || (gives_product && result->unrounded_term))
        *inexact |= LK_PTX_MAY_FUSE;
}

static void note_traits(lk_code *code, const lk_op *op)
{
    if (op->kind == OP_FENCE || op->kind == OP_WARP_SYNC || (op->flags & FLAG_RELEASE) ||
        (op->kind == OP_BARRIER && barrier_is_counted(op)))
        code->traits |= TRAIT_ORDERS_FINELY;
    if (op->kind == OP_ATOMIC && op->space != SPACE_SHARED)
        code->traits |= TRAIT_GLOBAL_ATOMICS;
    if (op->kind == OP_BARRIER)
        code->traits |= TRAIT_HAS_BARRIER;
    if (op->kind == OP_AWAIT_KERNEL)
        code->traits |= TRAIT_AWAITS_KERNEL;
}

/* Arithmetic takes registers of just its own width. Conversions and accesses may take wider ones.
 */
static bool operands_fit(lk_decoder *decoder, const lk_form *form, const lk_op *op)
{
    const bool exact =
        op->kind == OP_SCALAR &&
        !lk_name_in((lk_name){form->name, strlen(form->name)}, "cvt cvta mov isspacep");
    for (unsigned i = 0; decoder->lexer.status == LK_OK && i < op->results + op->sources; i++) {
        const lk_operand operand = op->operand[i];
        const bool address = i >= op->results && !exact;
        if (operand.at < 0 || address)
            continue;
        const unsigned declared = decoder->registers[operand.at].type;
        if ((declared == TYPE_PRED) != (operand.type == TYPE_PRED) ? exact
            : exact ? type_bytes(declared) != type_bytes(operand.type)
                    : op->kind == OP_LOAD && type_bytes(declared) < type_bytes(operand.type))
            return lk_lexer_fail(&decoder->lexer,
                                 "a register does not have its instruction's type");
    }
    return true;
}

/* Whether each operand fills its register, with one number of 32 or 64 bits. */
static bool has_whole_words(const lk_op *op)
{
    for (unsigned i = 0; i < op->results + op->sources; i++)
        if (type_bytes(op->operand[i].type) != (op->operand[i].wide ? 8 : 4) ||
            op->operand[i].type == TYPE_U16X2 || op->operand[i].type == TYPE_S16X2)
            return false;
    return true;
}

static bool can_run_as_vector(const lk_form *form, const lk_op *op)
{
    if (!op->vector || op->results != 1 || op->sources > 3 ||
        (op->sources == 3 && strchr(form->operands, '?')))
        return false;
    for (unsigned i = 0; i <= op->sources; i++)
        if (op->operand[i].wide != (type_bytes(op->operand[i].type) == 8))
            return false;
    return true;
}

/* cvt.s64.s32 from a register of 64 bits is two moves, each of which keeps an index linear. */
static void take_low_half_first(lk_decoder *decoder, lk_op *op)
{
    if (!op->vector || op->type != TYPE_S64 || op->source_type != TYPE_S32 ||
        !op->operand[0].wide || !op->operand[1].wide)
        return;
    const lk_operand low = lk_new_register(decoder, TYPE_S32);
    lk_emit(decoder, &(lk_op){.kind = OP_VECTOR,
                              .vector = lk_vector_halves[0],
                              .scalar = lk_scalar_halves[0],
                              .type = TYPE_U32,
                              .source_type = TYPE_U64,
                              .flow = FLOW_MOVED,
                              .linearity = LINEAR_MOVE,
                              .results = 1,
                              .sources = 1,
                              .operand = {low, {op->operand[1].at, true, TYPE_U64}}});
    op->operand[1] = low;
}

static bool splits_in_halves(const lk_op *op)
{
    return op->scalar == lk_scalar_unpack && op->results == 2 &&
           type_bytes(op->type) == (op->operand[2].wide ? 8 : 4) && !op->operand[0].wide &&
           !op->operand[1].wide && op->operand[0].at != op->operand[2].at;
}

/* A whole-warp instruction has one result, so each half gets its own. */
static void emit_halves(lk_decoder *decoder, const lk_op *op)
{
    for (unsigned i = 0; i < 2; i++)
        lk_emit(decoder,
                &(lk_op){.kind = OP_VECTOR,
                         .vector = (op->operand[2].wide ? lk_vector_halves : lk_vector_shorts)[i],
                         .scalar = (op->operand[2].wide ? lk_scalar_halves : lk_scalar_shorts)[i],
                         .flow = FLOW_MOVED,
                         .guard = op->guard,
                         .guard_at = op->guard_at,
                         .results = 1,
                         .sources = 1,
                         .operand = {op->operand[i], op->operand[2]}});
}

void lk_read_instruction(lk_decoder *decoder, const lk_op *guarded)
{
    lk_lexer *lexer = &decoder->lexer;
    decoder->site.text = lexer->token.text;
    decoder->site.ptx_line = lexer->line;
    const lk_lexer at_name = *lexer;
    const lk_mnemonic mnemonic = lk_read_mnemonic(lexer, decoder->module);
    if (!mnemonic.exists && lexer->status == LK_OK) {
        *lexer = at_name;
        lk_lexer_fail(lexer, "PTX has no such instruction");
    }
    const lk_lexer at_operands = *lexer;
    if (!mnemonic.form && lk_read_texture_instruction(decoder, at_name, guarded))
        return;
    lk_op op = mnemonic.op;
    decoder->unsupported = !mnemonic.form;
    if (mnemonic.form && op.kind == OP_CALL)
        read_call(decoder, &op);
    else if (mnemonic.form && op.kind == OP_BRANCH_TABLE)
        read_table_branch(decoder, &op);
    else if (mnemonic.form)
        read_operands(decoder, mnemonic.form, &op);

    /* What the executor lacks is an error only if a thread reaches it. */
    if (!mnemonic.form || decoder->unsupported) {
        if (lexer->status != LK_ERR_MEMORY)
            *lexer = at_operands;
        lk_lexer_skip_statement(lexer);
        op = (lk_op){.kind = OP_UNSUPPORTED};
    } else if (operands_fit(decoder, mnemonic.form, &op) && lk_lexer_expect(lexer, ";")) {
        note_traits(decoder->code, &op);
        note_exactness(decoder, mnemonic.form->name, &op);
        take_low_half_first(decoder, &op);
        if (!has_whole_words(&op))
            op.linearity = LINEAR_NOT;
        if (can_run_as_vector(mnemonic.form, &op))
            op.kind = OP_VECTOR;
    }
    op.guard = guarded->guard;
    op.guard_at = guarded->guard_at;
    if (splits_in_halves(&op))
        emit_halves(decoder, &op);
    else
        lk_emit(decoder, &op);
}
