/* In a grid-stride loop, a flat index starts its rows somewhere else in each round, so that its
 * quotients are linear only in parts of a group. Threads that do not know of each other may run in
 * any order. So each part runs by itself from the division on, until nothing that came of it is
 * needed. There the parts go on together, if they have the same registers. */
#pragma once

#include "ptx/fast/values.h"

enum { MOST_SAVED = 32 };

/* Registers that are to be read from some instruction on. */
typedef struct {
    unsigned count;
    uint16_t places[MOST_SAVED];
    uint32_t wide; /* a bit for each that is */
} lk_live_list;

typedef struct lk_stretch {
    const lk_op *division, *end; /* no end: it cannot be run in parts */
    bool has_before;
    lk_live_list before, after;
} lk_stretch;

typedef struct {
    lk_value values[MOST_SAVED];
    lk_product products[MOST_SAVED];
} lk_saved_values;

/* Whether the active threads may run in any order, and in any company. */
bool lk_may_run_apart(const lk_runner *runner);

/* NULL if there are too many. */
const lk_live_list *lk_live_before(lk_runner *runner, const lk_op *division);

/* For a division that is not linear in the active threads, of a dividend with that range. Returns
 * whether it is to be run again in parts; the runner then has its `stretch` and `first_part`. */
bool lk_plan_parts(lk_runner *runner, const lk_op *op, const lk_value *dividend, int64_t low,
                   int64_t divisor);

void lk_save_values(const lk_runner *runner, const lk_live_list *live, lk_saved_values *saved);
void lk_restore_values(const lk_runner *runner, const lk_live_list *live,
                       const lk_saved_values *saved);
bool lk_has_values(const lk_runner *runner, const lk_live_list *live, const lk_saved_values *saved);
