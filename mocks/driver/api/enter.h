/* The way into and out of every API call: the lock, counting and failure injection. */
#pragma once

#include "driver/state/call.h"
#include "driver/state/report.h"

typedef enum { LK_NEEDS_NOTHING, LK_NEEDS_INIT, LK_NEEDS_CONTEXT } lk_needs;

/* The first statement of each API function. The call is closed on every way out of the function.
 * Errors must start from lk_refuse or LK_REQUIRE, which is how the closing learns of them. */
#define LK_ENTER(type, needs)                                                                      \
    __attribute__((cleanup(lk_call_end))) const CUresult lk_entered =                              \
        lk_call_begin(__func__, type, needs);                                                      \
    if (lk_entered != CUDA_SUCCESS)                                                                \
    return lk_entered

CUresult lk_call_begin(const char *function, lk_call_class type, lk_needs needs);
void lk_call_end(const CUresult *entered);

/* Restarts the counting of calls. */
void lk_calls_reset(void);
