/* A plan while it is being made. */
#pragma once

#include "plan.h"

/* What one side did to a buffer, in a match and in the steps without a partner that follow it. A
 * kernel may have taken over the work of those. */
typedef struct {
    lk_range matched, later; /* with a size of 0 where there was no such output */
    uint64_t sum;            /* of the matched outputs, in their order */
    bool is_download, taken;
} use;

typedef struct {
    size_t partner; /* from 1 */
    lk_dtype type;
    const lk_step_output *last;
    const lk_history_step *last_step;
    bool is_loose; /* that step has no partner */
    lk_range transferred;
    uint64_t transfer_sum;
    bool got_result; /* a transfer came from the device, or no launch followed it */
} buffer_facts;

typedef struct {
    const lk_value_history *sides;
    lk_diff_plan *plan;
    size_t match;
    LK_LIST(use) uses[LK_SIDES];
    buffer_facts *buffers[LK_SIDES];
    bool renumbered; /* some buffer's partner has another name */
} planner;

void lk_range_widen(lk_range *range, uint64_t begin, uint64_t end);
void lk_range_extend(lk_range *range, const lk_step_output *output, const lk_history_step *step);

void lk_open_question(planner *p, size_t side, size_t buffer);

/* Adds to the latest question. With `in_place`, the same places are compared if the buffers have
 * one size. */
void lk_add_pairing(planner *p, size_t side, lk_range own, lk_range other, bool in_place);
