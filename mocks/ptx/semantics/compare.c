/* Comparisons and tests, one lane at a time. */
#include "ptx/semantics/formats.h"

#include <math.h>

static unsigned relation(unsigned type, uint32_t flags, uint64_t a, uint64_t b)
{
    if (type_is_float(type)) {
        const double x = lk_float_value(lk_float_flush(extend(a, type), type, flags), type);
        const double y = lk_float_value(lk_float_flush(extend(b, type), type, flags), type);
        return x < y ? IS_LESS : x == y ? IS_EQUAL : x > y ? IS_GREATER : IS_UNORDERED;
    }
    if (a == b)
        return IS_EQUAL;
    return (type_is_signed(type) ? (int64_t)a < (int64_t)b : a < b) ? IS_LESS : IS_GREATER;
}

static bool holds(const lk_op *op, const uint64_t *in, unsigned shift)
{
    return op->compare &
           relation(element_type(op->source_type), op->flags, in[0] >> shift, in[1] >> shift);
}

/* All ones or all zeros, after the optional Boolean operation with the third source. */
static uint64_t combined(const lk_op *op, bool truth, const uint64_t *in)
{
    const bool other = in[2] != 0;
    if (op->mode == MODE_AND)
        truth = truth && other;
    else if (op->mode == MODE_OR)
        truth = truth || other;
    else if (op->mode == MODE_XOR)
        truth = truth != other;
    return truth ? UINT64_MAX : 0;
}

static void set_predicate(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const bool truth = holds(op, in, 0);
    out[0] = combined(op, truth, in);
    out[1] = combined(op, type_is_pair(op->type) ? holds(op, in, 16) : !truth, in);
}

static void set_value(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t yes =
        type_is_float(op->type) ? lk_float_bits(1, element_type(op->type), 0) : UINT64_MAX;
    out[0] = yes & combined(op, holds(op, in, 0), in);
    if (type_is_pair(op->source_type))
        out[0] = (out[0] & 0xffff) | (yes & combined(op, holds(op, in, 16), in)) << 16;
}

static void select_by_sign(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] =
        relation(op->source_type, op->flags, in[2], 0) & (IS_EQUAL | IS_GREATER) ? in[0] : in[1];
}

static void test_class(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const int kind =
        op->type == TYPE_F32 ? fpclassify(f32_from_bits(in[0])) : fpclassify(f64_from_bits(in[0]));
    const bool truth = (op->mode == MODE_FINITE && kind != FP_INFINITE && kind != FP_NAN) ||
                       (op->mode == MODE_INFINITE && kind == FP_INFINITE) ||
                       (op->mode == MODE_NUMBER && kind != FP_NAN) ||
                       (op->mode == MODE_NOT_A_NUMBER && kind == FP_NAN) ||
                       (op->mode == MODE_NORMAL && (kind == FP_NORMAL || kind == FP_ZERO)) ||
                       (op->mode == MODE_SUBNORMAL && kind == FP_SUBNORMAL);
    out[0] = truth ? UINT32_MAX : 0;
}

#define COMPARED TYPES_BITS TYPES_INTEGER TYPES_FLOAT TYPES_HALF
#define COMPARISONS                                                                                \
    ".eq .ne .lt .le .gt .ge .lo .ls .hi .hs .equ .neu .ltu .leu .gtu .geu .num .nan .and .or "    \
    ".xor .ftz"

const lk_form lk_compare_forms[] = {
    LK_SCALAR_FORM("setp", COMPARED, COMPARISONS, "p|pTT?P", set_predicate),
    LK_SCALAR_FORM("set", COMPARED, COMPARISONS, "tSS?P", set_value),
    LK_SCALAR_FORM("slct", TYPES_BITS TYPES_INTEGER TYPES_FLOAT, ".ftz", "tTTS", select_by_sign),
    LK_SCALAR_FORM("testp", TYPES_FLOAT, ".finite .infinite .number .notanumber .normal .subnormal",
                   "pT", test_class),
    {0}};
