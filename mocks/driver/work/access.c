#include "driver/work/access.h"

#include "driver/state/guard.h"
#include "driver/work/queue.h"

#include <stdio.h>

/* Every launch beside unfinished work copies each such buffer, so this bounds its cost. */
enum { KEPT_BYTES = 256 << 10 };

typedef struct {
    char text[96];
} race_key;

lk_actor lk_actor_of(const lk_job *job)
{
    const lk_work *work = job->work;
    lk_actor actor = {.name = work->call, .stream = job->stream, .operation = job->operation};
    actor.labels = lk_call.labels;
    actor.outlasts_call = work->outlasts_call;
    if (work->type == CU_GRAPH_NODE_TYPE_KERNEL)
        actor.name = work->launch.title;
    else if (work->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        actor.verb = "allocates";
    else if (work->type == CU_GRAPH_NODE_TYPE_MEM_FREE)
        actor.verb = "frees";
    return actor;
}

const char *lk_access_verb(const lk_actor *actor, lk_access_mode mode)
{
    if (actor->verb)
        return actor->verb;
    return mode == LK_READS ? "reads" : mode == LK_WRITES ? "writes" : "atomically updates";
}

void lk_actor_describe(const lk_actor *actor, lk_text *text)
{
    if (actor->stream == LK_MOCK_NO_STREAM)
        lk_text_printf(text, "%s", actor->name);
    else if (actor->stream == LK_MOCK_LEGACY_STREAM)
        lk_text_printf(text, "%s on the default stream", actor->name);
    else
        lk_text_printf(text, "%s on stream %d", actor->name, actor->stream);
    lk_text_printf(text, " (operation %" PRIu64 "%s)", actor->operation,
                   actor->merged ? " or an earlier one like it" : "");
}

static void keep(const lk_job *job, const lk_buffer *buffer)
{
    if (buffer->region.freed || buffer->region.size > KEPT_BYTES ||
        !lk_accesses_has_unordered(&buffer->history, job->clock, LK_WRITES))
        return;
    LK_PUSH(lk_driver.races.kept,
            (lk_kept_bytes){buffer, lk_duplicate(buffer->region.data, buffer->region.size)});
}

void lk_access_prepare(const lk_job *job, lk_buffer *buffer)
{
    if (buffer) {
        lk_guard_lift(buffer);
        keep(job, buffer);
        return;
    }
    lk_guard_lift_all();
    if (!lk_vclock_covers_all(job->clock))
        for (buffer = lk_object_first(LK_BUFFER); buffer; buffer = lk_object_next(buffer))
            keep(job, buffer);
}

void lk_access_finish(void)
{
    for (size_t i = 0; i < lk_driver.races.kept.count; i++)
        free(lk_driver.races.kept.items[i].bytes);
    lk_driver.races.kept.count = lk_driver.races.watchpoint_count = 0;
}

static bool changes_unordered_write(const lk_job *job, const lk_buffer *buffer,
                                    const lk_byte_set *bytes, lk_conflict *conflict)
{
    if (!lk_accesses_find(&buffer->history, job->clock, LK_WRITES, bytes, conflict))
        return false;
    const unsigned char *before = NULL;
    for (size_t i = 0; i < lk_driver.races.kept.count; i++)
        if (lk_driver.races.kept.items[i].buffer == buffer)
            before = lk_driver.races.kept.items[i].bytes;
    if (!before || conflict->actor.verb)
        return true;
    lk_byte_set changed = {0};
    for (uint64_t at = 0; at < buffer->region.size; at++)
        if (before[at] != buffer->region.data[at])
            lk_must(lk_byte_set_add(&changed, at, 1));
    const bool found =
        lk_accesses_find(&buffer->history, job->clock, LK_WRITES, &changed, conflict);
    lk_byte_set_clear(&changed);
    return found;
}

static bool find_race(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                      const lk_byte_set *bytes, lk_conflict *conflict)
{
    const unsigned other_modes = (LK_READS | LK_WRITES | LK_UPDATES_ATOMICALLY) & ~(unsigned)mode;
    return lk_accesses_find(&buffer->history, job->clock, other_modes, bytes, conflict) ||
           (mode == LK_WRITES && changes_unordered_write(job, buffer, bytes, conflict));
}

/* Buffers that one call stack allocated count as one, so that a loop gives one finding. */
static race_key key_of(const lk_actor *actor, const lk_buffer *buffer, const lk_conflict *conflict)
{
    race_key key;
    (void)snprintf(key.text, sizeof key.text, "%p %p %" PRIx64 " %" PRIu64,
                   (const void *)actor->name, (const void *)conflict->actor.name,
                   buffer->object.stack.hash, lk_driver.report.generation);
    return key;
}

static lk_ptx_watchpoint watchpoint_of(const lk_buffer *buffer, lk_access_mode mode,
                                       const lk_conflict *conflict)
{
    return (lk_ptx_watchpoint){buffer->region.address + conflict->offset, mode != LK_WRITES,
                               mode != LK_READS, ""};
}

static void report_race(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                        const lk_conflict *conflict)
{
    const lk_actor actor = lk_actor_of(job);
    const lk_ptx_watchpoint wanted = watchpoint_of(buffer, mode, conflict);
    lk_text message = {0};
    lk_actor_describe(&actor, &message);
    lk_text_printf(&message, " %s %s at offset %" PRIu64 ", which ", lk_access_verb(&actor, mode),
                   buffer->region.name, conflict->offset);
    lk_actor_describe(&conflict->actor, &message);
    lk_text_printf(&message, " %s, with nothing to order them",
                   lk_access_verb(&conflict->actor, conflict->mode));
    /* Each context has a legacy stream, but on any other only a graph's nodes can be unordered. */
    if (actor.stream == conflict->actor.stream && actor.stream != LK_MOCK_LEGACY_STREAM &&
        actor.stream != LK_MOCK_NO_STREAM)
        lk_text_printf(&message, "; they are nodes of a graph, and neither depends on the other");
    if (conflict->actor.labels)
        lk_text_printf(&message, "; the earlier is within \"%s\"", conflict->actor.labels);
    const lk_range *block = lk_block_at(&buffer->blocks, conflict->offset);
    if (block && block->name)
        lk_text_printf(&message, "; that is offset %" PRIu64 " of \"%s\"",
                       conflict->offset - block->offset, block->name);
    if (conflict->actor.outlasts_call)
        lk_text_printf(&message, "; %s may return before it has finished", conflict->actor.name);
    for (const lk_ptx_watchpoint *each = lk_driver.races.watchpoints;
         each < lk_driver.races.watchpoints + lk_driver.races.watchpoint_count; each++)
        if (each->address == wanted.address && each->reads == wanted.reads &&
            each->writes == wanted.writes && each->thread[0])
            lk_text_printf(&message, "; the access is that of %s", each->thread);
    lk_finding(LK_FINDING_STREAM_RACE, key_of(&actor, buffer, conflict).text, "%s",
               lk_text_string(&message));
    lk_text_free(&message);
}

/* Allocation and release take the whole buffer, whatever is cut from it. */
static void check_blocks(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                         const lk_byte_set *bytes)
{
    const lk_actor actor = lk_actor_of(job);
    const bool is_kernel = job->work->type == CU_GRAPH_NODE_TYPE_KERNEL;
    uint64_t offset = 0;
    if (actor.verb ||
        !lk_byte_set_first_common(
            is_kernel ? &buffer->blocks.closed : &buffer->blocks.closed_to_all, bytes, &offset))
        return;
    lk_text message = {0};
    lk_actor_describe(&actor, &message);
    lk_text_printf(&message, " %s %s at offset %" PRIu64 ", which is ",
                   lk_access_verb(&actor, mode), buffer->region.name, offset);
    lk_blocks_describe_miss(&buffer->blocks, offset, &message);
    lk_finding(LK_FINDING_OUT_OF_BOUNDS, key_of(&actor, buffer, &(lk_conflict){0}).text, "%s",
               lk_text_string(&message));
    lk_text_free(&message);
}

void lk_access_note(const lk_job *job, lk_buffer *buffer, lk_access_mode mode, lk_byte_set *bytes)
{
    if (lk_byte_set_is_empty(bytes))
        return;
    if (buffer->blocks.pools)
        check_blocks(job, buffer, mode, bytes);
    /* Queued work took its clock before the host's latest waits, and may still race with this. */
    if (lk_queue_is_empty())
        lk_accesses_retire(&buffer->history, &lk_driver.host_clock);
    lk_conflict conflict;
    if (find_race(job, buffer, mode, bytes, &conflict))
        report_race(job, buffer, mode, &conflict);
    if (job->work->type == CU_GRAPH_NODE_TYPE_MEM_FREE) { /* it ends the history */
        lk_byte_set_clear(bytes);
        return;
    }
    lk_accesses_add(&buffer->history, lk_actor_of(job), job->moment, mode, bytes);
    if (buffer->region.host_visible)
        lk_guard_watch(buffer);
}

static const lk_access_mode launch_modes[] = {LK_READS, LK_UPDATES_ATOMICALLY, LK_WRITES};

static lk_byte_set *bytes_used(lk_region_use *use, lk_access_mode mode)
{
    return mode == LK_READS ? &use->read : mode == LK_WRITES ? &use->written : &use->atomic;
}

void lk_access_note_launch(const lk_job *job, lk_footprint *footprint)
{
    for (size_t u = 0; u < footprint->count; u++)
        for (size_t i = 0; i < LK_COUNT(launch_modes) && !footprint->uses[u].region->freed; i++)
            lk_access_note(job, lk_buffer_of(footprint->uses[u].region), launch_modes[i],
                           bytes_used(&footprint->uses[u], launch_modes[i]));
}

static size_t watch_races(const void *context, const lk_footprint *footprint,
                          lk_ptx_watchpoint *watchpoints)
{
    const lk_job *job = context;
    const lk_actor actor = lk_actor_of(job);
    for (size_t u = 0; u < footprint->count; u++)
        for (size_t i = 0; i < LK_COUNT(launch_modes) &&
                           lk_driver.races.watchpoint_count < LK_PTX_MAX_WATCHPOINTS;
             i++) {
            lk_region_use *use = &footprint->uses[u];
            const lk_buffer *buffer = lk_buffer_of(use->region);
            lk_conflict conflict;
            if (find_race(job, buffer, launch_modes[i], bytes_used(use, launch_modes[i]),
                          &conflict) &&
                lk_table_at(&lk_driver.races.traced, key_of(&actor, buffer, &conflict).text)
                        ->value++ == 0)
                watchpoints[lk_driver.races.watchpoint_count++] =
                    watchpoint_of(buffer, launch_modes[i], &conflict);
        }
    return lk_driver.races.watchpoint_count;
}

void lk_access_watch_races(const lk_job *job, lk_ptx_launch *launch)
{
    if (lk_vclock_covers_all(job->clock))
        return;
    launch->set_watchpoints = watch_races;
    launch->context = job;
    launch->watchpoints = lk_driver.races.watchpoints;
}
