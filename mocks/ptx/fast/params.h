/* Loads from a kernel's parameters by their address, as from an array in a structure. */
#pragma once

#include "ptx/fast/values.h"

void lk_load_params(lk_runner *runner, const lk_op *op);
