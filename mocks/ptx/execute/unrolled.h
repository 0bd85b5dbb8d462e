/* ptxas makes three copies of a short counted loop: one that takes four passes at a time, one that
 * takes two, and one for a last pass. Lanes with different counts then meet in other requests than
 * the PTX suggests. This holds back a warp's accesses until it is known which copy makes them. */
#pragma once

#include "ptx/lanes.h"
#include "ptx/read/requests.h"

typedef struct {
    uint64_t addresses[WARP_SIZE];
    uint32_t lanes;
} lk_held_request;

/* Of one instruction: the passes of the first copy, and then those of the other two. */
typedef struct {
    lk_held_request passes[4 + 2 + 1];
    const lk_op *op;
    uint8_t family; /* as in lk_requests */
} lk_held_access;

/* Start from zeros. */
typedef struct {
    unsigned pass, count, next;
    lk_held_access accesses[LK_MOST_UNROLLED_ACCESSES];
} lk_unrolled_loop;

/* Where to put the next access of this pass. */
lk_held_request *lk_unrolled_hold(lk_unrolled_loop *loop, const lk_op *op, uint8_t family);

/* Ends a pass, after which `going_on` take another. Gives each request that is now known. */
void lk_unrolled_end_pass(lk_unrolled_loop *loop, uint32_t going_on,
                          void (*take)(void *context, const lk_op *op,
                                       const lk_held_request *request),
                          void *context);
