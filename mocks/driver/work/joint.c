#include "driver/work/joint.h"

#include "driver/work/values.h"

typedef struct {
    lk_buffer *buffer; /* nothing is freed while launches are held back */
    lk_byte_set bytes;
    uint64_t first_operation;
    size_t lane; /* of an atomic update, plus 1 */
    bool is_joint;
} changed_buffer;

static LK_LIST(changed_buffer) changed;

static changed_buffer *entry_of(lk_buffer *buffer)
{
    for (size_t i = 0; i < changed.count; i++)
        if (changed.items[i].buffer == buffer)
            return &changed.items[i];
    LK_PUSH(changed, (changed_buffer){buffer, .first_operation = UINT64_MAX});
    return &changed.items[changed.count - 1];
}

void lk_joint_updates_note(const lk_job *job, const lk_footprint *footprint)
{
    for (const lk_region_use *use = footprint->uses; use < footprint->uses + footprint->count;
         use++) {
        const bool updates = !lk_byte_set_is_empty(&use->atomic);
        if (use->region->freed || (!updates && lk_byte_set_is_empty(&use->written)))
            continue;
        changed_buffer *entry = entry_of(lk_buffer_of(use->region));
        lk_must(lk_byte_set_unite(&entry->bytes, &use->atomic) &&
                lk_byte_set_unite(&entry->bytes, &use->written));
        if (job->operation < entry->first_operation)
            entry->first_operation = job->operation;
        if (!updates)
            continue;
        entry->is_joint |= entry->lane && entry->lane != job->moment.lane + 1;
        entry->lane = job->moment.lane + 1;
    }
}

void lk_joint_updates_end(void)
{
    for (size_t i = 0; i < changed.count; i++) {
        changed_buffer *entry = &changed.items[i];
        if (entry->is_joint && lk_driver.settings.values)
            lk_values_note_joint(entry->first_operation, entry->buffer, &entry->bytes);
        lk_byte_set_clear(&entry->bytes);
    }
    LK_LIST_FREE(changed);
}
