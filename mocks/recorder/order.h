/* Streams, events and graphs by their numbers, and the lines of the trace that order work. */
#pragma once

#include "recorder/report.h"

typedef enum {
    LK_GPU_STREAM,
    LK_GPU_EVENT,
    LK_GPU_GRAPH,
    LK_GPU_EXEC,
    LK_GPU_OBJECTS
} lk_gpu_object;

void lk_gpu_object_create(lk_gpu_object kind, const void *handle);
void lk_gpu_object_destroy(lk_gpu_object kind, const void *handle);

/* 0 if it has none, as what a library makes for itself. */
unsigned lk_gpu_object_number(lk_gpu_object kind, const void *handle);

int lk_gpu_stream_number(CUstream stream);

/* Tells that there is new work to wait for. */
void lk_gpu_note_work(void);

/* A record, a wait, a host function or a graph's launch. */
void lk_gpu_trace_order(lk_mock_op_kind op, CUstream stream, const void *object);

/* The host has waited, or with `asked` has learned by a query that it need not. */
void lk_gpu_trace_context_wait(void);
void lk_gpu_trace_stream_wait(CUstream stream, bool asked);
void lk_gpu_trace_event_wait(CUevent event, bool asked);
