#include "driver/work/host_results.h"

#include "driver/host/interposer.h"
#include "driver/state/guard.h"
#include "driver/state/instruction.h"
#include "driver/work/unwritten.h"

#include <dlfcn.h>

/* Harmless touches that are let through one by one: of a buffer after a wait, and in all. Filling
 * a hole counts for many, since the host will then fill the rest. */
enum { TOUCHES = 2048, TOUCHES_IN_ALL = 50000, FILLING = 64 };

static LK_LIST(void *) expected; /* handles */
static unsigned touches;

void lk_results_expect(lk_buffer *buffer)
{
    const uint64_t deliveries = buffer->guard.deliveries;
    if (buffer->guard.expects_results || buffer->kind > LK_BUFFER_PINNED ||
        touches > TOUCHES_IN_ALL || lk_driver.settings.no_exec)
        return;
    buffer->guard.deliveries++;
    if (deliveries > 4 && deliveries & (deliveries - 1))
        return;
    buffer->guard.expects_results = true;
    LK_PUSH(expected, buffer->object.handle);
}

/* Only the interposer keeps system calls working on a closed page, and only this process's: MPI
 * lets one rank read another's memory. */
static bool may_keep_pages_closed(void)
{
    return LK_FAULTS_CAN_STEP && lk_driver.guard.interposer && !dlsym(RTLD_DEFAULT, "PMPI_Init");
}

void lk_results_arrive(void)
{
    const bool watches = expected.count > 0 && may_keep_pages_closed();
    while (expected.count > 0) {
        lk_buffer *buffer = lk_object_peek(expected.items[--expected.count], LK_BUFFER);
        if (!watches || !buffer || buffer->region.freed)
            continue;
        const uint64_t size = buffer->region.size;
        lk_guard_lift(buffer);
        lk_byte_set_clear(&buffer->guard.holes);
        lk_find_missing_results(&buffer->region,
                                size > LK_POISONED_HEAD + LK_POISONED_TAIL ? size - LK_POISONED_TAIL
                                                                           : 0,
                                &buffer->guard.holes);
        lk_guard_watch_holes(buffer);
        buffer->guard.expects_results = false;
        buffer->guard.patience = TOUCHES;
    }
}

bool lk_results_lack(lk_buffer *buffer, const lk_fault *fault)
{
    lk_guard_state *guard = &buffer->guard;
    const uint64_t offset = (fault->address - buffer->region.address) & ~UINT64_C(3);
    if (lk_byte_set_is_empty(&guard->holes))
        return false;
    lk_guard_open_page(buffer, fault->address, true);
    const bool in_hole = lk_byte_set_find(&guard->holes, offset, offset + 1, true) == offset &&
                         *(const uint32_t *)(buffer->region.data + offset) == LK_POISON_WORD;
    const bool lacks = in_hole && !fault->writes && lk_call.depth == 1 && !guard->reservations &&
                       !lk_instruction_may_copy(fault->code) &&
                       !lk_instruction_is_in_libc(fault->code);
    const unsigned cost = in_hole && fault->writes ? FILLING : 1;
    guard->patience -= cost < guard->patience ? cost : guard->patience;
    if (lacks || guard->patience == 0 || ++touches > TOUCHES_IN_ALL) {
        lk_byte_set_clear(&guard->holes);
        lk_guard_watch_holes(buffer);
    }
    return lacks;
}
