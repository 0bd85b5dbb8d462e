/* The cells that a deep pass must redo after its march. */
#pragma once

#include "host/links.h"

typedef struct {
    lk_lbm_box *boxes; /* they do not overlap, and each fits a block of the fixup kernel */
    size_t count;
} fixup_list;

/* Covers every root cell that a boundary or one of the root's `links` can reach within `depth`
 * steps. The caller frees `boxes`, after a failure too. */
lk_status lk_lbm_plan_fixup(const lk_lbm_case *setup, const lbm_links *links, int depth,
                            fixup_list *list, lk_error *err);
