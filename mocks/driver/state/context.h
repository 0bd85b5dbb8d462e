/* Contexts, each thread's stack of them, and their sticky errors. */
#pragma once

#include "driver/order/timeline.h"
#include "driver/state/object.h"

/* Never freed, since any thread may still have it current. */
struct lk_context {
    lk_object object;
    CUdevice device;
    bool primary, active;
    unsigned flags, references;
    uint32_t peers; /* a bit for each device whose memory it may use */
    size_t limits[CU_LIMIT_MAX];
    CUfunc_cache cache_config;
    struct lk_stream *legacy;
    lk_vclock work, blocking_work; /* of all its streams but the busy ones, destroyed ones too */
    LK_LIST(CUstream) busy;        /* those with work since these two were brought up to date */
    bool heap_is_fixed;            /* a kernel has used it */

    uint64_t heap_bytes;     /* that its kernels have from malloc */
    const char *heap_kernel; /* the last to add to them */

    lk_call_stack heap_origin, fault_origin; /* of that launch, and of the one that faulted */

    CUresult fault;  /* what ended a kernel; nothing runs after it */
    CUresult sticky; /* the same, once a synchronisation has returned it */
    char *unread;    /* its description, while it would be an ignored error */
    uint64_t errors_seen_then;
    CUresult ended_with; /* the fault that it had then */
};

/* The top of this thread's stack, or NULL. */
lk_context *lk_context_current(void);
CUresult lk_context_push(lk_context *context);
lk_context *lk_context_pop(void);

/* The one that a handle names, with NULL for the current one. */
CUresult lk_context_find(CUcontext handle, lk_context **out);

/* Refuses a call because of the context's sticky error. */
CUresult lk_context_refuse(const lk_context *context);

/* Refuses a missing or destroyed context, and one with a sticky error. */
static inline CUresult lk_context_check(const lk_context *context)
{
    LK_REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    LK_REQUIRE(context->active, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return context->sticky ? lk_context_refuse(context) : CUDA_SUCCESS;
}

lk_context *lk_context_create(CUdevice device, bool primary);

/* Refuses a device on which a context of this process has failed. */
CUresult lk_context_may_start(CUdevice device);
/* `unread` is the finding that it becomes if no call ever returns it, or NULL for none. */
void lk_context_fault(lk_context *context, CUresult fault, const char *unread);
