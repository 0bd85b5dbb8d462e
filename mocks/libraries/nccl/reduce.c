#include "libraries/nccl/reduce.h"

#include "libraries/common/number.h"
#include "libraries/nccl/operation.h"

#include <math.h>

static bool is_signed(int type)
{
    return type == CUDA_R_8I || type == CUDA_R_32I || type == CUDA_R_64I;
}

static bool is_integer(int type)
{
    return is_signed(type) || type == CUDA_R_8U || type == CUDA_R_32U || type == CUDA_R_64U;
}

static uint64_t load_integer(const void *array, int type, size_t i)
{
    const size_t bytes = lk_type_bytes(type);
    const uint64_t sign = is_signed(type) ? UINT64_C(1) << (8 * bytes - 1) : 0;
    uint64_t value = 0;
    memcpy(&value, (const char *)array + i * bytes, bytes);
    return (value ^ sign) - sign;
}

static void store_integer(void *array, int type, size_t i, uint64_t value)
{
    memcpy((char *)array + i * lk_type_bytes(type), &value, lk_type_bytes(type));
}

void lk_reduce(void *sum, const void *part, size_t count, int type, int op)
{
    const bool compares = op == MAXIMUM || op == MINIMUM;
    for (size_t i = 0; i < count && is_integer(type); i++) {
        const uint64_t a = load_integer(sum, type, i), b = load_integer(part, type, i);
        const bool less = is_signed(type) ? (int64_t)a < (int64_t)b : a < b;
        store_integer(sum, type, i,
                      compares        ? (less == (op == MINIMUM) ? a : b)
                      : op == PRODUCT ? a * b
                                      : a + b);
    }
    for (int64_t i = 0; i < (int64_t)count && !is_integer(type); i++) {
        const double a = creal(lk_load(sum, type, i)), b = creal(lk_load(part, type, i));
        lk_store(sum, type, i,
                 compares        ? (op == MINIMUM ? fmin(a, b) : fmax(a, b))
                 : op == PRODUCT ? a * b
                                 : a + b);
    }
}

void lk_divide(void *sum, size_t count, int type, int divisor)
{
    for (size_t i = 0; i < count; i++)
        if (is_signed(type))
            store_integer(sum, type, i, (uint64_t)((int64_t)load_integer(sum, type, i) / divisor));
        else if (is_integer(type))
            store_integer(sum, type, i, load_integer(sum, type, i) / (uint64_t)divisor);
        else
            lk_store(sum, type, (int64_t)i, creal(lk_load(sum, type, (int64_t)i)) / divisor);
}
