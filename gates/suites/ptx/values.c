#include "values.h"

#include <lockstep/random.h>
#include <string.h>

enum { SPECIALS = 24, SEED = 20240 };

static const struct {
    const char *types;
    unsigned bits, fraction_bits;
    value_kind half; /* of a pair */
} kinds[VALUE_KINDS] = {[VALUE_PREDICATE] = {".pred.", 1, 0, 0},
                        [VALUE_COUNT] = {"", 32, 0, 0},
                        [VALUE_16] = {".b8.u8.s8.b16.u16.s16.", 16, 0, 0},
                        [VALUE_32] = {".b32.u32.s32.", 32, 0, 0},
                        [VALUE_64] = {".b64.u64.s64.", 64, 0, 0},
                        [VALUE_16X2] = {".u16x2.s16x2.", 32, 0, VALUE_16},
                        [VALUE_F16] = {".f16.", 16, 10, 0},
                        [VALUE_BF16] = {".bf16.", 16, 7, 0},
                        [VALUE_F16X2] = {".f16x2.", 32, 0, VALUE_F16},
                        [VALUE_BF16X2] = {".bf16x2.", 32, 0, VALUE_BF16},
                        [VALUE_F32] = {".f32.", 32, 23, 0},
                        [VALUE_F64] = {".f64.", 64, 52, 0}};

unsigned value_bits(value_kind kind)
{
    return kinds[kind].bits;
}

value_kind value_kind_of(const char *mnemonic, unsigned which)
{
    for (const char *word = strchr(mnemonic, '.'); word; word = strchr(word + 1, '.')) {
        const size_t length = 1 + strcspn(word + 1, ".");
        for (unsigned kind = 0; kind < VALUE_KINDS; kind++)
            for (const char *at = kinds[kind].types; *at; at++)
                if (strncmp(at, word, length) == 0 && at[length] == '.' && which-- == 0)
                    return (value_kind)kind;
    }
    return VALUE_32;
}

static uint64_t ones(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

uint64_t value_infinity(value_kind kind)
{
    return ones(kinds[kind].bits - 1) - ones(kinds[kind].fraction_bits);
}

/* Forms with many sources combine only the first few of each list. */
static uint64_t special_integer(unsigned bits, size_t index)
{
    const uint64_t all = ones(bits), sign = all / 2 + 1, half = ones(bits / 2);
    const uint64_t values[SPECIALS] = {0,        all,       1,       sign,  sign - 1,   2,
                                       sign + 1, half + 1,  all - 1, half,  3,          7,
                                       all - 6,  0x7f,      0x80,    0xff,  0x100,      0x7fffff,
                                       0x800000, 0x1000001, all / 3, ~half, all - 0x7f, all - 0x80};
    return values[index] & all;
}

static uint64_t special_float(unsigned bits, unsigned fraction, size_t index)
{
    const uint64_t sign = ones(bits - 1) + 1, least_normal = ones(fraction) + 1;
    const uint64_t infinity = sign - least_normal, one = infinity / 2 & infinity,
                   quiet = least_normal / 2;
    const uint64_t values[SPECIALS] = {0,
                                       infinity | quiet | 5,
                                       sign | infinity | 3,
                                       infinity,
                                       sign | one,
                                       sign,
                                       least_normal,
                                       one - 1,
                                       sign | infinity,
                                       one,
                                       1,
                                       sign | 1,
                                       least_normal - 1,
                                       sign | least_normal,
                                       least_normal + 1,
                                       infinity - 1,
                                       sign | (infinity - 1),
                                       one + 1,
                                       one - least_normal,
                                       sign | (one - least_normal),
                                       one + quiet,
                                       one + least_normal + quiet / 2,
                                       sign - 1,
                                       sign | infinity | quiet};
    return values[index];
}

static uint64_t special(value_kind kind, size_t index)
{
    static const uint64_t counts[SPECIALS] = {
        0,  32, 1,  31, 64,  8,   63,  33,  2,   7,       15,         16,
        17, 24, 40, 65, 127, 128, 255, 256, 257, 0x10001, 0x80000000, 0xffffffff};
    if (kind == VALUE_PREDICATE || kind == VALUE_COUNT)
        return kind == VALUE_COUNT ? counts[index] : index & 1;
    if (kinds[kind].half)
        return special(kinds[kind].half, index) | special(kinds[kind].half, (index + 5) % SPECIALS)
                                                      << 16;
    return kinds[kind].fraction_bits
               ? special_float(kinds[kind].bits, kinds[kind].fraction_bits, index)
               : special_integer(kinds[kind].bits, index);
}

/* A run of zeros or ones at the low end makes ties, and values next to them. */
static uint64_t seeded_digits(unsigned count, lk_random *random)
{
    const uint64_t digits = lk_random_next(random) & ones(count);
    const uint64_t tail = ones(1 + (unsigned)lk_random_below(random, count));
    const uint64_t shape = lk_random_below(random, 4);
    return shape == 0 ? digits & ~tail : shape == 1 ? digits | tail : digits;
}

/* Exponents gather where sums cancel, where products underflow and where conversions overflow. */
static uint64_t seeded_float(unsigned bits, unsigned fraction, lk_random *random)
{
    const uint64_t bias = ones(bits - fraction - 2), finite = 2 * bias + 1;
    const uint64_t ranges[][2] = {{0, finite}, {bias - 2, 5}, {bias - 2, 5},      {bias - 26, 93},
                                  {bias, 34},  {0, 3},        {bias / 2 - 8, 12}, {bias - 152, 30}};
    const uint64_t *range = ranges[lk_random_below(random, LK_COUNT(ranges))];
    const uint64_t exponent = (range[0] + lk_random_below(random, range[1])) % finite;
    const uint64_t sign = lk_random_below(random, 2) << (bits - 1);
    return sign | exponent << fraction | seeded_digits(fraction, random);
}

static uint64_t seeded(value_kind kind, lk_random *random)
{
    const unsigned bits = kinds[kind].bits;
    if (kind == VALUE_PREDICATE || kind == VALUE_COUNT)
        return lk_random_below(random, kind == VALUE_COUNT ? 70 : 2);
    if (lk_random_below(random, 8) == 0)
        return special(kind, lk_random_below(random, SPECIALS));
    if (kinds[kind].half) {
        const uint64_t low = seeded(kinds[kind].half, random);
        return low | seeded(kinds[kind].half, random) << 16;
    }
    if (kinds[kind].fraction_bits)
        return seeded_float(bits, kinds[kind].fraction_bits, random);
    const unsigned length =
        lk_random_below(random, 2) ? bits : 1 + (unsigned)lk_random_below(random, bits);
    const uint64_t magnitude = seeded_digits(length, random);
    return (lk_random_below(random, 4) ? magnitude : 0 - magnitude) & ones(bits);
}

size_t table_column(value_kind kind, unsigned sources, unsigned position)
{
    return (((size_t)kind * MOST_SOURCES + sources - 1) * MOST_SOURCES + position) * MOST_CASES;
}

static void fill_columns(uint64_t *table, value_kind kind, unsigned sources, lk_random *random)
{
    static const size_t combined[MOST_SOURCES] = {SPECIALS, SPECIALS, 8, 4};
    const size_t base = combined[sources - 1];
    for (size_t row = 0; row < MOST_CASES; row++) {
        size_t beyond = row, digits = row;
        for (unsigned position = 0; position < sources; position++)
            beyond /= base;
        for (unsigned position = 0; position < sources; position++, digits /= base)
            table[table_column(kind, sources, position) + row] =
                beyond ? seeded(kind, random) : special(kind, digits % base);
    }
}

void table_fill(uint64_t table[TABLE_VALUES])
{
    lk_random random = {SEED};
    memset(table, 0, TABLE_VALUES * sizeof *table);
    for (unsigned kind = 0; kind < VALUE_KINDS; kind++)
        for (unsigned sources = 1; sources <= MOST_SOURCES; sources++)
            fill_columns(table, (value_kind)kind, sources, &random);
}
