#include "ptx/shadow/memory.h"

#include "ptx/shadow/vectors.h"

#include <internal/list.h>
#include <stdlib.h>
#include <string.h>

/* How many regions start at or below `address`. */
static size_t count_up_to(const lk_memory *memory, uint64_t address)
{
    size_t low = 0, high = memory->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (memory->regions[middle]->address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool lk_memory_insert(lk_memory *memory, lk_region *region)
{
    if (!LK_RESERVE(memory->regions, memory->capacity, memory->count + 1))
        return false;
    const size_t at = count_up_to(memory, region->address);
    memmove(memory->regions + at + 1, memory->regions + at,
            (memory->count++ - at) * sizeof(lk_region *));
    memory->regions[at] = region;
    return true;
}

void lk_memory_remove(lk_memory *memory, const lk_region *region)
{
    const size_t after = count_up_to(memory, region->address);
    if (after > 0 && memory->regions[after - 1] == region)
        memmove(memory->regions + after - 1, memory->regions + after,
                (memory->count-- - after) * sizeof(lk_region *));
}

lk_region *lk_memory_find(const lk_memory *memory, uint64_t address)
{
    const size_t after = count_up_to(memory, address);
    lk_region *below = after > 0 ? memory->regions[after - 1] : NULL;
    return below && address - below->address < below->size ? below : NULL;
}

lk_region *lk_memory_nearest(const lk_memory *memory, uint64_t address)
{
    const size_t after = count_up_to(memory, address);
    lk_region *below = after > 0 ? memory->regions[after - 1] : NULL;
    lk_region *above = after < memory->count ? memory->regions[after] : NULL;
    if (!below || !above)
        return below ? below : above;
    const uint64_t end = below->address + below->size;
    return address < end || address - end < above->address - address ? below : above;
}

void lk_region_use_clear(lk_region_use *use)
{
    lk_byte_set_clear(&use->read);
    lk_byte_set_clear(&use->written);
    lk_byte_set_clear(&use->atomic);
    lk_byte_set_clear(&use->signalled);
    lk_byte_set_clear(&use->polled);
    lk_byte_set_clear(&use->unwritten);
}

void lk_footprint_clear(lk_footprint *footprint)
{
    for (size_t i = 0; i < footprint->count; i++)
        lk_region_use_clear(&footprint->uses[i]);
    free(footprint->uses);
    *footprint = (lk_footprint){0};
}

static bool add_use(lk_footprint *footprint)
{
    enum { FIRST_CAPACITY = 4 };
    if (footprint->count >= FIRST_CAPACITY)
        return LK_APPEND(footprint->uses, footprint->count);
    if (!footprint->uses)
        footprint->uses = malloc(FIRST_CAPACITY * sizeof *footprint->uses);
    footprint->count += footprint->uses != NULL;
    return footprint->uses;
}

lk_region_use *lk_footprint_use(lk_footprint *footprint, lk_region *region)
{
    size_t low = 0, high = footprint->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (footprint->uses[middle].region == region)
            return &footprint->uses[middle];
        if (footprint->uses[middle].region->address < region->address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!add_use(footprint))
        return NULL;
    lk_region_use *uses = footprint->uses;
    memmove(uses + low + 1, uses + low, (footprint->count - 1 - low) * sizeof *uses);
    lk_clear_bytes(&uses[low], sizeof *uses);
    uses[low].region = region;
    uses[low].atomic_scope = LK_SCOPE_SYSTEM;
    return &uses[low];
}
