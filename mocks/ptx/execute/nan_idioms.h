/* The toolkit's maths functions give most of their NaNs and infinities as constants, not by
 * arithmetic. This tells those instructions from a program's own NAN or INFINITY. */
#pragma once

#include "ptx/code.h"

typedef struct {
    const char *words;   /* what a result that is not finite comes from; NULL if it is no idiom */
    lk_operand argument; /* a value that led there, and has to be finite; TYPE_NONE if unknown */
    bool shows_argument; /* that is the function's own */
    bool tests_divisor;  /* it is a comparison, and a NaN follows if its first source is zero */
} lk_nan_idiom;

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op);
