/* What the program puts on a stream, by a call or as a node of a graph. */
#pragma once

#include "recorder/code.h"

typedef struct {
    lk_gpu_kernel *kernel;
    unsigned grid[3], block[3], shared_bytes;
    bool cooperative;
    unsigned cluster[3];   /* of a node; else zeros */
    unsigned char *params; /* packed; the work's own */
} lk_gpu_launch;

typedef struct {
    CUgraphNodeType type;
    bool blocks; /* a copy or memset without "Async" */
    bool in_graph;
    union {
        lk_gpu_launch launch;
        CUDA_MEMCPY3D copy;
        CUDA_MEMSET_NODE_PARAMS fill;
        CUDA_HOST_NODE_PARAMS host;
        CUevent event;
        struct {
            CUdeviceptr address;
            uint64_t size;
            unsigned number;
        } memory;
    };
} lk_gpu_work;

static inline void lk_gpu_work_free(lk_gpu_work *work)
{
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        free(work->launch.params);
    work->type = CU_GRAPH_NODE_TYPE_EMPTY;
}
