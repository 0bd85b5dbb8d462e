/* Arithmetic on whole warps. */
#pragma once

#include "ptx/types.h"

typedef struct {
    uint32_t warps;        /* a bit for each that is to be computed */
    const uint32_t *lanes; /* by warp: those whose results matter */
    const int32_t *at[3];  /* by source and warp: the bytes from its start to the warp's lanes */
} lk_strides;

/* Such distances: all zero, and those of narrow and of wide lanes that lie warp after warp. */
extern const int32_t lk_warps_alike[WARP_SIZE], lk_warps_in_line[2][WARP_SIZE];

extern const lk_strides lk_one_warp;

/* Overwrites all 32 lanes of each warp. The result lies warp after warp, and may be one of the
 * sources. */
typedef void lk_vector_function(void *result, const void *a, const void *b, const void *c,
                                const lk_strides *sweep);
