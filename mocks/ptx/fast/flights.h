/* The bytes of an asynchronous copy are in flight until their threads wait for them.
 * Whatever touches them meanwhile is a conflict, and the wait counts as storing them again. */
#pragma once

#include "ptx/fast/values.h"

/* cp.async.commit_group, and the waits. */
void lk_fast_copy_group(lk_runner *runner, const lk_op *op);

/* For an access to shared memory, if any bytes are in flight or it is a copy's. */
void lk_watch_flights(lk_runner *runner, const lk_touch *touch);

/* At the end of a group. */
void lk_drop_flights(lk_runner *runner);
