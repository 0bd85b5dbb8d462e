#include "driver/work/race_report.h"

#include <stdio.h>

lk_actor lk_actor_of(const lk_job *job)
{
    const lk_work *work = job->work;
    lk_actor actor = {.name = work->call, .stream = job->stream, .operation = job->operation};
    actor.device = job->context ? job->context->device : 0;
    actor.scope = LK_SCOPE_SYSTEM;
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
    const char *name =
        actor->stream > 0 ? lk_record_label(LK_STREAM, (unsigned)actor->stream) : NULL;
    if (name)
        lk_text_printf(text, " [stream %d is \"%s\"]", actor->stream, name);
}

lk_race_key lk_race_key_of(const lk_actor *actor, const lk_buffer *buffer, const char *other)
{
    lk_race_key key;
    (void)snprintf(key.text, sizeof key.text, "%p %p %" PRIx64 " %" PRIu64,
                   (const void *)actor->name, (const void *)other, buffer->object.stack.hash,
                   lk_driver.report.generation);
    return key;
}

lk_ptx_watchpoint lk_race_watchpoint(const lk_buffer *buffer, lk_access_mode mode,
                                     const lk_conflict *conflict)
{
    return (lk_ptx_watchpoint){buffer->region.address + conflict->offset, mode != LK_WRITES,
                               mode != LK_READS, ""};
}

void lk_watchpoint_describe(lk_ptx_watchpoint wanted, lk_text *message)
{
    for (const lk_ptx_watchpoint *each = lk_driver.races.watchpoints;
         each < lk_driver.races.watchpoints + lk_driver.races.watchpoint_count; each++)
        if (each->address == wanted.address && each->reads == wanted.reads &&
            each->writes == wanted.writes && each->thread[0])
            lk_text_printf(message, "; the access is that of %s", each->thread);
}

void lk_race_report(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                    const lk_conflict *conflict)
{
    const lk_actor actor = lk_actor_of(job);
    const lk_ptx_watchpoint wanted = lk_race_watchpoint(buffer, mode, conflict);
    lk_text message = {0};
    lk_actor_describe(&actor, &message);
    lk_text_printf(&message, " %s %s at offset %" PRIu64 ", which ", lk_access_verb(&actor, mode),
                   buffer->region.name, conflict->offset);
    lk_actor_describe(&conflict->actor, &message);
    lk_text_printf(&message, " %s, with nothing to order them",
                   lk_access_verb(&conflict->actor, conflict->mode));
    if (job->overlaps && conflict->actor.operation == job->overlaps)
        lk_text_printf(&message, "; it is a programmatic dependent launch, and does so before "
                                 "cudaGridDependencySynchronize");
    else if (mode == LK_UPDATES_ATOMICALLY && conflict->mode == mode)
        lk_text_printf(&message, "; the scope of one's atomics does not take in the other");
    /* Each context has a legacy stream, but on any other only a graph's nodes can be unordered. */
    else if (actor.stream == conflict->actor.stream && actor.stream != LK_MOCK_LEGACY_STREAM &&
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
    lk_watchpoint_describe(wanted, &message);
    lk_finding(LK_FINDING_STREAM_RACE, lk_race_key_of(&actor, buffer, conflict->actor.name).text,
               "%s", lk_text_string(&message));
    lk_text_free(&message);
}
