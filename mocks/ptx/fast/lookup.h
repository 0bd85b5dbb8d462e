/* From addresses to areas. */
#pragma once

#include "ptx/fast/runner.h"

/* Finds where the kernel's parameters point. */
void lk_find_pointers(lk_team *team);

/* Makes an area of each shared variable; and then leaves them unwritten, for each group. */
void lk_add_variables(lk_runner *runner);
void lk_reset_variables(lk_runner *runner);

lk_area *lk_look_up_area(lk_runner *runner, uint64_t address, bool writes);

/* The area that holds a generic address, ready for such an access. NULL if the runner gave up. */
static inline lk_area *lk_area_for(lk_runner *runner, const lk_touch *touch, uint64_t address)
{
    lk_area **recent = &touch->site->area;
    if (!*recent || address - (*recent)->address >= (*recent)->size)
        *recent = lk_look_up_area(runner, address, touch->op->kind != OP_LOAD);
    return *recent;
}

/* NULL if the runner gave up. */
lk_area *lk_late_twin(lk_runner *runner, lk_area *area);
