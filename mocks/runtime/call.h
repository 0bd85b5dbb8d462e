/* What every Runtime API entry point does around its driver calls: it takes the driver's lock under
 * its own name, makes a context current, and keeps the thread's last error.
 *
 * A CUresult and the cudaError_t of the same meaning have the same number, so results travel
 * between the two as plain ints. So do handles and most structures, by a cast. */
#pragma once

#include "driver/runtime_hooks.h"

#define CUDA_ENABLE_DEPRECATED
#pragma GCC visibility push(default)
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>
#include <cuda_runtime_api.h>
#if CUDART_VERSION < 13000
#include "older_headers.h"
#endif
#pragma GCC visibility pop

#define EXPORTED __attribute__((visibility("default")))

/* Returns from the calling function with the result of `call`, unless that is success. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const int try_result = (int)(call);                                                        \
        if (try_result != 0)                                                                       \
            return try_result;                                                                     \
    } while (0)

/* Defines the entry point `name`, of class LK_CALL_`type`, whose work is the expression `body`.
 * Where the headers rename it for the per-thread default stream, it still reports as `name`. */
#define ENTRY(type, name, parameters, body)                                                        \
    cudaError_t name parameters                                                                    \
    {                                                                                              \
        const int refusal = lk_runtime_enter(#name, LK_CALL_##type, true);                         \
        return lk_runtime_leave(refusal ? refusal : (int)(body));                                  \
    }

/* The same for a query that creates no context. */
#define DEVICE_ENTRY(name, parameters, body)                                                       \
    cudaError_t name parameters                                                                    \
    {                                                                                              \
        const int refusal = lk_runtime_enter(#name, LK_CALL_QUERY, false);                         \
        return lk_runtime_leave(refusal ? refusal : (int)(body));                                  \
    }

/* Returns 0 if the call may go ahead. Either way lk_runtime_leave must follow. */
int lk_runtime_enter(const char *call, lk_call_class type, bool needs_context);
cudaError_t lk_runtime_leave(int result);

const char *lk_runtime_error_name(int error);

/* Notes the failure of a <<<>>> launch, which only the last-error slot can tell the program of. */
void lk_runtime_launch_failed(const char *kernel, int result);

/* Notes that the run cannot be judged, and returns cudaErrorNotSupported. */
int lk_runtime_unsupported(const char *format, ...) LK_PRINTF(1, 2);

/* The body of every entry point that the mock lacks. */
cudaError_t lk_runtime_missing(const char *call);

static inline CUdeviceptr address_of(const void *pointer)
{
    return (CUdeviceptr)(uintptr_t)pointer;
}

static inline CUmemLocation location_of(struct cudaMemLocation place)
{
    return (CUmemLocation){.type = (CUmemLocationType)place.type, .id = place.id};
}
