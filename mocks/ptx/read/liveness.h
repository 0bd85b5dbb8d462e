/* Which registers hold a value that is still to be read, at the start of each straight run of code.
 */
#pragma once

#include "ptx/code.h"

#include <stdlib.h>

/* A bit for each source that counts as read, given whether a result is, and one for the guard. NULL
 * stands for all. */
enum { LK_NEEDS_SOURCES = 0xffff, LK_NEEDS_GUARD };
typedef unsigned lk_needs(const lk_op *op, bool for_result);

/* The register at `at` is number `at >> shift`, and there are `count`. False without memory. */
bool lk_liveness_find_needed(const lk_code *code, unsigned shift, size_t count, lk_needs *needs,
                             lk_liveness *out);

static inline bool lk_liveness_find(const lk_code *code, unsigned shift, size_t count,
                                    lk_liveness *out)
{
    return lk_liveness_find_needed(code, shift, count, NULL, out);
}

/* Takes the set `live` back over an instruction, in a walk from the function's end. Returns a bit
 * for each operand that is live after it. */
unsigned lk_liveness_step(const lk_code *code, size_t at, unsigned shift, lk_needs *needs,
                          const lk_liveness *liveness, uint64_t *live);

static inline void lk_liveness_clear(lk_liveness *liveness)
{
    free(liveness->run_at);
    free(liveness->sets);
    *liveness = (lk_liveness){0};
}
