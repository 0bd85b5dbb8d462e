/* cp.async, as a load into the frame's spare registers and a store from them. */
#pragma once

#include "ptx/fast/values.h"

void lk_fast_copy(lk_runner *runner, const lk_op *op);
