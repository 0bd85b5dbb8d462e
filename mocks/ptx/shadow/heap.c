#include "ptx/shadow/heap.h"

#include <stdlib.h>

enum { GAP_BYTES = 4096, FREED_KEPT = 1 << 16 };

static void destroy_allocation(lk_region *allocation)
{
    lk_byte_set_clear(&allocation->written);
    lk_byte_set_clear(&allocation->written_bits);
    free(allocation->data);
    free(allocation);
}

uint64_t lk_heap_allocate(lk_heap **heap, uint64_t base, uint64_t size, uint64_t limit)
{
    if (!*heap)
        *heap = calloc(1, sizeof **heap);
    if (!*heap || size == 0 || size > limit || (*heap)->bytes_in_use > limit - size)
        return 0;
    lk_region *allocation = malloc(sizeof *allocation);
    if (!allocation)
        return 0;
    *allocation = (lk_region){.address = base + (*heap)->next_offset,
                              .size = size,
                              .data = calloc(size, 1),
                              .name = "a block from malloc",
                              .internal = true};
    if (!allocation->data || !lk_memory_insert(&(*heap)->allocations, allocation)) {
        destroy_allocation(allocation);
        return 0;
    }
    (*heap)->next_offset += (size / GAP_BYTES + 2) * GAP_BYTES;
    (*heap)->bytes_in_use += size;
    return allocation->address;
}

void lk_heap_release(lk_heap *heap, lk_region *allocation)
{
    free(allocation->data);
    allocation->data = NULL;
    allocation->freed = true;
    heap->bytes_in_use -= allocation->size;
    heap->freed_count++;
}

void lk_heap_prune(lk_heap *heap)
{
    if (!heap || heap->freed_count < FREED_KEPT)
        return;
    lk_memory *all = &heap->allocations;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (all->regions[i]->freed)
            destroy_allocation(all->regions[i]);
        else
            all->regions[kept++] = all->regions[i];
    }
    all->count = kept;
    heap->freed_count = 0;
}

void lk_heap_destroy(lk_heap *heap)
{
    if (!heap)
        return;
    for (size_t i = 0; i < heap->allocations.count; i++)
        destroy_allocation(heap->allocations.regions[i]);
    free(heap->allocations.regions);
    free(heap);
}

void lk_memory_clear(lk_memory *memory)
{
    for (size_t i = 0; i < LK_MAX_HOST_THREADS; i++)
        lk_arena_clear(&memory->scratch[i]);
    lk_heap_destroy(memory->heap);
    free(memory->resting_worker);
    free(memory->regions);
    *memory = (lk_memory){0};
}
