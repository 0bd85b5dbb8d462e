/* Textures and surfaces on the fast path. */
#pragma once

#include "ptx/fast/runner.h"

void lk_fast_texture(lk_runner *runner, const lk_op *op);
