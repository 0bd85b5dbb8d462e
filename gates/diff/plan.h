/* Which bytes have to be looked at, since their checksums differ. */
#pragma once

#include "align.h"

/* A part of a buffer, as it is after an event. */
typedef struct {
    size_t buffer;
    uint64_t buffer_size, offset, size;
    uint64_t event, first_event;
    const lk_history_step *step; /* that wrote it last */
} lk_range;

/* One way in which an output may have its like in the other run. */
typedef struct {
    lk_range sides[LK_SIDES]; /* of different sizes if they cannot be compared at all */
    size_t question;
} lk_pairing;

/* An output, which agrees if any of its pairings does. */
typedef struct {
    size_t match, first_pairing, pairing_count;
    lk_dtype type; /* as far as the histories tell; else LK_DTYPE_COUNT */
} lk_question;

typedef struct {
    lk_matches matches;
    LK_LIST(lk_question) questions;
    LK_LIST(lk_pairing) pairings;
    uint64_t equal;               /* outputs with the same checksums */
    uint64_t unmatched[LK_SIDES]; /* steps */
} lk_diff_plan;

void lk_diff_plan_make(const lk_value_history sides[LK_SIDES], const lk_names *names,
                       lk_diff_plan *plan);
void lk_diff_plan_free(lk_diff_plan *plan);
