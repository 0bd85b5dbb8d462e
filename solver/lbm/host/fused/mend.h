/* The cells that a deep pass must redo after its march. */
#ifndef LOCKSTEP_LBM_MEND_H
#define LOCKSTEP_LBM_MEND_H

#include "host/links.h"

typedef struct {
    lk_lbm_box *boxes; /* they do not overlap, and each fits a block of the mend kernel */
    size_t count;
} mend_list;

/* Covers every root cell that a boundary or one of the root's `links` can reach within a pass. The
 * caller frees `boxes`, after a failure too. */
lk_status lk_lbm_plan_mending(const lk_lbm_case *setup, const lbm_links *links, mend_list *list,
                              lk_error *err);

#endif
