/* The driver shuts down at exit, before the destructors of objects that were made before cuInit. */
#pragma once

#include "driver/state/call.h"

void lk_shutdown_schedule(void);

/* Refuses a call of the program's that comes later. A release asks only once it is done, since the
 * program has not lost what it releases. */
CUresult lk_shutdown_check(void);
