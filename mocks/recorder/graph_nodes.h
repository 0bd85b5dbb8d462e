/* Reading the nodes of a graph, and doing their work outside it. */
#pragma once

#include "recorder/work.h"

typedef struct {
    CUgraphNode handle;
    lk_gpu_work work;
    size_t descendants; /* the nodes of a child graph follow it */
    bool disabled;
} lk_gpu_node;

typedef LK_LIST(lk_gpu_node) lk_gpu_nodes;

/* By the handle of an allocation node: the number of its buffer. */
extern lk_table lk_graph_buffer_numbers;

/* Appends the nodes, each after its dependencies and otherwise in order of creation. */
void lk_gpu_nodes_read(CUgraph graph, lk_gpu_nodes *nodes);

CUresult lk_gpu_work_submit(const lk_gpu_work *work, CUstream stream);
