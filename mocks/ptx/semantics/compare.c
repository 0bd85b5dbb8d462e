/* Comparisons and tests. */
#include "ptx/semantics/formats.h"
#include "ptx/semantics/warp_wide.h"

#include <math.h>

#define RELATED(relations, a, b)                                                                   \
    ((relations) == IS_LESS                   ? (a) < (b)                                          \
     : (relations) == IS_EQUAL                ? (a) == (b)                                         \
     : (relations) == IS_GREATER              ? (a) > (b)                                          \
     : (relations) == (IS_LESS | IS_EQUAL)    ? (a) <= (b)                                         \
     : (relations) == (IS_GREATER | IS_EQUAL) ? (a) >= (b)                                         \
     : (relations) == (IS_LESS | IS_GREATER)  ? ((a) < (b)) | ((a) > (b))                          \
                                              : (relations) && ((a) <= (b)) | ((a) > (b)))

static bool is_related(const lk_op *op, unsigned relations, uint64_t a, uint64_t b)
{
    const unsigned type = element_type(op->source_type);
    if (!type_is_float(type) && relations == (IS_LESS | IS_GREATER))
        return a != b;
    relations &= type_is_float(type) ? UINT32_MAX : ~(unsigned)IS_UNORDERED;
    if (!type_is_float(type))
        return type_is_signed(type) ? RELATED(relations, (int64_t)a, (int64_t)b)
                                    : RELATED(relations, a, b);
    const double x = lk_float_value(lk_float_flush(extend(a, type), type, op->flags), type);
    const double y = lk_float_value(lk_float_flush(extend(b, type), type, op->flags), type);
    const unsigned others = ~relations & (IS_LESS | IS_EQUAL | IS_GREATER);
    return relations & IS_UNORDERED ? !RELATED(others, x, y) : RELATED(relations, x, y);
}

static bool holds(const lk_op *op, const uint64_t *in, unsigned shift)
{
    return is_related(op, op->compare, in[0] >> shift, in[1] >> shift);
}

/* All ones or all zeros, after the optional Boolean operation with the third source. */
static uint32_t combined(const lk_op *op, bool outcome, const uint64_t *in)
{
    const bool other = in[2] != 0;
    return truth(op->mode == MODE_AND   ? outcome && other
                 : op->mode == MODE_OR  ? outcome || other
                 : op->mode == MODE_XOR ? outcome != other
                                        : outcome);
}

static void set_predicate(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const bool outcome = holds(op, in, 0);
    out[0] = combined(op, outcome, in);
    out[1] = combined(op, type_is_pair(op->type) ? holds(op, in, 16) : !outcome, in);
}

static void set_value(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t yes =
        type_is_float(op->type) ? lk_float_bits(1, element_type(op->type), 0) : UINT64_MAX;
    out[0] = combined(op, holds(op, in, 0), in) ? yes : 0;
    if (type_is_pair(op->source_type))
        out[0] = (out[0] & 0xffff) | (yes & combined(op, holds(op, in, 16), in)) << 16;
}

static void select_by_sign(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = is_related(op, IS_EQUAL | IS_GREATER, in[2], 0) ? in[0] : in[1];
}

static void test_class(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const int kind =
        op->type == TYPE_F32 ? fpclassify(f32_from_bits(in[0])) : fpclassify(f64_from_bits(in[0]));
    const bool is_such = (op->mode == MODE_FINITE && kind != FP_INFINITE && kind != FP_NAN) ||
                         (op->mode == MODE_INFINITE && kind == FP_INFINITE) ||
                         (op->mode == MODE_NUMBER && kind != FP_NAN) ||
                         (op->mode == MODE_NOT_A_NUMBER && kind == FP_NAN) ||
                         (op->mode == MODE_NORMAL && (kind == FP_NORMAL || kind == FP_ZERO)) ||
                         (op->mode == MODE_SUBNORMAL && kind == FP_SUBNORMAL);
    out[0] = truth(is_such);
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

#define SETP(X, name, type, relations, ...)                                                        \
    X(name##_##type, set_predicate, PRED, type, 2, .compare = (relations), __VA_ARGS__)

#define EQUALITIES(X, name, type, unordered, ...)                                                  \
    SETP(X, name##_equal, type, IS_EQUAL | (unordered), __VA_ARGS__)                               \
    SETP(X, name##_unequal, type, IS_LESS | IS_GREATER | (unordered), __VA_ARGS__)

#define ORDERINGS(X, name, type, unordered, ...)                                                   \
    SETP(X, name##_less, type, IS_LESS | (unordered), __VA_ARGS__)                                 \
    SETP(X, name##_at_most, type, IS_LESS | IS_EQUAL | (unordered), __VA_ARGS__)                   \
    SETP(X, name##_greater, type, IS_GREATER | (unordered), __VA_ARGS__)                           \
    SETP(X, name##_at_least, type, IS_GREATER | IS_EQUAL | (unordered), __VA_ARGS__)

#define OF_INTEGERS(X, bits)                                                                       \
    EQUALITIES(X, is, U##bits, 0, .also = TYPE_BIT(S##bits) | TYPE_BIT(B##bits))                   \
    ORDERINGS(X, is, U##bits, 0, PLAIN)                                                            \
    ORDERINGS(X, is, S##bits, 0, PLAIN)

#define OF_FLOATS(X, name, type, ...)                                                              \
    EQUALITIES(X, name, type, 0, __VA_ARGS__)                                                      \
    EQUALITIES(X, name##_nan_or, type, IS_UNORDERED, __VA_ARGS__)                                  \
    ORDERINGS(X, name, type, 0, __VA_ARGS__)                                                       \
    ORDERINGS(X, name##_nan_or, type, IS_UNORDERED, __VA_ARGS__)                                   \
    SETP(X, name##_nan, type, IS_UNORDERED, __VA_ARGS__)                                           \
    SETP(X, name##_number, type, IS_LESS | IS_EQUAL | IS_GREATER, __VA_ARGS__)

/* Those of C++'s operators. */
#define OF_HALVES(X, type)                                                                         \
    SETP(X, is_equal, type, IS_EQUAL, PLAIN)                                                       \
    SETP(X, is_nan_or_unequal, type, IS_LESS | IS_GREATER | IS_UNORDERED, PLAIN)                   \
    ORDERINGS(X, is, type, 0, PLAIN)

#define VERSIONS(X)                                                                                \
    OF_HALVES(X, F16)                                                                              \
    OF_HALVES(X, BF16)                                                                             \
    OF_INTEGERS(X, 16)                                                                             \
    OF_INTEGERS(X, 32)                                                                             \
    OF_INTEGERS(X, 64)                                                                             \
    OF_FLOATS(X, is, F32, PLAIN)                                                                   \
    OF_FLOATS(X, is, F64, PLAIN)                                                                   \
    OF_FLOATS(X, flushed, F32, .flags = FLAG_FTZ)

VERSIONS(LK_DEFINE_VERSION)
const lk_vector_version *const lk_compare_versions[] = {VERSIONS(LK_LIST_VERSION) NULL};
