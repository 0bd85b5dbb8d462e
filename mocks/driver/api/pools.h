/* What graphs and launches need of stream-ordered memory. */
#ifndef LOCKSTEP_DRIVER_POOLS_H
#define LOCKSTEP_DRIVER_POOLS_H

#include "driver/work/work.h"

/* Describe the nodes that allocate and free a graph's memory. The first reserves its address, and
 * must be followed by the node that holds it. */
CUresult lk_graph_alloc_describe(lk_context *context, size_t bytes, lk_work *out);
CUresult lk_graph_free_describe(CUdeviceptr address, lk_work *out);

/* False for the memory of a graph, and of a pool that has been destroyed. */
bool lk_pool_is_closed_to(CUmemoryPool handle, CUdevice device);

#endif
