/* Which registers hold a value that is still to be read, at the start of each straight run of code.
 */
#pragma once

#include "ptx/code.h"

#define LK_NO_RUN UINT32_MAX

typedef struct {
    uint32_t *run_at; /* by instruction: the run that starts there, or LK_NO_RUN */
    uint64_t *sets;   /* `words` for each run; NULL if the function is too large to tell */
    size_t words;
} lk_liveness;

/* The register at `at` is number `at >> shift`, and there are `count`. False without memory. */
bool lk_liveness_find(const lk_code *code, unsigned shift, size_t count, lk_liveness *out);
void lk_liveness_clear(lk_liveness *liveness);
