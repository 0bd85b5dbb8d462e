/* Copies one element of an access between memory and lanes, row by row or by a list. */
#pragma once

#include "ptx/fast/values.h"

/* One element of an instruction: `bytes` in memory, and `width` in its register. */
typedef struct {
    unsigned char *memory, *lanes;
    const int32_t *at;  /* of the lanes. They are in line unless the pattern is a list */
    bool all_lanes;     /* of an occupied warp may be loaded */
    uint64_t sign;      /* its bit, if it has to be extended */
    unsigned char *map; /* in which a listed load is still to be marked, or NULL */
} lk_route;

typedef struct {
    const lk_active *active;
    lk_pattern pattern;
    lk_route way;
    unsigned bytes;
    bool wide;
} lk_transfer;

/* Does so, and adds it to the runner's tape. */
void lk_make_transfer(lk_runner *runner, const lk_touch *touch, lk_transfer *step,
                      lk_drift of_lanes);
