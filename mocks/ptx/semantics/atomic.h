/* What an atomic operation leaves in memory. */
#pragma once

#include "ptx/semantics/formats.h"

/* The operands come extended to 64 bits. */
static inline uint64_t lk_atomic_result(const lk_op *op, bool global, uint64_t old, uint64_t b,
                                        uint64_t c)
{
    if (op->mode == MODE_EXCH)
        return b;
    if (op->mode == MODE_CAS)
        return old == b ? c : old;
    if (type_is_float(op->type))
        return lk_float_atomic(op, global, old, b);
    const bool less = type_is_signed(op->type) ? (int64_t)old < (int64_t)b : old < b;
    switch (op->mode) {
    case MODE_AND:
        return old & b;
    case MODE_OR:
        return old | b;
    case MODE_XOR:
        return old ^ b;
    case MODE_INC:
        return less ? old + 1 : 0;
    case MODE_DEC:
        return old == 0 || old > b ? b : old - 1;
    case MODE_MIN:
        return less ? old : b;
    case MODE_MAX:
        return less ? b : old;
    default:
        return old + b;
    }
}
