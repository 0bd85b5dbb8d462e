/* Which steps of one run stand for which of another, though kernels were renamed, added, removed,
 * reordered or fused. */
#pragma once

#include "history.h"

enum { LK_BASE, LK_NEW, LK_SIDES };

#define LK_EACH_SIDE(side) for (size_t side = 0; (side) < LK_SIDES; (side)++)

/* Steps that do the same work: at least one on each side. Those between matches have no partner. */
typedef struct {
    size_t begin[LK_SIDES], end[LK_SIDES];
} lk_match;

typedef LK_LIST(lk_match) lk_matches;

/* Adds the matches in order. `name_count` is that of the histories' lk_names. */
void lk_align(const lk_value_history sides[LK_SIDES], size_t name_count, lk_matches *matches);
