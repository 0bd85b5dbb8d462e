/* Checking, performing and recording work. */
#pragma once

#include "driver/state/record.h"
#include "driver/state/report.h"
#include "driver/state/work.h"

/* Work at its place in the order of things. */
typedef struct {
    const lk_work *work;
    lk_context *context;
    const lk_vclock *clock;  /* what is over before it starts */
    const lk_vclock *before; /* for a host function: `clock` without its own moment */
    lk_vclock *own_clock;    /* the same, for a kernel to add what it acquires */
    lk_timeline *timeline;   /* whose clock that is; NULL if the job has had to wait */
    lk_moment moment;
    bool in_graph;
    uint64_t overlaps; /* the operation of a kernel that may still run when it starts, or 0 */
    int stream;
    uint64_t operation; /* its line in the trace */
} lk_job;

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
void lk_library_call_perform(const lk_job *job);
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

/* Whether the pageable memory still holds what was staged. */
bool lk_copy_source_is_intact(const lk_work *work);

/* For a copy in a graph: remembers whose its pageable sides are.
 */
void lk_copy_keep_addresses(lk_work *work);

/* At the graph's launch: makes a finding of one that is gone. */
bool lk_copy_addresses_are_alive(const lk_work *work);

/* Operations that have reserved theirs. The first also counts the allocation or the free. */
void lk_record_memory(lk_mock_op_kind kind, uint64_t number, int stream, const lk_buffer *buffer);
void lk_record_kernel(const lk_job *job, const lk_function *function,
                      const lk_footprint *footprint);
void lk_record_library_call(const lk_job *job, const lk_footprint *footprint);
void lk_record_copy(const lk_job *job, uint64_t source, uint64_t target);
void lk_record_fill(const lk_job *job);
void lk_record_lost(const lk_job *job); /* what it names no longer exists */

/* The buffer and offset of an address in or just beside one. */
lk_mock_place lk_place_of(uint64_t address);

/* Describe the nodes that allocate and free a graph's memory. The first reserves its address, and
 * must be followed by the node that holds it. */
CUresult lk_graph_alloc_describe(lk_context *context, size_t bytes, lk_work *out);
CUresult lk_graph_free_describe(CUdeviceptr address, lk_work *out);
