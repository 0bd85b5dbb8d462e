/* Which changes an executable graph can take. */
#pragma once

#include "driver/state/graph.h"

/* Compares two sorted graphs, and puts the nodes of `new` in the order of their partners. */
CUgraphExecUpdateResult lk_graph_compare(const lk_graph_object *old, lk_graph_object *new,
                                         CUgraphNode *culprit);
