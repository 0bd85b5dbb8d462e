/* What the stand-in's driver tells its CUPTI. */
#pragma once

#pragma GCC visibility push(default)
#include <cupti.h>
#pragma GCC visibility pop

/* `result` is NULL before the call. */
void stand_in_call(CUpti_CallbackId id, const char *name, const void *params, CUresult *result);

void stand_in_kernel(const char *name, uint64_t nanoseconds);
