/* The program's first call, of whatever kind, makes the runtime's end an exit handler. So those
 * that were registered earlier, and destructors likewise, find it gone. */
#pragma once

#include <stdbool.h>

/* Every call starts with this. */
void lk_runtime_wake(void);

bool lk_runtime_has_shut_down(void);
