#include "driver/state/pool.h"

lk_pool *lk_pool_create(CUdevice device)
{
    lk_pool *created = lk_object_create(LK_POOL, sizeof *created, NULL, NULL);
    created->device = device;
    created->users = 1U << device;
    for (CUmemPool_attribute reuse = 1; reuse < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; reuse++)
        created->attributes[reuse] = 1;
    return created;
}

CUmemoryPool lk_pool_default(CUdevice device)
{
    if (!lk_driver.memory.default_pools[device])
        lk_driver.memory.default_pools[device] = lk_pool_create(device)->object.handle;
    return lk_driver.memory.default_pools[device];
}

CUmemoryPool lk_pool_current(CUdevice device)
{
    return lk_object_peek(lk_driver.memory.chosen_pools[device], LK_POOL)
               ? lk_driver.memory.chosen_pools[device]
               : lk_pool_default(device);
}

CUresult lk_pool_find(CUmemoryPool handle, lk_pool **out)
{
    *out = lk_object_find(handle, LK_POOL);
    LK_VALID(*out);
    return CUDA_SUCCESS;
}

/* The memory of graphs is in no pool. */
uint64_t lk_graph_bytes_in_use(CUdevice device)
{
    uint64_t bytes = 0;
    for (const lk_buffer *each = lk_object_first(LK_BUFFER); each; each = lk_object_next(each))
        if (each->kind == LK_BUFFER_STREAM_ORDERED && !each->pool && each->device == device &&
            !each->freed_by && !each->region.freed)
            bytes += each->region.size;
    return bytes;
}

void lk_pool_take_back(const lk_buffer *buffer)
{
    lk_pool *source = lk_object_peek(buffer->pool, LK_POOL);
    if (source)
        source->bytes_in_use -= buffer->region.size;
}

bool lk_pool_is_closed_to(CUmemoryPool handle, CUdevice device)
{
    const lk_pool *found = lk_object_peek(handle, LK_POOL);
    return found && !(found->users & 1U << device);
}
