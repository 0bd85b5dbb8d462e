/* Arithmetic on whole warps. */
#pragma once

#include "ptx/types.h"

/* A table of distances has, for each warp, the bytes from a source's start to the warp's lanes.
 * Then come the usual step from one warp to the next, and a bit for each warp that has another. */
enum { USUAL_STEP = WARP_SIZE, OTHER_STEPS, DISTANCES };

typedef struct {
    uint32_t warps;        /* a bit for each that is to be computed */
    const uint32_t *lanes; /* by warp: those whose results matter */
    const int32_t *at[3];  /* by source: its distances */
} lk_strides;

/* Such distances: all zero, and those of narrow and of wide lanes that lie warp after warp. */
extern const int32_t lk_warps_alike[DISTANCES], lk_warps_in_line[2][DISTANCES];

/* Adds the steps to a table that has the distances of so many warps. */
void lk_find_steps(int32_t at[DISTANCES], unsigned warps);

extern const lk_strides lk_one_warp;

/* Overwrites all 32 lanes of each warp. The result lies warp after warp, and may be one of the
 * sources. */
typedef void lk_vector_function(void *result, const void *a, const void *b, const void *c,
                                const lk_strides *sweep);
