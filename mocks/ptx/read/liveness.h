/* Which registers hold a value that is still to be read, at the start of each straight run of code.
 */
#pragma once

#include "ptx/code.h"

#include <stdlib.h>

/* The register at `at` is number `at >> shift`, and there are `count`. False without memory. */
bool lk_liveness_find(const lk_code *code, unsigned shift, size_t count, lk_liveness *out);

static inline void lk_liveness_clear(lk_liveness *liveness)
{
    free(liveness->run_at);
    free(liveness->sets);
    *liveness = (lk_liveness){0};
}
