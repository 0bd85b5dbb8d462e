#include "driver/state/pool.h"

enum { RESERVED_AT_ONCE = 32 << 20 };

static bool is_at(const lk_pool *pool, lk_pool_place place)
{
    return pool->place.kind == place.kind && pool->place.location.type == place.location.type &&
           pool->place.location.id == place.location.id;
}

lk_pool *lk_pool_create(lk_pool_place place)
{
    lk_pool *created = lk_object_create(LK_POOL, sizeof *created, NULL, NULL);
    created->place = place;
    if (place.kind == LK_BUFFER_STREAM_ORDERED)
        created->users = 1U << place.location.id;
    else if (place.kind == LK_BUFFER_MANAGED)
        created->users = UINT32_MAX;
    for (CUmemPool_attribute reuse = 1; reuse < CU_MEMPOOL_ATTR_RELEASE_THRESHOLD; reuse++)
        created->attributes[reuse] = 1;
    return created;
}

lk_pool *lk_pool_default(lk_pool_place place)
{
    lk_pool *found = lk_object_first(LK_POOL);
    while (found && !(found->is_default && is_at(found, place)))
        found = lk_object_next(found);
    found = found ? found : lk_pool_create(place);
    found->is_default = true;
    return found;
}

lk_pool *lk_pool_current(lk_pool_place place)
{
    for (lk_pool *each = lk_object_first(LK_POOL); each; each = lk_object_next(each))
        if (each->is_chosen && is_at(each, place))
            return each;
    return lk_pool_default(place);
}

CUresult lk_pool_choose(lk_pool *pool, lk_pool_place place)
{
    LK_VALID(is_at(pool, place));
    lk_pool_current(place)->is_chosen = false;
    pool->is_chosen = true;
    return CUDA_SUCCESS;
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

static void raise_to(uint64_t *value, uint64_t least)
{
    *value = *value < least ? least : *value;
}

static uint64_t reserve_for(uint64_t bytes)
{
    return bytes + -bytes % RESERVED_AT_ONCE;
}

void lk_pool_hand_out(lk_pool *pool, lk_buffer *buffer)
{
    uint64_t *counts = pool->attributes;
    const uint64_t used = counts[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] += buffer->region.size;
    buffer->pool = pool->object.handle;
    raise_to(&counts[CU_MEMPOOL_ATTR_USED_MEM_HIGH], used);
    raise_to(&counts[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT], reserve_for(used));
    raise_to(&counts[CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH], reserve_for(used));
}

void lk_pool_take_back(const lk_buffer *buffer)
{
    lk_pool *source = lk_object_peek(buffer->pool, LK_POOL);
    if (source)
        source->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT] -= buffer->region.size;
}

void lk_pool_trim(lk_pool *pool, uint64_t kept)
{
    raise_to(&kept, pool->attributes[CU_MEMPOOL_ATTR_USED_MEM_CURRENT]);
    if (kept < pool->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT])
        pool->attributes[CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT] = reserve_for(kept);
}

void lk_pools_release(void)
{
    for (lk_pool *each = lk_object_first(LK_POOL); each; each = lk_object_next(each)) {
        const uint64_t threshold = each->attributes[CU_MEMPOOL_ATTR_RELEASE_THRESHOLD];
        lk_pool_trim(each, threshold - threshold % RESERVED_AT_ONCE);
    }
}

bool lk_pool_is_closed_to(CUmemoryPool handle, CUdevice device)
{
    const lk_pool *found = lk_object_peek(handle, LK_POOL);
    return found && !(found->users & 1U << device);
}
