/* Boxes of bytes. They stay open for a while, since neighbours join into ones that take less to
 * mark. */
#pragma once

#include "ptx/fast/runner.h"

/* Repeats a box that has an axis to spare. Simplify it after its last. */
void lk_add_axis(lk_box *box, int64_t slope, uint64_t first, uint64_t count);
void lk_simplify_box(lk_box *box);

void lk_mark_box(lk_runner *runner, lk_area *area, const lk_box *box);
void lk_open_box(lk_runner *runner, lk_area *area, lk_box box);

/* Opens it with its copies at so many steps along each way, from `way` on. */
void lk_repeat_box(lk_runner *runner, lk_area *area, lk_box box, const int64_t steps[WAYS],
                   const uint64_t counts[WAYS], unsigned way);

void lk_close_boxes(lk_runner *runner);
