#include "driver/work/device_access.h"

#include "driver/state/pool.h"
#include "driver/work/race_report.h"

#include <stdio.h>

static bool meets(const lk_byte_set *bytes, uint64_t offset, uint64_t size)
{
    return lk_byte_set_find(bytes, offset, offset + size, true) < offset + size;
}

/* A mapping that no device may use is in no block, which the executor has reported. */
static bool exceeds_mappings(const lk_buffer *buffer, const lk_region_use *use, CUdevice device)
{
    for (size_t i = 0; i < buffer->mappings.count; i++) {
        const lk_mapping *each = &buffer->mappings.items[i];
        const uint64_t offset = each->address - buffer->region.address;
        if (each->access[device] != CU_MEM_ACCESS_FLAGS_PROT_READWRITE &&
            (meets(&use->written, offset, each->size) || meets(&use->atomic, offset, each->size) ||
             (!each->access[device] && meets(&use->read, offset, each->size))))
            return true;
    }
    return false;
}

void lk_check_device_access(const lk_job *job, const lk_footprint *footprint)
{
    const lk_context *context = job->context;
    for (size_t i = 0; i < footprint->count; i++) {
        const lk_region_use *use = &footprint->uses[i];
        const lk_buffer *buffer = lk_buffer_of(use->region);
        char elsewhere[64];
        const char *why = elsewhere;
        if (buffer->kind == LK_BUFFER_DEVICE && buffer->device != context->device &&
            !(context->peers & 1U << buffer->device))
            (void)snprintf(elsewhere, sizeof elsewhere,
                           "which is on device %d, without peer access", buffer->device);
        else if (lk_pool_is_closed_to(buffer->pool, context->device))
            why = "whose pool gives that device no access; peer access does not cover pools";
        else if (exceeds_mappings(buffer, use, context->device))
            why = "beyond what cuMemSetAccess has allowed that device";
        else
            continue;
        lk_finding(LK_FINDING_OUT_OF_BOUNDS, job->work->launch.title,
                   "%s (operation %" PRIu64 ") runs on device %d and touches %s, %s",
                   job->work->launch.title, job->operation, context->device, buffer->region.name,
                   why);
    }
}
