/* A word of a kernel's parameters that holds the host's poison is an unwritten value. Programs pass
 * unused members on unset, so it is followed like any other, and only its use is a finding. */
#include "ptx/execute/unwritten.h"
#include "ptx/shadow/poison.h"

enum { WORD_BYTES = sizeof(uint32_t) };

static bool is_poison(const lk_attempt *attempt, uint64_t offset)
{
    uint32_t word = 0;
    memcpy(&word, (const unsigned char *)attempt->launch->params + offset, sizeof word);
    return word == LK_POISON_WORD;
}

/* A narrower value may equal its part of the poison by chance. */
static uint64_t unset_bits(const lk_attempt *attempt, const lk_op *load, unsigned element)
{
    const unsigned bytes = type_bytes(load->type);
    uint64_t bits = 0;
    for (unsigned at = 0; at + WORD_BYTES <= bytes; at += WORD_BYTES)
        if (is_poison(attempt, (uint64_t)load->offset + element * bytes + at))
            bits |= (uint64_t)UINT32_MAX << 8 * at;
    return bits;
}

static bool loads_unset(const lk_attempt *attempt, const lk_op *ops, size_t count)
{
    for (size_t at = 0; at < count; at++)
        for (unsigned i = 0; ops[at].kind == OP_LOAD_PARAM && i < ops[at].elements; i++)
            if (unset_bits(attempt, &ops[at], i))
                return true;
    return false;
}

bool lk_has_unset_params(const lk_attempt *attempt)
{
    const lk_ptx_function *kernel = attempt->kernel;
    const uint32_t bytes = kernel->traits & TRAIT_OF_TOOLKIT ? 0 : kernel->signature.param_bytes;
    for (uint32_t at = 0; at + WORD_BYTES <= bytes; at += WORD_BYTES)
        if (is_poison(attempt, at) && kernel->param_is_read[at])
            return loads_unset(attempt, kernel->code.hoisted, kernel->code.hoisted_count) ||
                   loads_unset(attempt, kernel->code.ops, kernel->code.op_count);
    return false;
}

static uint64_t address_of(const lk_ptx_signature *signature, uint64_t offset)
{
    uint64_t index = signature->param_count - 1;
    while (signature->params[index].offset > offset)
        index--;
    return WINDOW_OF(SPACE_PARAM) + (index << PARAM_SLOT_SHIFT) + PARAM_START + offset;
}

void lk_load_param_marks(const lk_step *step)
{
    const lk_op *op = step->op;
    const lk_attempt *attempt = step->worker->attempt;
    for (unsigned i = 0; i < op->elements; i++) {
        const uint64_t offset = (uint64_t)op->offset + i * type_bytes(op->type);
        const lk_mark mark = {extend(unset_bits(attempt, op, i), op->type),
                              address_of(&attempt->kernel->signature, offset), op->site,
                              .origin = ORIGIN_MEMORY};
        EACH_LANE (lane, mark.bits ? step->mask : 0)
            lk_set_mark(step->worker, step->frame, op->operand[i], lane, mark);
    }
}
