/* The values on which instructions are measured. They come from integer arithmetic alone. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    VALUE_PREDICATE,
    VALUE_COUNT,
    VALUE_16,
    VALUE_32,
    VALUE_64,
    VALUE_16X2,
    VALUE_F16,
    VALUE_BF16,
    VALUE_F16X2,
    VALUE_BF16X2,
    VALUE_F32,
    VALUE_F64,
    VALUE_KINDS
} value_kind;

enum {
    MOST_CASES = 1024,
    MOST_SOURCES = 4,
    TABLE_VALUES = VALUE_KINDS * MOST_SOURCES * MOST_SOURCES * MOST_CASES
};

unsigned value_bits(value_kind kind);
uint64_t value_infinity(value_kind kind); /* of a floating-point kind that is no pair */

/* The kind of the first (0) or second (1) type that a mnemonic names; VALUE_32 if it has none. */
value_kind value_kind_of(const char *mnemonic, unsigned which);

/* Where the cases of source `position` start in the table, for a form with so many `sources`. */
size_t table_column(value_kind kind, unsigned sources, unsigned position);

/* The first cases of a form are all combinations of special values, and the rest are seeded. */
void table_fill(uint64_t table[TABLE_VALUES]);
