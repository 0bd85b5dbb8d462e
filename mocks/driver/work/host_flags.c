#include "driver/work/host_flags.h"

#include "driver/state/guard.h"
#include "driver/state/report.h"
#include "driver/work/host_results.h"
#include "driver/work/shared_access.h"

/* Old values are kept of a small buffer, and of a larger one at a kernel's first launch and if that
 * has set flags. Without them, a flag is taken to be polled. */
enum { SMALL_BYTES = 4096, MOST_BYTES = 64 << 20 };
enum { UNKNOWN_KERNEL, SILENT_KERNEL, SIGNALLING_KERNEL };

/* The new value of a flag, while this thread is shown the old. */
static _Thread_local struct {
    void *buffer;
    uint64_t offset, size, bytes;
} hidden;

void lk_host_learns(const lk_vclock *clock)
{
    lk_guard_check_edges();
    lk_host_clock_join(clock, lk_guard_review_lane);
    lk_results_arrive();
    if (lk_driver.races.published.count > 0)
        lk_access_withdraw_finished();
}

static void forget_old_values(lk_flags *flags)
{
    free(flags->before);
    flags->before = NULL;
}

void lk_flags_note(lk_buffer *buffer, const char *kernel, bool signalled)
{
    if (buffer->region.size <= SMALL_BYTES)
        return;
    lk_table_entry *habit = lk_table_at(&lk_driver.guard.signallers, kernel);
    if (habit->value != SIGNALLING_KERNEL)
        habit->value = signalled ? SIGNALLING_KERNEL : SILENT_KERNEL;
    if (!signalled)
        forget_old_values(&buffer->flags_for_host);
}

void lk_flags_prepare(lk_buffer *buffer, const char *kernel)
{
    lk_flags *flags = &buffer->flags_for_host;
    lk_byte_set_clear(&flags->peeked);
    lk_byte_set_clear(&flags->polled);
    flags->poller = NULL;
    lk_results_expect(buffer);
    if (buffer->region.size > MOST_BYTES ||
        (buffer->region.size > SMALL_BYTES &&
         lk_table_at(&lk_driver.guard.signallers, kernel)->value == SILENT_KERNEL)) {
        forget_old_values(flags);
        return;
    }
    if (!flags->before)
        flags->before = lk_zeroed(buffer->region.size);
    memcpy(flags->before, buffer->region.data, buffer->region.size);
}

static bool holds(const lk_byte_set *set, uint64_t offset)
{
    return lk_byte_set_find(set, offset, offset + 1, true) == offset;
}

static void forget_peek(lk_flags *flags)
{
    free(flags->peek);
    flags->peek = NULL;
}

static void show_old_value(lk_buffer *buffer, uint64_t offset, const char *race)
{
    lk_flags *flags = &buffer->flags_for_host;
    const uint64_t rest = buffer->region.size - offset;
    hidden.buffer = buffer->object.handle;
    hidden.offset = offset;
    hidden.size = rest < sizeof hidden.bytes ? rest : sizeof hidden.bytes;
    memcpy(&hidden.bytes, buffer->region.data + offset, hidden.size);
    memcpy(buffer->region.data + offset, flags->before + offset, hidden.size);
    lk_must(lk_byte_set_add(&flags->peeked, offset, 1));
    if (flags->peek)
        return;
    flags->peek = lk_duplicate(race, strlen(race) + 1);
    flags->peek_stack = lk_call_stack_here();
    LK_PUSH(lk_driver.guard.peeked, buffer->object.handle);
}

bool lk_flags_read(lk_buffer *buffer, const lk_conflict *conflict, const lk_fault *fault,
                   const char *race)
{
    lk_flags *flags = &buffer->flags_for_host;
    const uint64_t offset = conflict->offset;
    if (flags->poller && flags->poller != fault->code && !holds(&flags->polled, offset) &&
        !holds(&flags->peeked, offset))
        return false; /* data, after a flag that released nothing */
    if (!flags->poller && flags->before && fault->can_step && !fault->writes &&
        !holds(&flags->peeked, offset)) {
        show_old_value(buffer, offset, race);
        return true;
    }
    forget_peek(flags);
    flags->poller = flags->poller ? flags->poller : fault->code;
    lk_must(lk_byte_set_add(&flags->polled, offset, 1));
    if (conflict->actor.releases)
        lk_host_learns(&flags->released);
    return true;
}

void lk_flags_stepped(void)
{
    lk_buffer *buffer = lk_object_peek(hidden.buffer, LK_BUFFER);
    hidden.buffer = NULL;
    if (!buffer || buffer->region.freed)
        return;
    lk_guard_lift(buffer);
    memcpy(buffer->region.data + hidden.offset, &hidden.bytes, hidden.size);
}

static void end_peeks(bool report)
{
    while (lk_driver.guard.peeked.count > 0) {
        lk_buffer *buffer =
            lk_object_peek(lk_driver.guard.peeked.items[--lk_driver.guard.peeked.count], LK_BUFFER);
        if (!buffer)
            continue;
        lk_flags *flags = &buffer->flags_for_host;
        if (report && flags->peek)
            lk_finding_at(&flags->peek_stack, LK_FINDING_HOST_RACE, buffer->region.name, "%s",
                          flags->peek);
        forget_peek(flags);
    }
}

void lk_flags_check_peeks(void)
{
    end_peeks(true);
}

void lk_flags_forget_peeks(void)
{
    end_peeks(false);
}
