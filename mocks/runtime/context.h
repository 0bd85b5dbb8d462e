/* The runtime's hold on each device's primary context. Call these inside an entry point. */
#pragma once

#include "call.h"

/* The device of the thread's current context, or 0 if it has none. */
int lk_runtime_device(void);

/* cudaErrorInvalidDevice unless there is a device of that number. */
int lk_runtime_check_device(int device);

/* The device's primary context, which is started if need be. */
int lk_runtime_primary_context(int device, CUcontext *context);

/* Makes that context current. */
int lk_runtime_use_device(int device);

/* Sees to it that a living context is current. One that the program made current through the Driver
 * API is used as it is. */
int lk_runtime_use_some_context(void);
