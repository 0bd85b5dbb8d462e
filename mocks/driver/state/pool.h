/* Pools of stream-ordered memory. */
#pragma once

#include "driver/state/buffer.h"

typedef struct {
    lk_object object;
    CUdevice device;
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
    uint32_t users; /* a bit for each device whose kernels may touch its memory */
    uint64_t bytes_in_use;
    uint64_t limit; /* bytes; 0 for none */
} lk_pool;

lk_pool *lk_pool_create(CUdevice device);
CUresult lk_pool_find(CUmemoryPool handle, lk_pool **out);
CUmemoryPool lk_pool_default(CUdevice device);
CUmemoryPool lk_pool_current(CUdevice device);
uint64_t lk_graph_bytes_in_use(CUdevice device);

/* The program has asked to free the buffer, which may be a pool's. */
void lk_pool_take_back(const lk_buffer *buffer);

/* False for the memory of a graph, and of a pool that has been destroyed. */
bool lk_pool_is_closed_to(CUmemoryPool handle, CUdevice device);
