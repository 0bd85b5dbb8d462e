/* Pools of stream-ordered memory. They only keep count: each allocation has addresses of its own.
 */
#pragma once

#include "driver/state/buffer.h"

typedef struct {
    lk_buffer_kind kind; /* stream-ordered on a device, managed or pinned */
    CUmemLocation location;
} lk_pool_place;

typedef struct {
    lk_object object;
    lk_pool_place place;
    bool is_default, is_chosen; /* of its place */
    uint64_t attributes[CU_MEMPOOL_ATTR_USED_MEM_HIGH + 1];
    uint32_t users; /* a bit for each device whose kernels may touch its memory */
    uint64_t limit; /* bytes; 0 for none */
} lk_pool;

static inline lk_pool_place lk_pool_place_on(CUdevice device)
{
    return (lk_pool_place){LK_BUFFER_STREAM_ORDERED,
                           {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device}};
}

lk_pool *lk_pool_create(lk_pool_place place);
CUresult lk_pool_find(CUmemoryPool handle, lk_pool **out);
lk_pool *lk_pool_default(lk_pool_place place);
lk_pool *lk_pool_current(lk_pool_place place);

/* Makes it the current one, unless it is of another place. */
CUresult lk_pool_choose(lk_pool *pool, lk_pool_place place);

uint64_t lk_graph_bytes_in_use(CUdevice device);

void lk_pool_hand_out(lk_pool *pool, lk_buffer *buffer);

/* The program has asked to free the buffer, which may be a pool's. */
void lk_pool_take_back(const lk_buffer *buffer);

/* Gives up what it has reserved beyond `kept` bytes and does not use. */
void lk_pool_trim(lk_pool *pool, uint64_t kept);

/* The host has synchronised, so each pool is trimmed to its release threshold. */
void lk_pools_release(void);

/* False for the memory of a graph, and of a pool that has been destroyed. */
bool lk_pool_is_closed_to(CUmemoryPool handle, CUdevice device);
