/* Makes calls fail, as the launcher or a test has asked. */
#pragma once

#include "driver/state/call.h"

/* Refuses the fallible call at hand if its turn has come. It is asked with NULL as the call begins,
 * and again with the name of the kernel, if the call launches one. */
CUresult lk_inject(const char *kernel);
