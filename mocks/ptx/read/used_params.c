/* Tells the bytes of a kernel's parameters that it uses from those that are only within its reach:
 * nvcc takes a structure's address to load most of its members, and loads padding with a vector. */
#include "ptx/read/decoder.h"

#include <stdlib.h>

enum { MOST_PASSES = 64, MOST_CHOICES = 6 };

/* What is known of a byte. */
enum { LOADED = 1, MAY_BE_LOADED = 2 };

typedef struct {
    const lk_ptx_param *param; /* NULL if it is no parameter's address */
    int32_t at[MOST_CHOICES];  /* where it may lead, among the bytes of all parameters */
    uint8_t choices;
    bool varies;     /* then it is anywhere in the parameter */
    bool is_used;    /* of a register: some instruction reads it */
    uint64_t number; /* of a constant */
} value;

typedef struct {
    value *registers, *constants; /* the latter by place */
    unsigned char *bytes;
    bool changed;
} survey;

static value *value_of(const survey *s, lk_operand operand)
{
    return operand.at >= 0 ? &s->registers[operand.at] : &s->constants[-operand.at / NARROW_BYTES];
}

static void mark(const survey *s, const lk_ptx_param *param, int64_t at, int64_t size,
                 unsigned char how)
{
    for (int64_t end = at + size; at < end; at++)
        if (at >= param->offset && at < param->offset + param->size)
            s->bytes[at] |= how;
}

static void lose_track(const survey *s, const lk_ptx_param *param)
{
    mark(s, param, param->offset, param->size, MAY_BE_LOADED);
}

static void add_choice(survey *s, value *address, int32_t at)
{
    for (unsigned i = 0; i < address->choices; i++)
        if (address->at[i] == at)
            return;
    s->changed = true;
    if (address->choices == MOST_CHOICES)
        address->varies = true;
    else
        address->at[address->choices++] = at;
}

static void assign(survey *s, value *result, const value *address, uint64_t offset)
{
    if (result->param && result->param != address->param) {
        lose_track(s, address->param);
        return;
    }
    s->changed |= !result->param || (address->varies && !result->varies);
    result->param = address->param;
    result->varies |= address->varies;
    for (unsigned i = 0; i < address->choices && !result->varies; i++)
        add_choice(s, result, (int32_t)((uint64_t)address->at[i] + offset));
}

/* Follows the address that is the instruction's source number `source`. */
static void follow(survey *s, const lk_op *op, unsigned source, value address)
{
    const lk_operand *sources = op->operand + op->results;
    if (op->kind == OP_LOAD && source == 0)
        return;
    const bool computes = op->kind <= OP_SCALAR && op->results > 0;
    if (computes && op->linearity == LINEAR_COMPARE)
        return;
    uint64_t offset = 0;
    if (computes && op->linearity == LINEAR_ADD && op->sources == 2) {
        address.varies |= sources[!source].at >= 0 || !sources[!source].wide;
        offset = value_of(s, sources[!source])->number;
    } else if (computes && op->linearity == LINEAR_MULTIPLY && source == 2) {
        address.varies = true;
    } else if (!computes || op->results > 1 ||
               !(op->linearity == LINEAR_SELECT ||
                 (op->linearity == LINEAR_MOVE && op->sources == 1))) {
        lose_track(s, address.param);
        return;
    }
    assign(s, value_of(s, op->operand[0]), &address, offset);
}

static void spread(survey *s, const lk_code *code)
{
    s->changed = false;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        for (unsigned i = 0; i < op->sources; i++) {
            value *source = value_of(s, op->operand[op->results + i]);
            source->is_used = true;
            if (source->param)
                follow(s, op, i, *source);
        }
    }
}

static void mark_fixed_load(const survey *s, const lk_op *op, value address)
{
    const int64_t size = type_bytes(op->type);
    for (unsigned i = 0; i < op->results; i++)
        if (op->results == 1 || value_of(s, op->operand[i])->is_used)
            for (unsigned choice = 0; choice < address.choices; choice++)
                mark(s, address.param, address.at[choice] + op->offset + i * size, size, LOADED);
}

/* An index may lead to any place but one that holds a narrower member. */
static void mark_indexed_load(const survey *s, const lk_op *op, const lk_ptx_param *param)
{
    const uint32_t size = type_bytes(op->type);
    for (uint32_t at = param->offset; at + size <= param->offset + param->size; at += size) {
        unsigned char loaded = 0;
        for (uint32_t i = 0; i < size; i++)
            loaded |= s->bytes[at + i] & LOADED;
        if (!loaded)
            mark(s, param, at, size, MAY_BE_LOADED);
    }
}

static void mark_loads(const survey *s, const lk_ptx_function *kernel, bool indexed)
{
    const lk_ptx_param all = {.size = kernel->signature.param_bytes};
    const lk_code *code = &kernel->code;
    for (const lk_op *op = code->ops; op < code->ops + code->op_count; op++) {
        const value address = op->kind == OP_LOAD         ? *value_of(s, op->operand[op->results])
                              : op->kind == OP_LOAD_PARAM ? (value){.param = &all, .choices = 1}
                                                          : (value){0};
        if (!address.param || address.varies != indexed)
            continue;
        if (indexed)
            mark_indexed_load(s, op, address.param);
        else
            mark_fixed_load(s, op, address);
    }
}

static void note_constants(const survey *s, const lk_decoder *decoder)
{
    const lk_ptx_signature *signature = &decoder->function->signature;
    for (size_t i = 0; i < decoder->constant_count; i++) {
        const lk_constant *constant = &decoder->constants[i];
        value *known = value_of(s, constant->operand);
        known->number = constant->value;
        if (constant->param) {
            const uint64_t index = constant->param - 1;
            known->param = &signature->params[index];
            known->choices = 1;
            known->at[0] = (int32_t)(constant->value - PARAM_START - (index << PARAM_SLOT_SHIFT));
        }
    }
}

bool lk_find_used_params(const lk_decoder *decoder)
{
    const lk_ptx_function *kernel = decoder->function;
    const uint32_t bytes = kernel->signature.param_bytes;
    survey s = {.registers = calloc(decoder->register_count, sizeof(value)),
                .constants = calloc(kernel->code.constant_bytes / NARROW_BYTES + 1, sizeof(value)),
                .bytes = calloc(bytes + 1, 1),
                .changed = true};
    const bool has_memory = s.registers && s.constants && s.bytes;
    if (has_memory) {
        note_constants(&s, decoder);
        for (unsigned pass = 0; s.changed && pass < MOST_PASSES; pass++)
            spread(&s, &kernel->code);
        mark_loads(&s, kernel, false);
        mark_loads(&s, kernel, true);
        for (uint32_t at = 0; !s.changed && at < bytes; at++)
            if (kernel->param_is_read[at] && !s.bytes[at])
                kernel->param_is_read[at] = LK_PARAM_IN_REACH;
    }
    free(s.registers);
    free(s.constants);
    free(s.bytes);
    return has_memory;
}
