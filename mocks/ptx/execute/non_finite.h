/* Tells NaNs and infinities by their bits. A value of another type counts as finite. */
#pragma once

#include "ptx/code.h"

/* The exponent's bits in each part of a floating-point value; the second may be 0. */
static const uint64_t exponents[TYPE_COUNT][2] = {
    [TYPE_F16] = {0x7c00},
    [TYPE_BF16] = {0x7f80},
    [TYPE_F16X2] = {0x7c00, 0x7c000000},
    [TYPE_BF16X2] = {0x7f80, 0x7f800000},
    [TYPE_F32] = {0x7f800000},
    [TYPE_F32X2] = {0x7f800000, UINT64_C(0x7f80000000000000)},
    [TYPE_F64] = {UINT64_C(0x7ff0000000000000)}};

static inline bool is_finite(uint64_t bits, unsigned type)
{
    const uint64_t *parts = exponents[type];
    return !parts[0] || ((~bits & parts[0]) && (!parts[1] || (~bits & parts[1])));
}

static inline bool is_nan(uint64_t bits, unsigned type)
{
    const uint64_t *parts = exponents[type];
    const uint64_t fraction = (parts[0] & -parts[0]) - 1;
    return !is_finite(bits, type) &&
           (!(~bits & parts[0]) ? bits & fraction : bits >> type_bits(type) / 2 & fraction);
}
