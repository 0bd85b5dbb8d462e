/* Moves bytes between an area and the active threads' registers. */
#pragma once

#include "ptx/fast/values.h"

void lk_load_uniform(lk_runner *runner, const lk_op *op, const unsigned char *bytes);
void lk_load_touch(lk_runner *runner, const lk_touch *touch);
void lk_store_touch(lk_runner *runner, const lk_touch *touch);
