/* One piece of work for the device, as a stream or a graph node holds it.
 *
 * It names memory by address and objects by handle, and looks them up when it is performed, so work
 * that outlives what it uses is caught rather than left with a dangling pointer. */
#ifndef LOCKSTEP_DRIVER_WORK_H
#define LOCKSTEP_DRIVER_WORK_H

#include "driver/state/module.h"
#include "driver/state/stream.h"

typedef struct {
    CUfunction function;
    const char *title; /* the function's */
    unsigned grid[3], block[3], shared_bytes;
    bool cooperative;
} lk_launch;

typedef struct {
    CUDA_HOST_NODE_PARAMS plain;
    CUstreamCallback callback; /* in place of plain.fn, with the stream to tell it of */
    CUstream stream;
} lk_host_call;

typedef struct {
    CUgraphNodeType type;
    const char *call;   /* that described it */
    bool blocking;      /* that call waits for it */
    bool outlasts_call; /* it does not, though it is not an Async one */
    void *payload;      /* a launch's packed parameters, or the staged source of a copy */
    size_t payload_bytes;
    union {
        lk_launch launch;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        lk_host_call host;
        CUevent event;
        CUdeviceptr address; /* to allocate or free */
    };
} lk_work;

/* Work at its place in the order of things. */
typedef struct {
    const lk_work *work;
    lk_context *context;
    const lk_vclock *clock; /* what is over before it starts */
    lk_moment moment;
    int stream;
    uint64_t operation; /* its line in the trace */
} lk_job;

/* A copy that owns its payload. */
static inline lk_work lk_work_clone(const lk_work *work)
{
    lk_work clone = *work;
    clone.payload = work->payload ? lk_duplicate(work->payload, work->payload_bytes) : NULL;
    return clone;
}

/* These check a request as the driver does, and describe it. A launch's payload lasts until the
 * next is described. `capture` is that of the stream, or NULL: a bad shape invalidates it, and a
 * memset in it may be too long until it is performed. */
CUresult lk_launch_describe(lk_context *context, const CUDA_KERNEL_NODE_PARAMS *params,
                            bool cooperative, struct lk_capture *capture, lk_work *out);
CUresult lk_copy_describe(const CUDA_MEMCPY3D *copy, lk_work *out);
CUresult lk_fill_describe(const CUDA_MEMSET_NODE_PARAMS *fill, const struct lk_capture *capture,
                          lk_work *out);

/* Whether a node of an executable graph may go from one to the other of the same type. A copy of
 * several rows may not change at all, and such a memset only in its address and value. */
bool lk_transfer_may_change(const lk_work *was, const lk_work *now);

/* Notes that the buffers of a refused launch lack its results. */
void lk_launch_missed(const CUDA_KERNEL_NODE_PARAMS *params);

/* Each carries a job out, checks it and records it. */
void lk_launch_perform(const lk_job *job);
void lk_copy_perform(const lk_job *job);
void lk_fill_perform(const lk_job *job);
void lk_alloc_perform(const lk_job *job);
void lk_free_perform(const lk_job *job);

/* Prints what kernels have printed since the host last waited for them. */
void lk_launch_flush_output(void);

/* The first byte that a copy reads, and that it writes. */
uint64_t lk_copy_source(const CUDA_MEMCPY3D *copy);
uint64_t lk_copy_target(const CUDA_MEMCPY3D *copy);

/* Gives a copy from pageable memory a payload with the bytes, which the program may change as soon
 * as the call returns. */
void lk_copy_stage(lk_work *work);

#endif
