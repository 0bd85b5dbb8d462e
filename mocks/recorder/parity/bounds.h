/* Which differences are within bounds. Each function takes those out of the list. */
#pragma once

#include "recorder/parity/elements.h"

/* The bounds that the user has set for a kernel, as in lk_tolerance. */
typedef struct {
    bool is_given;
    double ulp, rtol, atol;
} lk_kernel_tolerance;

void lk_accept_tolerated(lk_elements *found, lk_kernel_tolerance tolerance);

/* Those that the kernel's label permits: see nudge.h. False if no nudged run came to its end. */
bool lk_accept_permitted(lk_replay *replay, lk_elements *found);

/* Returns whether the CPU itself gives some of them other bits when its threads run in another
 * order. If it `may_accept`, and each buffer is one that so varies and holds the same values on the
 * GPU in another order, as a list that is filled by tickets does, it takes them all. */
bool lk_accept_reordered(lk_replay *replay, lk_elements *found, bool may_accept);
