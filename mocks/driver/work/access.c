#include "driver/work/access.h"

#include "driver/report.h"
#include "driver/work/guard.h"
#include "driver/work/queue.h"

#include <stdio.h>

/* Every launch beside unfinished work copies each such buffer, so this bounds its cost. */
enum { KEPT_BYTES = 256 << 10 };

typedef struct {
    const lk_buffer *buffer;
    unsigned char *bytes;
} kept_bytes;

static LK_LIST(kept_bytes) kept;

const char *lk_access_verb(lk_access_mode mode)
{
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
        !lk_history_has_unordered(&buffer->history, job->clock, LK_WRITES))
        return;
    LK_PUSH(kept, (kept_bytes){buffer, lk_duplicate(buffer->region.data, buffer->region.size)});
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
    for (size_t i = 0; i < kept.count; i++)
        free(kept.items[i].bytes);
    kept.count = 0;
}

static bool changes_unordered_write(const lk_job *job, const lk_buffer *buffer,
                                    const lk_byte_set *bytes, lk_conflict *conflict)
{
    if (!lk_history_find(&buffer->history, job->clock, LK_WRITES, bytes, conflict))
        return false;
    const unsigned char *before = NULL;
    for (size_t i = 0; i < kept.count; i++)
        if (kept.items[i].buffer == buffer)
            before = kept.items[i].bytes;
    if (!before)
        return true;
    lk_byte_set changed = {0};
    for (uint64_t at = 0; at < buffer->region.size; at++)
        if (before[at] != buffer->region.data[at])
            lk_must(lk_byte_set_add(&changed, at, 1));
    const bool found = lk_history_find(&buffer->history, job->clock, LK_WRITES, &changed, conflict);
    lk_byte_set_clear(&changed);
    return found;
}

static bool sounds_synchronous(const char *name)
{
    return strncmp(name, "cu", 2) == 0 && !strstr(name, "Async") && !strstr(name, "Graph");
}

static void report_race(const lk_actor *actor, lk_access_mode mode, const lk_buffer *buffer,
                        const lk_conflict *conflict)
{
    lk_text message = {0};
    lk_actor_describe(actor, &message);
    lk_text_printf(&message, " %s %s at offset %" PRIu64 ", which ", lk_access_verb(mode),
                   buffer->region.name, conflict->offset);
    lk_actor_describe(&conflict->actor, &message);
    lk_text_printf(&message, " %s, with nothing to order them", lk_access_verb(conflict->mode));
    if (sounds_synchronous(conflict->actor.name))
        lk_text_printf(&message, "; %s may return before it has finished", conflict->actor.name);
    char key[96];
    (void)snprintf(key, sizeof key, "%p %p %d %d %" PRIx64, (const void *)actor->name,
                   (const void *)conflict->actor.name, mode, conflict->mode,
                   buffer->object.stack.hash);
    lockstep_mock_finding(LK_FINDING_STREAM_RACE, key, lk_text_string(&message));
    lk_text_free(&message);
}

void lk_access_note(const lk_job *job, const char *name, lk_buffer *buffer, lk_access_mode mode,
                    lk_byte_set *bytes)
{
    if (lk_byte_set_is_empty(bytes))
        return;
    /* Queued work took its clock before the host's latest waits, and may still race with this. */
    if (lk_queue_is_empty())
        lk_history_retire(&buffer->history, lk_host_clock());
    const lk_actor actor = {.name = name, .stream = job->stream, .operation = job->operation};
    const unsigned other_modes = (LK_READS | LK_WRITES | LK_UPDATES_ATOMICALLY) & ~(unsigned)mode;
    lk_conflict conflict;
    if (lk_history_find(&buffer->history, job->clock, other_modes, bytes, &conflict) ||
        (mode == LK_WRITES && changes_unordered_write(job, buffer, bytes, &conflict)))
        report_race(&actor, mode, buffer, &conflict);
    if (job->work->type == CU_GRAPH_NODE_TYPE_MEM_FREE) { /* it ends the history */
        lk_byte_set_clear(bytes);
        return;
    }
    lk_history_add(&buffer->history, actor, job->moment, mode, bytes);
    if (buffer->region.host_visible)
        lk_guard_watch(buffer);
}
