/* The bit layout of each array type. A complex value is two parts, every other value one. */
#pragma once

#include <lockstep/array.h>

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    size_t parts, part_bytes;
    uint64_t sign;     /* 0 for unsigned types */
    uint64_t infinity; /* the bits of +inf; 0 for integers and booleans */
} lk_value_bits;

lk_value_bits lk_value_bits_of(lk_dtype dtype);

/* One part as a double; 64-bit integers may be rounded. */
double lk_part_value(const lk_value_bits *type, uint64_t bits);

static inline uint64_t lk_part_load(const lk_value_bits *type, const void *data, size_t part)
{
    const unsigned char *at = (const unsigned char *)data + part * type->part_bytes;
    uint16_t two;
    uint32_t four;
    uint64_t eight;
    switch (type->part_bytes) {
    case 1:
        return *at;
    case 2:
        memcpy(&two, at, sizeof two);
        return two;
    case 4:
        memcpy(&four, at, sizeof four);
        return four;
    default:
        memcpy(&eight, at, sizeof eight);
        return eight;
    }
}

static inline bool lk_part_is_nan(const lk_value_bits *type, uint64_t bits)
{
    return type->infinity && (bits & ~type->sign) > type->infinity;
}

static inline bool lk_part_is_infinite(const lk_value_bits *type, uint64_t bits)
{
    return type->infinity && (bits & ~type->sign) == type->infinity;
}
