/* Arithmetic on whole warps. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many warps to compute, and the bytes from one warp's lanes to the next's in each source. */
typedef struct {
    size_t warps;
    ptrdiff_t step[3];
} lk_strides;

static const lk_strides lk_one_warp = {1, {0, 0, 0}};

/* All 32 lanes of some warps. The result may be one of the sources. */
typedef void lk_vector_function(void *result, const void *a, const void *b, const void *c,
                                const lk_strides *sweep);
