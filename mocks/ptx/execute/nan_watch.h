/* Finds where a kernel makes a NaN or an infinity from finite operands.
 *
 * Compilers and maths functions compute values that they then throw away. So all that depends on
 * such a value is followed through the registers, and there is a finding only once some of it is
 * stored or decides a branch. */
#pragma once

#include "ptx/launch.h"

/* Adds it to the observers of this thread's next launch. */
void lk_nan_watch_attach(lk_ptx_launch *launch);
