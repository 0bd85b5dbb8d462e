/* Conditional nodes. A condition's handle is the address of a word of device memory, so the kernel
 * that sets it and the node that reads it are checked as any other work. The node's child graph has
 * a child graph node for each body. */
#pragma once

#include "driver/state/graph.h"

CUresult lk_condition_add_node(lk_graph_object *graph, const CUgraphNode *before, size_t count,
                               CUDA_CONDITIONAL_NODE_PARAMS *params, CUgraphNode *out);

/* At a launch: gives the conditions that ask for it their default values. */
void lk_conditions_reset(const lk_graph_object *graph, lk_stream *stream);

/* The body that is to run after `runs` others, or NULL if the node is done. */
const lk_graph_object *lk_condition_next_body(const lk_node *node, size_t runs,
                                              const lk_stream *stream, lk_timeline *timeline);
