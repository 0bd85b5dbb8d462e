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

static uint32_t bit_count(const lk_op *op, uint64_t source)
{
    const uint32_t count = (uint32_t)source;
    return op->flags & FLAG_WRAP ? count & 31 : count < 32 ? count : 32;
}

static uint32_t shifted_word(lk_scalar_function *shift, uint64_t value, uint32_t count)
{
    uint64_t result;
    shift(&(lk_op){.type = TYPE_U32}, (const uint64_t[]){value, count}, &result);
    return (uint32_t)result;
}

static void funnel_shift(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint32_t count = bit_count(op, in[2]), down = op->mode == MODE_LEFT ? 32 - count : count;
    out[0] = shifted_word(shift_right, in[0], down) | shifted_word(shift_left, in[1], 32 - down);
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

static uint32_t swap_neighbours(uint32_t value, unsigned bits, uint32_t lower)
{
    return (value & lower) << bits | (value >> bits & lower);
}

static uint32_t reversed_word(uint32_t value)
{
    value = swap_neighbours(swap_neighbours(value, 1, 0x55555555), 2, 0x33333333);
    return __builtin_bswap32(swap_neighbours(value, 4, 0x0f0f0f0f));
}

static void reverse(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint64_t low = reversed_word((uint32_t)in[0]);
    out[0] = type_bits(op->type) < 64 ? low : low << 32 | reversed_word((uint32_t)(in[0] >> 32));
}

static void extract_field(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint32_t length = in[2] & 0xff, bits = type_bits(op->type);
    const uint32_t spare = length < bits ? bits - length : 0;
    shift_right(op, (const uint64_t[]){in[0], (uint32_t)in[1] & 0xff}, out);
    shift_left(op, (const uint64_t[]){out[0], spare}, out);
    shift_right(op, (const uint64_t[]){out[0], spare}, out);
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

static void bit_mask(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    const uint32_t ones = ~shifted_word(shift_left, UINT32_MAX, bit_count(op, in[1]));
    out[0] = shifted_word(shift_left, ones, bit_count(op, in[0]));
}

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
    uint32_t bytes = 0;
    for (unsigned byte = 0; byte < 4; byte++) {
        const unsigned selector = byte_selector(op->mode, (unsigned)in[2], byte);
        const uint32_t source = selector & 4 ? (uint32_t)in[1] : (uint32_t)in[0];
        const uint32_t value = source >> (8 * (selector & 3)) & 0xff;
        bytes |= (selector & 8 ? (value >> 7) * 0xff : value) << (8 * byte);
    }
    out[0] = bytes;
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
EXPRESSION(high_short, (uint32_t)in[0] >> 16)
lk_scalar_function *const lk_scalar_halves[2] = {move, high_half}, *const lk_scalar_shorts[2] = {
                                                                       move, high_short};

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

#define FUNNEL(X, name, direction)                                                                 \
    X(rotate_##name, funnel_shift, B32, B32, 3, .mode = (direction), .flags = FLAG_WRAP)           \
    X(funnel_##name, funnel_shift, B32, B32, 3, .mode = (direction))

#define COUNTING(X, function)                                                                      \
    X(function##_32, function, U32, B32, 1, PLAIN)                                                 \
    X(function##_64, function, U32, B64, 1, PLAIN)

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
    X(shift_right_s16, shift_right, S16, S16, 2, .last = TYPE_U32)                                 \
    FUNNEL(X, left, MODE_LEFT)                                                                     \
    FUNNEL(X, right, MODE_RIGHT)                                                                   \
    COUNTING(X, count_ones)                                                                        \
    COUNTING(X, leading_zeros)                                                                     \
    X(find_leading, find_leading, U32, U32, 1, PLAIN)                                              \
    X(find_shift, find_leading, U32, U32, 1, .flags = FLAG_SHIFT_AMOUNT)                           \
    X(reverse_32, reverse, B32, B32, 1, PLAIN)                                                     \
    X(reverse_64, reverse, B64, B64, 1, PLAIN)                                                     \
    X(extract_u32, extract_field, U32, U32, 3, PLAIN)                                              \
    X(extract_s32, extract_field, S32, S32, 3, PLAIN)                                              \
    X(bit_mask, bit_mask, B32, B32, 2, PLAIN)                                                      \
    X(permute, permute, B32, B32, 3, PLAIN)                                                        \
    X(from_constant, convert_address, U64, U64, 1, .space = SPACE_CONST)                           \
    WINDOW(X, global, SPACE_GLOBAL)                                                                \
    WINDOW(X, shared, SPACE_SHARED)                                                                \
    WINDOW(X, local, SPACE_LOCAL)

VERSIONS(LK_DEFINE_VERSION)
const lk_vector_version *const lk_bit_versions[] = {VERSIONS(LK_LIST_VERSION) NULL};
lk_scalar_function *const lk_scalar_not = bit_not, *const lk_scalar_insert = insert_field;
lk_vector_function *const lk_vector_and = bit_and_32_on_warps,
                          *const lk_vector_or = bit_or_32_on_warps,
                          *const lk_vector_shift_left = shift_left_32_on_warps;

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

static void join_shorts(const lk_op *op, const uint64_t *in, uint64_t *out)
{
    (void)op;
    lk_scalar_pack(&(lk_op){.type = TYPE_B32, .elements = 2}, in, out);
}

LK_DEFINE_VERSION(join_shorts, join_shorts, B32, B16, 2, PLAIN)
LK_DEFINE_VERSION(high_short, high_short, B32, B32, 1, PLAIN)
lk_vector_function *const lk_vector_join_shorts = join_shorts_on_warps;
lk_vector_function *const lk_vector_shorts[2] = {move_32_on_warps, high_short_on_warps};
