/* Local memory and the parameters of calls, in words that lie thread by thread. */
#pragma once

#include "ptx/fast/values.h"

/* The size of a frame's `written`. */
static inline size_t lk_written_bytes(const lk_runner *runner, const lk_code *code)
{
    return round_up(code->frame_bytes, 4) * runner->tiling->warps *
           (runner->lessons & LESSON_LOCAL_BYTES ? 4 : 1);
}

/* At a generic or local address, or at none for a call's parameter. */
void lk_access_local(lk_runner *runner, const lk_op *op);

void lk_pass_words(lk_runner *runner, lk_fast_frame *to, lk_extent target,
                   const lk_fast_frame *from, lk_extent source);
