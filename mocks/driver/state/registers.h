/* How many registers each thread of a kernel takes, which only machine code tells. */
#pragma once

#include "driver/state/module.h"

/* Whether a decoded function could need more registers than a large block leaves each thread. */
bool lk_function_may_lack_registers(const lk_function *function);

/* Of a decoded function; 0 if it is not known. Where a GPU would compile the PTX, ptxas is asked,
 * if it is installed and the answer may limit a block. */
unsigned lk_function_registers(const lk_function *function);

/* The bytes of a kernel's spill stores and spill loads, as ptxas states them. False if that is
 * needed and not installed. Its registers are known from then on, if they can be. */
bool lk_function_spills(const lk_function *function, uint64_t *bytes);
