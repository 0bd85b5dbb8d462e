/* Moves, logic, shifts and bit fields. */
#include "ptx/semantics/warp_wide.h"

/* A scalar function that is one expression of the sources. */
#define EXPRESSION(name, value)                                                                    \
    static void name(const lk_op *op, const uint64_t *in, uint64_t *out)                           \
    {                                                                                              \
        (void)op;                                                                                  \
        out[0] = (value);                                                                          \
    }

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

EXPRESSION(move, in[0])
EXPRESSION(bit_and, in[0] & in[1])
EXPRESSION(bit_or, in[0] | in[1])
EXPRESSION(bit_xor, in[0] ^ in[1])
EXPRESSION(logical_not, in[0] == 0)
EXPRESSION(count_ones, (uint64_t)__builtin_popcountll(in[0]))

static void bit_not(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, ~a);
}

static void choose(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, in[2] ? a : b);
}

#define WORD_BITS (8 * (word)sizeof(word))

static void shift_left(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    IN_WORDS(op, a << b % WORD_BITS & ONES_IF(b < WORD_BITS));
}

static unsigned significant_bits(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

EXPRESSION(leading_zeros, type_bits(op->type) - significant_bits(in[0]))

static void shift_right(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    if (!type_is_signed(op->type))
        IN_WORDS(op, a >> b % WORD_BITS & ONES_IF(b < WORD_BITS));
    else if (type_bits(op->type) < 64)
        out[0] =
            (uint64_t)(int64_t)((int32_t)in[0] >> ((uint32_t)in[1] < 31 ? (uint32_t)in[1] : 31));
    else
        out[0] = (uint64_t)((int64_t)in[0] >> at_most(in[1], 63));
}

static uint64_t bit_count(const lk_op *op, uint64_t count)
{
    return op->flags & FLAG_WRAP ? count & 31 : at_most(count, 32);
}

static void funnel_shift(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t both = in[1] << 32 | in[0], count = bit_count(op, in[2]);
    out[0] = op->mode == MODE_LEFT ? (both << count) >> 32 : both >> count;
}

static void look_up_table(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    out[0] = 0;
    for (unsigned row = 0; row < 8; row++)
        if (in[3] >> row & 1)
            out[0] |= (row & 4 ? in[0] : ~in[0]) & (row & 2 ? in[1] : ~in[1]) &
                      (row & 1 ? in[2] : ~in[2]);
}

static void find_leading(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const bool negative = type_is_signed(op->type) && (int64_t)in[0] < 0;
    const unsigned length = significant_bits(negative ? ~in[0] : in[0]);
    if (length == 0)
        out[0] = UINT32_MAX;
    else
        out[0] = op->flags & FLAG_SHIFT_AMOUNT ? type_bits(op->type) - length : length - 1;
}

static void find_nth(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    const int64_t offset = (int64_t)sign_extend(in[2], 32);
    int64_t left = offset < 0 ? -offset : offset;
    out[0] = offset == 0 && in[1] < 32 && (in[0] >> in[1] & 1) ? in[1] : UINT32_MAX;
    for (uint64_t at = in[1]; left > 0 && at < 32; at = offset > 0 ? at + 1 : at - 1)
        if ((in[0] >> at & 1) && --left == 0)
            out[0] = at;
}

static void reverse(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = 0;
    for (unsigned bit = 0; bit < type_bits(op->type); bit++)
        out[0] = out[0] << 1 | (in[0] >> bit & 1);
}

static void extract_field(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t position = in[1] & 0xff;
    const unsigned length = in[2] & 0xff;
    shift_right(op, (const uint64_t[]){in[0], position}, out);
    out[0] = type_is_signed(op->type) && length ? sign_extend(out[0], length)
                                                : out[0] & low_bits(length);
}

static void insert_field(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t position = in[2] & 0xff;
    out[0] = in[1];
    if (position < type_bits(op->type)) {
        const uint64_t field = low_bits(in[3] & 0xff) << position;
        out[0] = (in[1] & ~field) | (in[0] << position & field);
    }
}

static void extend_from(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    extract_field(op, (const uint64_t[]){in[0], 0, bit_count(op, in[1])}, out);
}

EXPRESSION(bit_mask, low_bits((unsigned)bit_count(op, in[1])) << bit_count(op, in[0]))

static unsigned byte_selector(unsigned mode, unsigned control, unsigned byte)
{
    const unsigned pick = control & 3;
    switch (mode) {
    case MODE_F4E:
        return pick + byte;
    case MODE_B4E:
        return (pick - byte) & 7;
    case MODE_RC8:
        return pick;
    case MODE_ECL:
        return pick > byte ? pick : byte;
    case MODE_ECR:
        return pick < byte ? pick : byte;
    case MODE_RC16:
        return 2 * (pick & 1) + (byte & 1);
    default:
        return control >> (4 * byte) & 15;
    }
}

static void permute(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = 0;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned selector = byte_selector(op->mode, (unsigned)in[2], byte);
        const uint64_t value = (in[1] << 32 | in[0]) >> (8 * (selector & 7)) & 0xff;
        out[0] |= (selector & 8 ? (value >> 7) * 0xff : value) << (8 * byte);
    }
}

void lk_scalar_pack(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    out[0] = 0;
    for (unsigned i = 0; i < op->elements; i++)
        out[0] |= in[i] << (i * type_bits(op->type) / op->elements);
}

void lk_scalar_unpack(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    for (unsigned i = 0; i < op->elements; i++)
        out[i] = in[0] >> (i * type_bits(op->type) / op->elements);
}

EXPRESSION(high_half, in[0] >> 32)
lk_scalar_function *const lk_scalar_halves[2] = {move, high_half};

static void convert_address(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t window = op->space >= SPACE_SHARED ? WINDOW_OF(op->space) : 0;
    out[0] = op->flags & FLAG_TO ? in[0] - window : in[0] + window;
}

static void is_in_space(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const bool inside = op->space == SPACE_GLOBAL ? in[0] < WINDOW_BASE || in[0] >= GRID_WORKSPACE
                                                  : in[0] >> 32 == WINDOW_OF(op->space) >> 32;
    out[0] = inside ? UINT32_MAX : 0;
}

#define LOGICAL ".pred " TYPES_BITS
#define SPACES ".global .shared .shared::cta .shared::cluster  .local .param .param::entry"

const lk_form lk_bit_forms[] = {
    LK_SCALAR_FORM("mov", LOGICAL TYPES_INTEGER TYPES_FLOAT, "", "tT", move),
    LK_SCALAR_FORM("selp", TYPES_BITS TYPES_INTEGER TYPES_FLOAT, "", "tTTP", choose),
    LK_SCALAR_FORM("and", LOGICAL, "", "tTT", bit_and),
    LK_SCALAR_FORM("or", LOGICAL, "", "tTT", bit_or),
    LK_SCALAR_FORM("xor", LOGICAL, "", "tTT", bit_xor),
    LK_SCALAR_FORM("not", LOGICAL, "", "tT", bit_not),
    LK_SCALAR_FORM("cnot", TYPES_BITS, "", "tT", logical_not),
    LK_SCALAR_FORM("lop3", ".b32", "", "tTTTU", look_up_table),
    LK_SCALAR_FORM("shl", TYPES_BITS, "", "tTU", shift_left),
    LK_SCALAR_FORM("shr", TYPES_BITS TYPES_INTEGER, "", "tTU", shift_right),
    LK_SCALAR_FORM("shf", ".b32", ".l .r .wrap .clamp", "tTTU", funnel_shift),
    LK_SCALAR_FORM("popc", ".b32 .b64", "", "uT", count_ones),
    LK_SCALAR_FORM("clz", ".b32 .b64", "", "uT", leading_zeros),
    LK_SCALAR_FORM("bfind", ".u32 .s32 .u64 .s64", ".shiftamt", "uT", find_leading),
    LK_SCALAR_FORM("fns", ".b32", "", "uUUU", find_nth),
    LK_SCALAR_FORM("brev", ".b32 .b64", "", "tT", reverse),
    LK_SCALAR_FORM("bfe", ".u32 .s32 .u64 .s64", "", "tTUU", extract_field),
    LK_SCALAR_FORM("bfi", ".b32 .b64", "", "tTTUU", insert_field),
    LK_SCALAR_FORM("szext", ".u32 .s32", ".wrap .clamp", "tTU", extend_from),
    LK_SCALAR_FORM("bmsk", ".b32", ".wrap .clamp", "tUU", bit_mask),
    LK_SCALAR_FORM("prmt", ".b32", ".f4e .b4e .rc8 .ecl .ecr .rc16", "tTTT", permute),
    LK_SCALAR_FORM("cvta", ".u64", ".to .const " SPACES, "tT", convert_address),
    LK_SCALAR_FORM("isspacep", "", SPACES, "pA", is_in_space),
    {0}};

#define BITWISE(X, function, sources, ...)                                                         \
    X(function##_32, function, B32, B32, sources, .also = UP_TO_32_BITS, __VA_ARGS__)              \
    X(function##_64, function, B64, B64, sources, .also = OF_64_BITS, __VA_ARGS__)

#define WINDOW(X, name, window)                                                                    \
    X(from_##name, convert_address, U64, U64, 1, .space = (window))                                \
    X(to_##name, convert_address, U64, U64, 1, .space = (window), .flags = FLAG_TO)

#define VERSIONS(X)                                                                                \
    BITWISE(X, move, 1, PLAIN)                                                                     \
    BITWISE(X, bit_and, 2, PLAIN)                                                                  \
    BITWISE(X, bit_or, 2, PLAIN)                                                                   \
    BITWISE(X, bit_xor, 2, PLAIN)                                                                  \
    BITWISE(X, bit_not, 1, PLAIN)                                                                  \
    BITWISE(X, choose, 3, .last = TYPE_PRED)                                                       \
    BITWISE(X, shift_left, 2, .last = TYPE_U32)                                                    \
    X(shift_right_u16, shift_right, U16, U16, 2, .last = TYPE_U32, .also = TYPE_BIT(B16))          \
    X(shift_right_u32, shift_right, U32, U32, 2, .also = TYPE_BIT(B32))                            \
    X(shift_right_s32, shift_right, S32, S32, 2, .last = TYPE_U32)                                 \
    X(shift_right_u64, shift_right, U64, U64, 2, .last = TYPE_U32, .also = TYPE_BIT(B64))          \
    X(shift_right_s64, shift_right, S64, S64, 2, .last = TYPE_U32)                                 \
    X(funnel_left, funnel_shift, B32, B32, 3, .mode = MODE_LEFT, .flags = FLAG_WRAP)               \
    X(count_ones, count_ones, U32, B32, 1, PLAIN)                                                  \
    X(extract_u32, extract_field, U32, U32, 3, PLAIN)                                              \
    X(from_constant, convert_address, U64, U64, 1, .space = SPACE_CONST)                           \
    WINDOW(X, global, SPACE_GLOBAL)                                                                \
    WINDOW(X, shared, SPACE_SHARED)                                                                \
    WINDOW(X, local, SPACE_LOCAL)

VERSIONS(LK_DEFINE_VERSION)
const lk_vector_version *const lk_bit_versions[] = {VERSIONS(LK_LIST_VERSION) NULL};
lk_scalar_function *const lk_scalar_not = bit_not;

static void join(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    lk_scalar_pack(&(lk_op){.type = TYPE_B64, .elements = 2}, in, out);
}

LK_DEFINE_VERSION(join, join, B64, B32, 2, PLAIN)
LK_DEFINE_VERSION(low_half, move, B32, B64, 1, PLAIN)
LK_DEFINE_VERSION(high_half, high_half, B32, B64, 1, PLAIN)
lk_vector_function *const lk_vector_join = join_on_warps;
lk_vector_function *const lk_vector_halves[2] = {low_half_on_warps, high_half_on_warps};
