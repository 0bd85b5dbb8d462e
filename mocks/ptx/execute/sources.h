/* Where an instruction's sources come from, as far as the order of the text tells. */
#pragma once

#include "ptx/code.h"

enum { LK_NORMAL_TEXT = 128, LK_MOST_TESTS = 4 };

/* A source, without the moves and absolute values that it has gone through. */
typedef struct {
    char name[20];     /* "%7" for the result of instruction 7; or a constant, as PTX writes it */
    lk_ptx_type type;  /* TYPE_F32 or TYPE_F64 if it has the bits of such a number */
    bool is_high_word; /* of that number */
} lk_source;

/* The PTX, from the instruction's name onwards. */
const char *lk_text_of(const lk_ptx_function *function, const lk_op *op);

lk_source lk_source_at(const lk_ptx_function *function, const lk_op *op, unsigned source);

/* The instruction with those names: "fma.rn.f32 %9, %7, 0f7F800000, 0f7F800000". It hardly depends
 * on how a compiler numbers registers and places constants. */
void lk_normal_text(const lk_ptx_function *function, const lk_op *op, char text[LK_NORMAL_TEXT]);

/* The comparisons behind a selection, or behind the branch beside a move. Returns how many. */
unsigned lk_tests_of(const lk_ptx_function *function, const lk_op *op,
                     const lk_op *tests[LK_MOST_TESTS]);
