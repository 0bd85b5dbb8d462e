/* The toolkit's maths functions give most of their NaNs and infinities as constants, not by
 * arithmetic. This tells those instructions from a program's own NAN or INFINITY. */
#pragma once

#include "ptx/code.h"

typedef struct {
    bool makes_one; /* if its result is not finite */
    lk_operand
        argument; /* the value that led there, which has to be finite; TYPE_NONE if unknown */
    uint8_t result_type;
} lk_nan_idiom;

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op);
