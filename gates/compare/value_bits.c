#include "value_bits.h"

#include <math.h>

lk_value_bits lk_value_bits_of(lk_dtype dtype)
{
    const size_t parts = dtype == LK_COMPLEX64 || dtype == LK_COMPLEX128 ? 2 : 1;
    const size_t bytes = lk_dtype_size(dtype) / parts;
    lk_value_bits type = {parts, bytes, UINT64_C(1) << (8 * bytes - 1), 0};
    switch (dtype) {
    case LK_FLOAT16:
        type.infinity = 0x7C00;
        break;
    case LK_FLOAT32:
    case LK_COMPLEX64:
        type.infinity = 0x7F800000;
        break;
    case LK_FLOAT64:
    case LK_COMPLEX128:
        type.infinity = UINT64_C(0x7FF0000000000000);
        break;
    case LK_INT8:
    case LK_INT16:
    case LK_INT32:
    case LK_INT64:
        break;
    default:
        type.sign = 0;
    }
    return type;
}

static double half_value(uint64_t bits)
{
    const uint64_t exponent = bits >> 10 & 31, fraction = bits & 1023;
    double value = fraction ? (double)NAN : (double)INFINITY;
    if (exponent < 31)
        value = (double)(exponent ? (1024 + fraction) << (exponent - 1) : fraction) * 0x1p-24;
    return bits & 0x8000 ? -value : value;
}

double lk_part_value(const lk_value_bits *type, uint64_t bits)
{
    if (!type->infinity)
        return bits & type->sign ? -(double)(2 * type->sign - bits) : (double)bits;
    if (type->part_bytes == 2)
        return half_value(bits);
    if (type->part_bytes == 4) {
        const uint32_t narrow = (uint32_t)bits;
        float value;
        memcpy(&value, &narrow, sizeof value);
        return (double)value;
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
