#include "driver/work/access.h"

#include "driver/state/guard.h"
#include "driver/state/mutant.h"
#include "driver/work/host_flags.h"
#include "driver/work/shared_access.h"
#include "driver/work/values.h"

#include <sys/mman.h>

enum { MIRROR_GRANULE = 512 };

static void update_mirror(const lk_job *job, lk_buffer *buffer)
{
    const lk_region *region = &buffer->region;
    lk_conflict conflict;
    if (buffer->kind == LK_BUFFER_PAGEABLE ||
        (!lk_accesses_are_many(&buffer->history) &&
         !lk_accesses_find(&buffer->history, (lk_search){.clock = job->clock, .modes = LK_WRITES},
                           NULL, &conflict)))
        return;
    if (!buffer->mirror) {
        buffer->mirror = mmap(NULL, region->size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        lk_must(buffer->mirror != MAP_FAILED);
        lk_accesses_collect(&buffer->history, (lk_search){.modes = LK_WRITES}, &buffer->unmirrored);
    }
    for (uint64_t at = lk_byte_set_next(&buffer->unmirrored, 0, true); at < region->size;) {
        uint64_t end = lk_byte_set_next(&buffer->unmirrored, at, false);
        end += -end % MIRROR_GRANULE;
        end = end < region->size ? end : region->size;
        memcpy(buffer->mirror + at, region->data + at, end - at);
        at = lk_byte_set_next(&buffer->unmirrored, end, true);
    }
    lk_byte_set_clear(&buffer->unmirrored);
}

void lk_access_prepare(const lk_job *job, lk_buffer *buffer, bool writes)
{
    lk_guard_lift(buffer);
    if (!writes || buffer->region.freed)
        return;
    if (buffer->region.host_visible && job->work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        lk_flags_prepare(buffer, job->work->launch.title);
    if ((lk_driver.settings.values || lk_mutant()) && job->work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        lk_values_prepare(buffer);
    if (!lk_vclock_covers_all(job->clock))
        update_mirror(job, buffer);
}

bool lk_accesses_can_race(const lk_actor *past, lk_access_mode mode, const void *context)
{
    const lk_job_access *now = context;
    const lk_scope needed = past->device == now->actor.device ? LK_SCOPE_DEVICE : LK_SCOPE_SYSTEM;
    return !(past->is_flag || mode == LK_UPDATES_ATOMICALLY) ||
           !(now->actor.is_flag || now->mode == LK_UPDATES_ATOMICALLY) || past->scope < needed ||
           now->actor.scope < needed;
}

static bool changes_unordered_write(const lk_job_access *now, const lk_byte_set *bytes,
                                    lk_conflict *conflict)
{
    const lk_buffer *buffer = now->buffer;
    const lk_search writes = {now->job->clock, LK_WRITES, lk_accesses_can_race, now};
    if (!lk_accesses_find(&buffer->history, writes, bytes, conflict))
        return false;
    if (!buffer->mirror || now->actor.verb || conflict->actor.verb)
        return true;
    lk_byte_set changed = {0};
    for (uint64_t at = lk_byte_set_next(bytes, 0, true); at < buffer->region.size;) {
        const uint64_t end = lk_byte_set_next(bytes, at, false);
        for (uint64_t same = at; at < end; at++) {
            if (buffer->mirror[at] == buffer->region.data[at])
                same = at + 1;
            else if (at + 1 == end || buffer->mirror[at + 1] == buffer->region.data[at + 1])
                lk_must(lk_byte_set_add(&changed, same, at + 1 - same));
        }
        at = lk_byte_set_next(bytes, end, true);
    }
    const bool found = !lk_byte_set_is_empty(&changed) &&
                       lk_accesses_find(&buffer->history, writes, &changed, conflict);
    lk_byte_set_clear(&changed);
    return found;
}

bool lk_access_find_race(const lk_job_access *now, const lk_byte_set *bytes, lk_conflict *conflict)
{
    const unsigned others =
        now->mode == LK_UPDATES_ATOMICALLY ? LK_ANY_ACCESS : LK_ANY_ACCESS & ~(unsigned)now->mode;
    return !lk_byte_set_is_empty(bytes) &&
           (lk_accesses_find(&now->buffer->history,
                             (lk_search){now->job->clock, others, lk_accesses_can_race, now}, bytes,
                             conflict) ||
            (now->mode == LK_WRITES && changes_unordered_write(now, bytes, conflict)));
}

bool lk_access_find_miss(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                         const lk_byte_set *bytes, uint64_t *offset, bool *denied)
{
    const bool is_kernel = job->work->type == CU_GRAPH_NODE_TYPE_KERNEL;
    const int needs = mode == LK_READS    ? LK_MAY_READ
                      : mode == LK_WRITES ? LK_MAY_WRITE
                                          : LK_MAY_USE_ATOMICS;
    *denied = is_kernel && lk_byte_set_first_common(&buffer->blocks.denied[needs], bytes, offset);
    return *denied ||
           lk_byte_set_first_common(
               is_kernel ? &buffer->blocks.closed : &buffer->blocks.closed_to_all, bytes, offset);
}

/* Allocation and release take the whole buffer, whatever is cut from it. */
static void check_blocks(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                         const lk_byte_set *bytes)
{
    const lk_actor actor = lk_actor_of(job);
    uint64_t offset = 0;
    bool denied = false;
    if (actor.verb || !lk_access_find_miss(job, buffer, mode, bytes, &offset, &denied))
        return;
    lk_text message = {0};
    lk_actor_describe(&actor, &message);
    lk_text_printf(&message, " %s %s at offset %" PRIu64 ", which is ",
                   lk_access_verb(&actor, mode), buffer->region.name, offset);
    if (denied)
        lk_text_printf(&message, "more than nvtxMemPermissionsAssign has allowed there");
    else if (buffer->kind == LK_BUFFER_RESERVED)
        lk_text_printf(&message, "not mapped, or lacks cuMemSetAccess");
    else
        lk_blocks_describe_miss(&buffer->blocks, offset, &message);
    lk_watchpoint_describe(
        lk_race_watchpoint(buffer, mode, &(lk_conflict){.mode = mode, .offset = offset}), &message);
    lk_finding(LK_FINDING_OUT_OF_BOUNDS, lk_race_key_of(&actor, buffer, NULL).text, "%s",
               lk_text_string(&message));
    lk_text_free(&message);
}

void lk_access_judge(const lk_job_access *now, lk_byte_set *bytes)
{
    const lk_job *job = now->job;
    lk_buffer *buffer = now->buffer;
    if (lk_byte_set_is_empty(bytes))
        return;
    if (lk_driver.settings.values || lk_mutant())
        lk_values_note_access(job, buffer, now->mode, bytes);
    if (buffer->blocks.pools || buffer->blocks.has_permissions)
        check_blocks(job, buffer, now->mode, bytes);
    const bool only_closes = buffer->kind == LK_BUFFER_IMPORTED && now->actor.verb;
    if ((buffer->share.header || buffer->mappings.count) && !now->actor.is_flag && !only_closes)
        lk_access_check_other_processes(now, bytes);
    /* Queued work took its clock before the host's latest waits, and may still race with this. */
    if (lk_driver.queue.length == 0)
        lk_accesses_retire(&buffer->history);
    lk_conflict conflict;
    if (!lk_vclock_covers_all(job->clock) && lk_access_find_race(now, bytes, &conflict))
        lk_race_report(job, buffer, now->mode, &conflict);
    if (job->work->type == CU_GRAPH_NODE_TYPE_MEM_FREE) { /* it ends the history */
        lk_byte_set_clear(bytes);
        return;
    }
    if (buffer->mirror && now->mode != LK_READS)
        lk_must(lk_byte_set_unite(&buffer->unmirrored, bytes));
    if (buffer->region.host_visible)
        lk_guard_watch(buffer, job->moment, now->mode, bytes);
    lk_accesses_add(&buffer->history, now->actor, job->moment, now->mode, bytes);
}

void lk_access_note(const lk_job *job, lk_buffer *buffer, lk_access_mode mode, lk_byte_set *bytes)
{
    lk_access_judge(&(lk_job_access){job, buffer, lk_actor_of(job), mode}, bytes);
}
