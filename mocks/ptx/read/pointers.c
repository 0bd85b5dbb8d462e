/* Traces each address back to the parameters that it may come from. A launch can then tell which
 * buffers it only reads, and which it only writes, before it touches them. */
#include "ptx/read/decoder.h"

#include <internal/list.h>

enum { MOST_PASSES = 32, MOST_SETS = 256 };

#define SOURCE(bit) (UINT64_C(1) << (bit))

typedef struct {
    uint64_t *registers;
    uint64_t *constants; /* by place */
} sources;

static uint64_t sources_of(const sources *known, lk_operand operand)
{
    return operand.at >= 0 ? known->registers[operand.at]
                           : known->constants[-operand.at / NARROW_BYTES];
}

static uint64_t sources_of_result(const sources *known, const lk_op *op, unsigned i)
{
    if (op->kind == OP_LOAD_PARAM)
        return SOURCE(((uint64_t)op->offset + (uint64_t)i * type_bytes(op->type)) / 8 %
                      POINTER_WORDS);
    if (op->kind == OP_LOCAL_ADDRESS || (op->linearity == LINEAR_MOVE && op->space >= SPACE_SHARED))
        return SOURCE(POINTER_IN_WINDOW);
    if (op->kind > OP_SCALAR)
        return op->operand[i].wide && op->kind != OP_SPECIAL ? SOURCE(POINTER_UNKNOWN) : 0;
    uint64_t all =
        op->scalar == lk_scalar_pack && op->operand[i].wide ? SOURCE(POINTER_UNKNOWN) : 0;
    for (unsigned source = op->results;
         op->operand[i].type != TYPE_PRED && source < op->results + op->sources; source++)
        all |= sources_of(known, op->operand[source]);
    /* Neither a product nor a number with a fraction is a pointer. */
    const bool multiplies = op->linearity == LINEAR_MULTIPLY || op->linearity == LINEAR_SHIFT;
    if (multiplies && op->operand[i].wide && op->sources == 3)
        return sources_of(known, op->operand[op->results + 2]);
    return (op->linearity == LINEAR_MULTIPLY && op->sources == 2) ||
                   (type_is_float(op->type) && op->flow != FLOW_MOVED)
               ? 0
               : all;
}

static bool spread(const lk_code *code, const sources *known)
{
    bool changed = false;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        for (unsigned i = 0; i < op->results; i++) {
            const uint64_t added =
                sources_of_result(known, op, i) & ~known->registers[op->operand[i].at];
            known->registers[op->operand[i].at] |= added;
            changed |= added != 0;
        }
    }
    return changed;
}

static bool add_set(lk_pointer_sources *pointers, bool writes, uint64_t set)
{
    if (pointers->counts[writes] >= MOST_SETS)
        set = SOURCE(POINTER_UNKNOWN);
    for (size_t i = 0; i < pointers->counts[writes]; i++)
        if (pointers->sets[writes][i] == set)
            return true;
    uint64_t *added = LK_APPEND(pointers->sets[writes], pointers->counts[writes]);
    if (added)
        *added = set;
    return added != NULL;
}

bool lk_trace_pointers(const lk_decoder *decoder)
{
    lk_code *code = decoder->code;
    const sources known = {calloc(decoder->register_count, sizeof(uint64_t)),
                           calloc(code->constant_bytes / NARROW_BYTES + 1, sizeof(uint64_t))};
    bool done = known.registers && known.constants;
    for (size_t i = 0; done && i < decoder->constant_count; i++)
        if (decoder->constants[i].is_variable)
            known.constants[-decoder->constants[i].operand.at / NARROW_BYTES] =
                SOURCE(POINTER_TO_VARIABLE);
    unsigned passes = 0;
    while (done && passes < MOST_PASSES && spread(code, &known))
        passes++;
    for (const lk_op *op = code->ops; done && op < code->ops + code->op_count; op++) {
        if (lk_is_fetch(op))
            done = add_set(&code->pointers, false, SOURCE(POINTER_UNKNOWN));
        if (op->kind == OP_COPY)
            done = add_set(&code->pointers, false,
                           passes < MOST_PASSES ? sources_of(&known, op->operand[1]) : 0);
        if (op->kind < OP_LOAD || op->kind > OP_ATOMIC || op->space > SPACE_GLOBAL)
            continue;
        const uint64_t set =
            passes < MOST_PASSES ? sources_of(&known, op->operand[op->results]) : 0;
        if (set != SOURCE(POINTER_IN_WINDOW))
            done = (op->kind == OP_STORE || add_set(&code->pointers, false, set)) &&
                   (op->kind == OP_LOAD || add_set(&code->pointers, true, set));
    }
    free(known.registers);
    free(known.constants);
    return done;
}
