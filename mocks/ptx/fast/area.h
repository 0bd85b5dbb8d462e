/* The buffers and shared variables that a runner has touched. */
#pragma once

#include "ptx/fast/runner.h"

/* Finds where the kernel's parameters point. */
void lk_find_pointers(lk_team *team);

/* Makes an area of each shared variable; and then leaves them unwritten, for each block. */
void lk_add_variables(lk_runner *runner);
void lk_reset_variables(lk_runner *runner);

lk_area *lk_look_up_area(lk_runner *runner, uint64_t address, bool writes);

/* The area that holds a generic address, ready for such an access. NULL if the runner gave up. */
static inline lk_area *lk_area_for(lk_runner *runner, const lk_op *op, uint64_t address)
{
    const bool writes = op->kind != OP_LOAD;
    lk_area **recent = &runner->recent[op->site % RECENT_AREAS];
    if (!*recent || address - (*recent)->address >= (*recent)->size ||
        !(*recent)->announced[writes])
        *recent = lk_look_up_area(runner, address, writes);
    return *recent;
}

/* undo.c: keeps the pages of these bytes, before they are changed, if the launch may also read
 * them. */
void lk_save_pages(lk_runner *runner, lk_area *area, uint64_t offset, uint64_t end);

/* Whether bytes of a buffer all held values before the launch. */
bool lk_was_written(const lk_runner *runner, const lk_area *area, const lk_byte_set *bytes);
