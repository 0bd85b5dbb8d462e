/* Values of the types that cudaDataType names. */
#pragma once

#include <complex.h>
#include <library_types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Holds a value of any of them, but for integers of more than 53 bits. */
typedef double complex lk_number;

/* 0 for a type that is not supported. */
size_t lk_type_bytes(int type);

static inline bool lk_is_complex(int type)
{
    return type == CUDA_C_32F || type == CUDA_C_64F;
}

static inline int lk_real_type(int type)
{
    return type == CUDA_C_32F ? CUDA_R_32F : type == CUDA_C_64F ? CUDA_R_64F : type;
}

double lk_load_rare(const void *array, int type, int64_t index);
void lk_store_rare(void *array, int type, int64_t index, double value);

static inline lk_number lk_load(const void *array, int type, int64_t index)
{
    switch (type) {
    case CUDA_R_32F:
        return ((const float *)array)[index];
    case CUDA_R_64F:
        return ((const double *)array)[index];
    case CUDA_C_32F:
        return ((const float complex *)array)[index];
    case CUDA_C_64F:
        return ((const double complex *)array)[index];
    default:
        return lk_load_rare(array, type, index);
    }
}

static inline void lk_store(void *array, int type, int64_t index, lk_number value)
{
    switch (type) {
    case CUDA_R_32F:
        ((float *)array)[index] = (float)creal(value);
        break;
    case CUDA_R_64F:
        ((double *)array)[index] = creal(value);
        break;
    case CUDA_C_32F:
        ((float complex *)array)[index] = (float complex)value;
        break;
    case CUDA_C_64F:
        ((double complex *)array)[index] = value;
        break;
    default:
        lk_store_rare(array, type, index, creal(value));
    }
}

/* Real operands give the real result, also where that is infinite. */
static inline lk_number lk_times(lk_number a, lk_number b)
{
    return cimag(a) == 0 && cimag(b) == 0 ? creal(a) * creal(b) : a * b;
}

static inline lk_number lk_over(lk_number a, lk_number b)
{
    return cimag(a) == 0 && cimag(b) == 0 ? creal(a) / creal(b) : a / b;
}
