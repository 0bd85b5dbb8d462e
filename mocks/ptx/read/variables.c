/* nvcc lays a function's local variables out in one array of bytes, but takes the address of each
 * by adding its offset to %SP or %SPL. An address that comes from just one of those must stay below
 * the next. */
#include "ptx/read/decoder.h"

#include <stdlib.h>

/* What a register's value comes from: otherwise a variable's offset in the frame, plus one. */
#define NO_VARIABLE 0
#define ANY_VARIABLE UINT32_MAX

enum { MOST_PASSES = 32 };

static bool text_has(const lk_decoder *decoder, const lk_op *op, const char *word)
{
    const char *text = lk_module_site(decoder->module, op->site)->text;
    return memmem(text, strcspn(text, ";"), word, strlen(word)) != NULL;
}

static uint32_t variable_taken_by(const lk_decoder *decoder, const lk_op *op, const lk_op *depot)
{
    if (op->linearity != LINEAR_ADD || op->sources != 2 || op->operand[2].at >= 0 ||
        !text_has(decoder, op, "%SP") || !text_has(decoder, op, "add.u"))
        return NO_VARIABLE;
    for (size_t i = 0; i < decoder->constant_count; i++)
        if (decoder->constants[i].operand.at == op->operand[2].at)
            return (uint32_t)((uint64_t)depot->offset + decoder->constants[i].value) + 1;
    return NO_VARIABLE;
}

static uint32_t join(uint32_t a, uint32_t b)
{
    return a == NO_VARIABLE || a == b ? b : b == NO_VARIABLE ? a : ANY_VARIABLE;
}

/* Only an offset keeps a pointer within its variable. */
static uint32_t variable_of_result(const lk_op *op, const uint32_t *variables)
{
    if (op->kind > OP_SCALAR)
        return op->kind == OP_LOCAL_ADDRESS ? ANY_VARIABLE : NO_VARIABLE;
    uint32_t all = NO_VARIABLE;
    unsigned pointers = 0;
    for (unsigned i = op->results; i < op->results + op->sources; i++) {
        const uint32_t each = op->operand[i].at < 0 ? NO_VARIABLE : variables[op->operand[i].at];
        all = join(all, each);
        pointers += each != NO_VARIABLE;
    }
    if (!op->operand[0].wide || pointers == 0 ||
        ((op->linearity == LINEAR_SHIFT || op->linearity == LINEAR_MULTIPLY) && op->sources == 2))
        return NO_VARIABLE;
    const bool offsets = op->linearity == LINEAR_MOVE || op->linearity == LINEAR_ADD;
    return offsets && pointers == 1 ? all : ANY_VARIABLE;
}

/* When `closing`, a register that is also given other values could point anywhere. False if it does
 * not settle. */
static bool spread(const lk_code *code, const uint32_t *taken, uint32_t *variables, bool closing)
{
    for (unsigned pass = 0; pass < MOST_PASSES; pass++) {
        bool changed = false;
        for (size_t at = 0; at < code->op_count; at++) {
            const lk_op *op = &code->ops[at];
            for (unsigned i = 0; i < op->results; i++) {
                uint32_t *known = &variables[op->operand[i].at];
                uint32_t given = taken[at] ?: variable_of_result(op, variables);
                if (closing && given == NO_VARIABLE && *known != NO_VARIABLE)
                    given = ANY_VARIABLE;
                const uint32_t now = join(*known, given);
                changed |= now != *known;
                *known = now;
            }
        }
        if (!changed)
            return true;
    }
    return false;
}

static void bound_accesses(lk_code *code, const uint32_t *taken, const uint32_t *variables)
{
    uint32_t begin = 0, end = 0;
    for (lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        if (op->kind < OP_LOAD || op->kind > OP_STORE || op->operand[op->results].at < 0 ||
            (op->space != SPACE_LOCAL && op->space != SPACE_GENERIC))
            continue;
        const uint32_t variable = variables[op->operand[op->results].at];
        if (variable == NO_VARIABLE || variable == ANY_VARIABLE)
            continue;
        if (!end || begin != variable - 1) {
            begin = variable - 1;
            end = code->addressable_bytes;
            for (size_t at = 0; at < code->op_count; at++)
                end = taken[at] > variable && taken[at] <= end ? taken[at] - 1 : end;
        }
        op->variable_begin = begin;
        op->variable_end = begin == 0 && end == code->addressable_bytes ? 0 : end;
    }
}

bool lk_find_variables(const lk_decoder *decoder)
{
    lk_code *code = decoder->code;
    const lk_op *depot = NULL;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        const unsigned bytes = op->elements * type_bytes(op->type);
        if ((op->kind == OP_STORE || op->kind == OP_ATOMIC) && op->space <= SPACE_GLOBAL &&
            bytes > code->widest_store)
            code->widest_store = (uint8_t)bytes;
        if (!depot && op->kind == OP_LOCAL_ADDRESS && text_has(decoder, op, "__local_depot"))
            depot = op;
    }
    if (!depot)
        return true;
    uint32_t *taken = calloc(code->op_count + decoder->register_count, sizeof *taken);
    if (!taken)
        return false;
    for (size_t at = 0; at < code->op_count; at++)
        taken[at] = variable_taken_by(decoder, &code->ops[at], depot);
    uint32_t *variables = taken + code->op_count;
    if (spread(code, taken, variables, false) && spread(code, taken, variables, true))
        bound_accesses(code, taken, variables);
    free(taken);
    return true;
}
