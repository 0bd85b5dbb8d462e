#include "driver/state/edges.h"

#include "driver/state/report.h"

struct lk_edges {
    uint64_t begin, end;
    unsigned char bytes[];
};

void lk_edges_keep(lk_buffer *buffer, uint64_t begin, uint64_t end)
{
    const lk_region *region = &buffer->region;
    if (buffer->guard.edges)
        return;
    struct lk_edges *kept = lk_zeroed(sizeof *kept + begin + region->size - end);
    *kept = (struct lk_edges){begin, end};
    memcpy(kept->bytes, region->data, begin);
    memcpy(kept->bytes + begin, region->data + end, region->size - end);
    buffer->guard.edges = kept;
}

static void add_changes(lk_byte_set *changed, const lk_region *region, uint64_t offset,
                        const unsigned char *before, uint64_t size)
{
    if (memcmp(before, region->data + offset, size) == 0)
        return;
    for (uint64_t i = 0; i < size; i++)
        if (before[i] != region->data[offset + i])
            lk_must(lk_byte_set_add(changed, offset + i, 1));
}

void lk_edges_check(lk_buffer *buffer, lk_search obstacles)
{
    const lk_region *region = &buffer->region;
    const struct lk_edges *kept = buffer->guard.edges;
    lk_byte_set changed = {0};
    lk_conflict conflict;
    add_changes(&changed, region, 0, kept->bytes, kept->begin);
    add_changes(&changed, region, kept->end, kept->bytes + kept->begin, region->size - kept->end);
    /* How the host changed a flag or a counter is not known, so that may have been right. */
    if (!lk_byte_set_is_empty(&changed) &&
        lk_accesses_find(&buffer->history, obstacles, &changed, &conflict) &&
        conflict.mode != LK_UPDATES_ATOMICALLY && !conflict.actor.is_flag)
        lk_finding(LK_FINDING_HOST_RACE, conflict.actor.name,
                   "host code has written %s at offset %" PRIu64 ", which %s (operation %" PRIu64
                   ") %s, before it has waited for that",
                   region->name, conflict.offset, conflict.actor.name, conflict.actor.operation,
                   conflict.mode == LK_READS ? "reads" : "writes");
    lk_byte_set_clear(&changed);
    lk_edges_forget(buffer);
}

void lk_edges_forget(lk_buffer *buffer)
{
    free(buffer->guard.edges);
    buffer->guard.edges = NULL;
}
