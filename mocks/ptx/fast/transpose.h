/* Between threads that each have neighbouring elements in memory, and a row of lanes for each of
 * those elements. */
#pragma once

#include "ptx/fast/runner.h"

typedef struct {
    const lk_active *active; /* a box, whose rows have at least eight threads */
    unsigned char *memory;   /* the first element of thread 0 */
    int64_t slope[AXES];
    unsigned char *lanes;  /* of the first element, in line */
    size_t pitch;          /* from there to those of the next */
    unsigned count, bytes; /* of the elements; the second is 4 or 8 */
    bool loads;
} lk_transposition;

/* Does so, and adds it to the runner's tape. */
void lk_transpose(lk_runner *runner, lk_transposition step, lk_drift of_memory);
