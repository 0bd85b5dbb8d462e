#include "libraries/common/number.h"

#include <math.h>

size_t lk_type_bytes(int type)
{
    static const uint8_t bytes[] = {[CUDA_R_8I] = 1,   [CUDA_R_8U] = 1,  [CUDA_R_16F] = 2,
                                    [CUDA_R_16BF] = 2, [CUDA_R_32F] = 4, [CUDA_R_32I] = 4,
                                    [CUDA_R_32U] = 4,  [CUDA_R_64F] = 8, [CUDA_R_64I] = 8,
                                    [CUDA_R_64U] = 8,  [CUDA_C_32F] = 8, [CUDA_C_64F] = 16};
    return type >= 0 && (size_t)type < sizeof bytes ? bytes[type] : 0;
}

/* The formats of 16 bits differ in how many of them follow the point. */
static int fraction_bits(int type)
{
    return type == CUDA_R_16F ? 10 : 7;
}

static double value_of_half(unsigned bits, int fraction)
{
    const int top = 0x7fff >> fraction, exponent = (int)(bits & 0x7fff) >> fraction;
    const unsigned digits = bits & ((1U << fraction) - 1);
    const double size = exponent == top ? (digits ? NAN : INFINITY)
                        : exponent ? ldexp(digits | 1U << fraction, exponent - top / 2 - fraction)
                                   : ldexp(digits, 1 - top / 2 - fraction);
    return bits & 0x8000 ? -size : size;
}

static uint16_t half_of(double value, int fraction)
{
    if (isnan(value))
        return 0x7fff;
    const int top = 0x7fff >> fraction, bias = top / 2;
    const double exponent = fmin(fmax(logb(value), 1 - bias), bias);
    const double digits = nearbyint(ldexp(fabs(value), fraction - (int)exponent));
    const double bits = fmin(ldexp(exponent + bias - 1, fraction) + digits, top << fraction);
    return (uint16_t)((unsigned)bits | (signbit(value) ? 0x8000 : 0));
}

double lk_load_rare(const void *array, int type, int64_t index)
{
    switch (type) {
    case CUDA_R_8I:
        return ((const int8_t *)array)[index];
    case CUDA_R_32I:
        return ((const int32_t *)array)[index];
    case CUDA_R_64I:
        return (double)((const int64_t *)array)[index];
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return value_of_half(((const uint16_t *)array)[index], fraction_bits(type));
    default:
        return ((const uint8_t *)array)[index];
    }
}

void lk_store_rare(void *array, int type, int64_t index, double value)
{
    switch (type) {
    case CUDA_R_32I:
        ((int32_t *)array)[index] = (int32_t)llrint(value);
        break;
    case CUDA_R_64I:
        ((int64_t *)array)[index] = llrint(value);
        break;
    case CUDA_R_16F:
    case CUDA_R_16BF:
        ((uint16_t *)array)[index] = half_of(value, fraction_bits(type));
        break;
    default:
        ((uint8_t *)array)[index] = (uint8_t)llrint(value);
    }
}
