/* The calls of the Driver API that the recorder follows. The runtime's come down to these. */
#pragma once

#include "recorder/graphs.h"

#include <cupti.h>

typedef struct {
    const void *params; /* as CUPTI gives them */
    bool per_thread;    /* stream 0 is the thread's own */
    bool succeeded;
    lk_gpu_work work;
    CUstream stream; /* of that work */
    lk_gpu_graph *graph;
} lk_api_call;

/* Each function is optional, and is called under the recorder's lock. */
typedef struct {
    const char *name; /* with no _v2 or _ptsz */
    /* Before the call: fills `work` and `stream`. False if the driver is going to refuse it. */
    bool (*describe)(lk_api_call *call);
    /* After it has succeeded, or in any case if there is a `before`. */
    void (*after)(lk_api_call *call);
    void (*before)(lk_api_call *call);
    bool waits; /* it changes nothing, and may take long */
    bool asks;  /* its failure is an answer */
} lk_call_handler;

/* Each ends with a null name. */
extern const lk_call_handler lk_code_calls[], lk_graph_calls[], lk_memory_calls[], lk_order_calls[],
    lk_work_calls[];

/* Declares `p`. Calls whose leading parameters agree share a handler. */
#define PARAMS(name) const name##_params *p = call->params

static inline CUstream lk_call_stream(const lk_api_call *call, CUstream stream)
{
    return !stream && call->per_thread ? CU_STREAM_PER_THREAD : stream;
}
