/* Executable graphs, as lists of work in the order that the mock gives it.
 *
 * Nothing can be seen between the nodes of a graph. So where memory is watched, the recorder takes
 * a graph over: it disables the nodes, and puts their work on the stream itself at each launch. */
#pragma once

#include "recorder/work.h"

/* Gives the buffer of an allocation node its number. */
void lk_gpu_graph_reserve(CUgraphNode node);

/* Before the driver copies a graph. The next function must follow, whatever comes of it. */
typedef struct lk_gpu_graph lk_gpu_graph;
lk_gpu_graph *lk_gpu_graph_read(CUgraph graph, CUgraphExec updated);

/* `exec` is NULL if the driver refused. `child` is the node that was updated, or NULL for all. */
void lk_gpu_graph_commit(lk_gpu_graph *read, CUgraphExec exec, CUgraphNode child);

/* Takes over `work`. */
void lk_gpu_graph_set_work(CUgraphExec exec, CUgraphNode handle, lk_gpu_work *work);

void lk_gpu_graph_enable(CUgraphExec exec, CUgraphNode handle, bool enabled);

/* Corrects the driver's answer. */
void lk_gpu_graph_tell_enabled(CUgraphExec exec, CUgraphNode handle, unsigned *enabled);

/* After the driver has launched it. */
void lk_gpu_graph_launch(CUgraphExec exec, CUstream stream);
void lk_gpu_graph_destroy(CUgraphExec exec);
