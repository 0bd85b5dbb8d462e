/* Memory that a graph both allocates and frees is gone when the recorder comes to run the nodes
 * itself. So they are given other memory, and each pointer in their parameters is moved there. */
#pragma once

#include "recorder/work.h"

typedef struct {
    CUdeviceptr from, to;
    uint64_t size;
} lk_graph_move;

/* Those in force. Zero-initialised means none. */
typedef LK_LIST(lk_graph_move) lk_graph_moves;

CUresult lk_graph_move_begin(lk_graph_moves *moves, const lk_gpu_work *allocation);

/* Waits for the stream, and frees the memory that stands for `address`. */
void lk_graph_move_end(lk_graph_moves *moves, CUdeviceptr address, CUstream stream);

/* A copy, for the caller to free. */
lk_gpu_work lk_graph_moved_work(const lk_graph_moves *moves, const lk_gpu_work *work);
