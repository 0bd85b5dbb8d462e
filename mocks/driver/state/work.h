/* One piece of work for the device, as a stream or a graph node holds it.
 *
 * It names memory by address and objects by handle, and looks them up when it is performed, so work
 * that outlives what it uses is caught rather than left with a dangling pointer. */
#pragma once

#include "driver/state/module.h"
#include "driver/state/stream.h"

typedef struct {
    CUfunction function;
    const char *title; /* the function's */
    unsigned grid[3], block[3], shared_bytes;
    int priority; /* only to be read back */
    bool cooperative;
    bool
        starts_early; /* before the kernel ahead of it has ended: a programmatic dependent launch */
    lk_library_routine *routine; /* in place of a function, for the call of a library */
    const char *exactness;       /* of the routine */
} lk_launch;

typedef struct {
    CUDA_HOST_NODE_PARAMS plain;
    CUstreamCallback callback; /* in place of plain.fn, with the stream to tell it of */
    CUstream stream;
} lk_host_call;

/* Whose pageable memory is: a function's, or perhaps a block from malloc. */
typedef struct {
    lk_frame frame;
    uint64_t watch; /* its number among the interposer's watched addresses, from 1; or 0 */
} lk_kept_address;

typedef struct {
    CUgraphNodeType type;
    const char *call;   /* that described it */
    const char *labels; /* that were open then, or NULL */
    bool blocking;      /* that call waits for it */
    bool outlasts_call; /* it does not, though it is not an Async one */
    void *payload;      /* a launch's packed parameters, or the staged source of a copy */
    size_t payload_bytes;
    union {
        lk_launch launch;
        struct {
            CUDA_MEMCPY3D copy;
            lk_kept_address kept[2]; /* in a graph: of its source and its target */
        };
        CUDA_MEMSET_NODE_PARAMS fill;
        lk_host_call host;
        CUevent event;
        CUdeviceptr address; /* to allocate or free */
    };
} lk_work;

/* A copy that owns its payload. */
static inline lk_work lk_work_clone(const lk_work *work)
{
    lk_work clone = *work;
    clone.payload = work->payload ? lk_duplicate(work->payload, work->payload_bytes) : NULL;
    return clone;
}
