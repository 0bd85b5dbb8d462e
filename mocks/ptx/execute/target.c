#include "ptx/execute/target.h"

#include "ptx/shadow/heap.h"

#include <inttypes.h>
#include <stdio.h>

lk_region *lk_nearest_region(lk_attempt *attempt, uint64_t address)
{
    if (address >> 32 == GRID_WORKSPACE >> 32)
        return &attempt->workspace;
    if (address >= HEAP_WINDOW && attempt->memory->heap)
        return lk_memory_nearest(&attempt->memory->heap->allocations, address);
    return lk_memory_nearest(attempt->memory, address);
}

static lk_target global_target(lk_attempt *attempt, uint64_t address)
{
    const uint64_t plausible = UINT64_C(1) << 32; /* the farthest that a bad index may lead */
    lk_region *region = lk_nearest_region(attempt, address);
    if (!region || address < LK_PAGE_BYTES ||
        address - region->address + plausible > region->size + 2 * plausible)
        return (lk_target){0};
    return (lk_target){SPACE_GLOBAL, region,       0,   (int64_t)(address - region->address),
                       region->size, region->data, NULL};
}

static lk_target shared_target(const lk_step *step, uint32_t address)
{
    /* The top of a slot, which no variable reaches, counts as lying before the next. */
    const lk_attempt *attempt = step->worker->attempt;
    const uint32_t slot = (address + 16384) >> SHARED_SLOT_SHIFT;
    const lk_shared_place place = shared_place(attempt, slot);
    unsigned char *data = step->warp->block->shared + place.offset;
    if (place.size == 0 && slot != SHARED_SLOT_DYNAMIC)
        return (lk_target){0};
    return (lk_target){SPACE_SHARED,
                       NULL,
                       slot,
                       (int32_t)(address - (slot << SHARED_SLOT_SHIFT)),
                       place.size,
                       data,
                       data + attempt->shared_bytes};
}

/* A lane may use the variables of its own frame and, through pointers, those of its callers. */
static lk_target local_target(const lk_step *step, unsigned lane, uint32_t address)
{
    const lk_frame *frame = step->frame;
    const int64_t offset = (int64_t)(address % (1 << LOCAL_SLOT_SHIFT)) - LOCAL_START;
    while (frame->parent && offset < frame->local_base)
        frame = frame->parent;
    return (lk_target){SPACE_LOCAL,
                       NULL,
                       address >> LOCAL_SLOT_SHIFT,
                       offset - frame->local_base,
                       frame->function->code.addressable_bytes,
                       frame_memory(step->warp, frame, lane),
                       frame_marks(step->warp, frame, lane)};
}

static lk_target param_target(const lk_attempt *attempt, uint32_t address)
{
    const uint32_t index = address >> PARAM_SLOT_SHIFT;
    if (index >= attempt->kernel->signature.param_count)
        return (lk_target){0};
    const lk_ptx_param *param = &attempt->kernel->signature.params[index];
    return (lk_target){
        SPACE_PARAM, NULL,
        index,       (int64_t)(address % (1 << PARAM_SLOT_SHIFT)) - PARAM_START - param->offset,
        param->size, (unsigned char *)attempt->launch->params + param->offset,
        NULL};
}

lk_target lk_locate(const lk_step *step, unsigned lane, uint64_t address)
{
    switch (is_global_address(address) ? SPACE_GLOBAL : (address - WINDOW_BASE) >> 32) {
    case SPACE_GLOBAL:
        return global_target(step->worker->attempt, address);
    case SPACE_SHARED:
        return shared_target(step, (uint32_t)address);
    case SPACE_LOCAL:
        return local_target(step, lane, (uint32_t)address);
    case SPACE_PARAM:
        return param_target(step->worker->attempt, (uint32_t)address);
    default:
        return (lk_target){0};
    }
}

lk_target_name lk_describe_target(const lk_step *step, const lk_target *at)
{
    char name[120] = "its function's local variables";
    if (at->space == SPACE_SHARED)
        lk_module_shared_name(step->worker->attempt->kernel->module, at->slot, name, sizeof name);
    else if (at->space == SPACE_PARAM)
        (void)snprintf(name, sizeof name, "the kernel's parameter %u", at->slot + 1);
    else if (at->space != SPACE_LOCAL)
        (void)snprintf(name, sizeof name, "%s",
                       at->region && at->region->name ? at->region->name : "a buffer");
    lk_target_name described;
    (void)snprintf(described.text, sizeof described.text,
                   "offset %" PRId64 " of %s (%" PRIu64 " bytes)", at->offset, name, at->size);
    return described;
}

void lk_point_at(lk_ptx_finding *finding, const lk_target *at)
{
    if (finding) {
        finding->region = at->region && !at->region->internal ? at->region : NULL;
        finding->offset = at->offset;
    }
}
