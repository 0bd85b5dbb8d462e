/* What the machine that runs Lockstep can hold. */
#ifndef LOCKSTEP_HOST_H
#define LOCKSTEP_HOST_H

#include <lockstep/status.h>

LK_BEGIN_API

/* LK_ERR_MEMORY if `what` needs more bytes than the machine has. Ask before allocating: Linux would
 * grant them, and kill the process once they are touched. */
lk_status lk_require_host_memory(double bytes, const char *what, lk_error *err);

LK_END_API
#endif
