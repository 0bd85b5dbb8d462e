#include "driver/work/host_foresight.h"

#include "driver/state/guard.h"

enum { MOST_BUFFERS = 256, FIRST_BYTES = 512 };

typedef struct {
    lk_buffer *items[MOST_BUFFERS];
    size_t count;
} buffers;

static void add(buffers *all, lk_buffer *buffer)
{
    for (size_t i = 0; buffer && i < all->count; i++)
        if (all->items[i] == buffer)
            return;
    if (buffer && all->count < MOST_BUFFERS)
        all->items[all->count++] = buffer;
}

static void add_pointed_to(buffers *all, const unsigned char *bytes, uint64_t size)
{
    for (uint64_t at = 0, address; at + sizeof address <= size; at += sizeof address) {
        memcpy(&address, bytes + at, sizeof address);
        add(all, lk_buffer_live_at(address));
    }
}

void lk_foresee_buffers(const lk_work *launch, lk_foreseen *found, void *context)
{
    buffers all = {.count = 0};
    add_pointed_to(&all, launch->payload, launch->payload_bytes);
    lk_buffer *each = lk_object_first(LK_BUFFER);
    for (size_t seen = 0; each && seen < MOST_BUFFERS; seen++, each = lk_object_next(each))
        add(&all, each->symbol && !each->region.freed ? each : NULL);
    for (size_t i = 0; i < all.count; i++) {
        const lk_region *region = &all.items[i]->region;
        found(context, all.items[i]);
        if (all.items[i]->kind == LK_BUFFER_REGISTERED) /* the program may have unmapped it */
            continue;
        lk_guard_lift(all.items[i]);
        add_pointed_to(&all, region->data, region->size < FIRST_BYTES ? region->size : FIRST_BYTES);
    }
}
