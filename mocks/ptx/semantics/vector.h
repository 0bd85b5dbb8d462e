/* The whole-warp versions of the common instructions. */
#pragma once

#include "ptx/code.h"

/* A scalar function, compiled for one set of types and modifiers in a loop that vectorises. */
typedef struct {
    lk_scalar_function *scalar;
    lk_vector_function *vector;
    uint8_t result, source, sources;
    uint8_t last; /* the type of the last source, if it has another */
    uint8_t type; /* of the instruction, if it is not that of its sources */
    uint8_t mode, compare, rounding, space;
    uint32_t flags, ignored;
    uint32_t also; /* a bit for each further type that has the same result */
} lk_vector_version;

/* Each list ends with NULL. */
extern const lk_vector_version *const lk_integer_versions[],
    *const lk_bit_versions[], *const lk_float_versions[], *const lk_compare_versions[],
                                                              *const lk_convert_versions[],
                                                                  *const lk_loose_versions[];

/* NULL, or a function that gives the bits of the instruction's scalar one, provided that each
 * operand's register has the width of its type. */
lk_vector_function *lk_vector_for(const lk_op *op);

/* NULL, or a quicker function that may give another NaN. The instruction's result then never
 * depends on which NaN a source is. */
lk_vector_function *lk_loose_vector_for(const lk_op *op);

/* Of integers: mul, neg and not. */
extern lk_scalar_function *const lk_scalar_multiply, *const lk_scalar_negate, *const lk_scalar_not;

/* bfi; and, for 32 bits, what it is made of. */
extern lk_scalar_function *const lk_scalar_insert;
extern lk_vector_function *const lk_vector_and, *const lk_vector_or, *const lk_vector_shift_left;

/* For the two halves of 64 bits. */
extern lk_vector_function *const lk_vector_join, *const lk_vector_halves[2];

/* For those of 32 bits. */
extern lk_vector_function *const lk_vector_join_shorts, *const lk_vector_shorts[2];
