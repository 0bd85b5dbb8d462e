/* What buffers held before the launch. */
#pragma once

#include "ptx/fast/runner.h"

/* Keeps the pages that an access may change. */
void lk_save_pages(lk_runner *runner, const lk_touch *touch);

/* Whether bytes of a buffer that goes by poison held none before the area's first change. */
bool lk_was_unpoisoned(const lk_runner *runner, const lk_area *area, const lk_byte_set *bytes);

/* Puts back every byte that was changed and that the launch could read. */
void lk_undo(lk_runner *const *runners, unsigned count);
