/* The instruction forms that the executor supports. What no form lists is refused, never guessed.
 */
#pragma once

#include "ptx/semantics/vector.h"

/* `operands` has a letter for each: lower case for a result, upper case for a source.
 *   t  of the instruction's type      s  of its second type      w  twice as wide, under .wide
 *   u  32 bits                        p  a predicate             v  one, or a list under .v2 or .v4
 *   M  an address in brackets         L  a label                 C  the carry flag, not written out
 *   A  an address in a register       ?  all that follow are optional
 *   G  an address in brackets, as two sources: its base and its offset
 *   |  the next result is optional and follows a bar */
typedef struct lk_form {
    const char *name;              /* with the modifiers that tell it from others of that name */
    const char *types, *modifiers; /* space-separated */
    const char *operands;
    lk_scalar_function *scalar;
    lk_op_kind kind; /* when there is no scalar function */
} lk_form;

#define LK_SCALAR_FORM(name, types, modifiers, operands, function)                                 \
    {name, types, modifiers, operands, function, OP_SCALAR}

#define TYPES_BITS ".b16 .b32 .b64 "
#define TYPES_INTEGER ".u16 .u32 .u64 .s16 .s32 .s64 "
#define TYPES_FLOAT ".f32 .f64 "
#define TYPES_HALF ".f16 .bf16 .f16x2 .bf16x2 "

/* Each list ends with a null name. */
extern const lk_form lk_integer_forms[], lk_bit_forms[], lk_float_forms[], lk_compare_forms[],
    lk_convert_forms[];

/* mov between a register and a list of its parts. */
lk_scalar_function lk_scalar_pack, lk_scalar_unpack;
extern lk_scalar_function *const lk_scalar_halves[2], *const lk_scalar_shorts[2];
