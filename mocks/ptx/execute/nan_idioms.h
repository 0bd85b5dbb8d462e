/* The toolkit's maths functions give most of their NaNs and infinities as constants, not by
 * arithmetic, and some overflow on the way to a right result. This tells those instructions from a
 * program's own. */
#pragma once

#include "ptx/execute/sources.h"

typedef enum {
    IDIOM_NONE,
    IDIOM_RESULT,         /* what is not finite here is the function's result */
    IDIOM_HARMLESS,       /* an overflow here has no effect on that */
    IDIOM_VANISHES,       /* nor has one to minus infinity here, which becomes a result of 0 */
    IDIOM_HIDES_ARGUMENT, /* a comparison: what follows no longer shows if that was not finite */
} lk_nan_idiom_kind;

typedef struct {
    lk_nan_idiom_kind kind;
    const char *words;   /* what a result that is not finite comes from */
    unsigned argument;   /* of arithmetic: the source that has to be finite */
    bool shows_argument; /* that is the function's own */
    int extent;          /* how many instructions of the function follow a hidden argument */
    /* Comparisons that choose a result. Their first sources have to be finite. */
    struct {
        const lk_op *op;
        uint64_t exponent; /* the bits there that are all set if it is not; 0 for an integer */
    } tests[LK_MOST_TESTS];
} lk_nan_idiom;

lk_nan_idiom lk_nan_idiom_at(const lk_ptx_function *function, const lk_op *op);
