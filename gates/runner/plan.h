/* Which gates a run is to cover. */
#pragma once

#include <lockstep/gate.h>
#include <lockstep/gate_runner.h>

typedef struct {
    char *program, *suite, *name; /* `name` is "SUITE/GATE" */
    const char *gate;             /* the end of `name` */
    lk_gate_device runs_on;
} lk_planned_gate;

typedef struct {
    lk_planned_gate *gates;
    size_t count;
    size_t shard, shards; /* 0 and 0 if the run is not split */
    uint32_t fingerprint; /* of the names before the split: the same in every shard of a run */
} lk_plan;

/* Asks each suite program for its gates and selects among them. Free the plan even after an error.
 */
lk_status lk_plan_make(const lk_gate_options *options, lk_plan *plan, lk_error *err);
void lk_plan_free(lk_plan *plan);
