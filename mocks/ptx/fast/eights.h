/* Vectors of eight words. */
#pragma once

#include "ptx/lanes.h"

enum { EIGHT = 8 };

typedef uint32_t lk_eight __attribute__((vector_size(4 * EIGHT), aligned(4), may_alias));

/* As lk_pick_eight, with constant picks. */
#ifdef __clang__
#define LK_SHUFFLE_EIGHT(first, second, ...) __builtin_shufflevector(first, second, __VA_ARGS__)
#else
#define LK_SHUFFLE_EIGHT(first, second, ...)                                                       \
    __builtin_shuffle(first, second, (lk_eight){__VA_ARGS__})
#endif

/* Each pick counts through the words of `first`, and then those of `second`. */
SPECIALISED void lk_pick_eight(void *result, const void *first, const void *second,
                               const uint32_t picks[EIGHT])
{
    const lk_eight a = *(const lk_eight *)first, b = *(const lk_eight *)second;
#ifdef __clang__
    for (unsigned i = 0; i < EIGHT; i++)
        ((uint32_t *)result)[i] = (picks[i] < EIGHT ? a : b)[picks[i] % EIGHT];
#else
    *(lk_eight *)result = __builtin_shuffle(a, b, *(const lk_eight *)picks);
#endif
}
