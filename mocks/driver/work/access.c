#include "driver/work/access.h"

#include "driver/state/guard.h"
#include "driver/work/host_flags.h"

#include <stdio.h>
#include <sys/mman.h>

typedef struct {
    char text[96];
} race_key;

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

enum { MIRROR_GRANULE = 512 };

static void update_mirror(const lk_job *job, lk_buffer *buffer)
{
    const lk_region *region = &buffer->region;
    lk_conflict conflict;
    if (buffer->kind == LK_BUFFER_PAGEABLE ||
        !lk_accesses_find(&buffer->history, (lk_search){.clock = job->clock, .modes = LK_WRITES},
                          NULL, &conflict) ||
        conflict.actor.verb)
        return;
    if (!buffer->mirror) {
        buffer->mirror = mmap(NULL, region->size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        lk_must(buffer->mirror != MAP_FAILED);
        lk_accesses_collect(&buffer->history,
                            (lk_search){.clock = &(lk_vclock){.frozen = true}, .modes = LK_WRITES},
                            &buffer->unmirrored);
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
        lk_flags_prepare(buffer);
    if (!lk_vclock_covers_all(job->clock))
        update_mirror(job, buffer);
}

/* One access of a job. */
typedef struct {
    const lk_job *job;
    lk_buffer *buffer;
    lk_actor actor;
    lk_access_mode mode;
} access;

/* Flags and atomic operations do not race with each other, if each one's scope takes in the other.
 */
static bool can_race(const lk_actor *past, lk_access_mode mode, const void *context)
{
    const access *now = context;
    const lk_scope needed = past->device == now->actor.device ? LK_SCOPE_DEVICE : LK_SCOPE_SYSTEM;
    return !(past->is_flag || mode == LK_UPDATES_ATOMICALLY) ||
           !(now->actor.is_flag || now->mode == LK_UPDATES_ATOMICALLY) || past->scope < needed ||
           now->actor.scope < needed;
}

static bool changes_unordered_write(const access *now, const lk_byte_set *bytes,
                                    lk_conflict *conflict)
{
    const lk_buffer *buffer = now->buffer;
    const lk_search writes = {now->job->clock, LK_WRITES, can_race, now};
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

static bool find_race(const access *now, const lk_byte_set *bytes, lk_conflict *conflict)
{
    const unsigned others =
        now->mode == LK_UPDATES_ATOMICALLY ? LK_ANY_ACCESS : LK_ANY_ACCESS & ~(unsigned)now->mode;
    return !lk_byte_set_is_empty(bytes) &&
           (lk_accesses_find(&now->buffer->history,
                             (lk_search){now->job->clock, others, can_race, now}, bytes,
                             conflict) ||
            (now->mode == LK_WRITES && changes_unordered_write(now, bytes, conflict)));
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
    if (buffer->kind == LK_BUFFER_RESERVED)
        lk_text_printf(&message, "not mapped, or lacks cuMemSetAccess");
    else
        lk_blocks_describe_miss(&buffer->blocks, offset, &message);
    lk_finding(LK_FINDING_OUT_OF_BOUNDS, key_of(&actor, buffer, &(lk_conflict){0}).text, "%s",
               lk_text_string(&message));
    lk_text_free(&message);
}

static void publish(const lk_buffer *buffer, const lk_actor *actor, lk_moment moment,
                    lk_access_mode mode, const lk_byte_set *bytes)
{
    lk_text who = {0};
    lk_actor_describe(actor, &who);
    lk_share_publish(&buffer->share, lk_text_string(&who), actor->operation, moment, mode, bytes);
    lk_text_free(&who);
}

static bool is_operation(const lk_actor *actor, lk_access_mode mode, const void *operation)
{
    (void)mode;
    return actor->operation == *(const uint64_t *)operation && !actor->is_flag;
}

static bool is_before(const lk_actor *actor, lk_access_mode mode, const void *operation)
{
    (void)mode;
    return actor->operation < *(const uint64_t *)operation;
}

void lk_access_publish_unfinished(const lk_buffer *buffer)
{
    enum { MOST_OPERATIONS = 8 };
    for (unsigned mode = LK_READS; mode <= LK_UPDATES_ATOMICALLY; mode *= 2) {
        lk_conflict past = {.actor.operation = UINT64_MAX};
        for (int i = 0; i < MOST_OPERATIONS; i++) {
            const uint64_t later = past.actor.operation;
            if (!lk_accesses_find(&buffer->history,
                                  (lk_search){&lk_host_clock, mode, is_before, &later}, NULL,
                                  &past))
                break;
            lk_byte_set bytes = {0};
            lk_accesses_collect(
                &buffer->history,
                (lk_search){&lk_host_clock, mode, is_operation, &past.actor.operation}, &bytes);
            publish(buffer, &past.actor, past.moment, past.mode, &bytes);
            lk_byte_set_clear(&bytes);
        }
    }
}

static void check_other_processes(const access *now, const lk_byte_set *bytes)
{
    const lk_buffer *buffer = now->buffer;
    lk_shared_access other;
    if (lk_share_find_race(&buffer->share, now->mode, bytes, &other)) {
        lk_text who = {0};
        lk_actor_describe(&now->actor, &who);
        lk_finding(
            LK_FINDING_STREAM_RACE, key_of(&now->actor, buffer, &(lk_conflict){0}).text,
            "%s %s %s at offset %" PRIu64 ", which another process (%.31s%.199s) %s and has not "
            "waited for",
            lk_text_string(&who), lk_access_verb(&now->actor, now->mode), buffer->region.name,
            other.begin, other.rank, other.who, lk_access_verb(&(lk_actor){0}, other.mode));
        lk_text_free(&who);
    }
    if (!now->actor.verb)
        publish(buffer, &now->actor, now->job->moment, now->mode, bytes);
}

static void note(const access *now, lk_byte_set *bytes)
{
    const lk_job *job = now->job;
    lk_buffer *buffer = now->buffer;
    if (lk_byte_set_is_empty(bytes))
        return;
    if (buffer->blocks.pools)
        check_blocks(job, buffer, now->mode, bytes);
    const bool only_closes = buffer->kind == LK_BUFFER_IMPORTED && now->actor.verb;
    if (buffer->share.header && !now->actor.is_flag && !only_closes)
        check_other_processes(now, bytes);
    /* Queued work took its clock before the host's latest waits, and may still race with this. */
    if (lk_driver.queue.length == 0)
        lk_accesses_retire(&buffer->history);
    lk_conflict conflict;
    if (!lk_vclock_covers_all(job->clock) && find_race(now, bytes, &conflict))
        report_race(job, buffer, now->mode, &conflict);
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
    note(&(access){job, buffer, lk_actor_of(job), mode}, bytes);
}

static const lk_access_mode launch_modes[] = {LK_READS, LK_UPDATES_ATOMICALLY, LK_WRITES};

static lk_byte_set *bytes_used(lk_region_use *use, lk_access_mode mode)
{
    return mode == LK_READS ? &use->read : mode == LK_WRITES ? &use->written : &use->atomic;
}

static access access_of(const lk_job *job, const lk_region_use *use, lk_access_mode mode)
{
    access made = {job, lk_buffer_of(use->region), lk_actor_of(job), mode};
    if (mode == LK_UPDATES_ATOMICALLY) {
        made.actor.scope = use->atomic_scope;
        made.actor.releases = use->released;
        made.actor.releases_to_device = use->released_to_device;
    }
    return made;
}

/* Takes the flags out of the bytes, and notes them. */
static void note_flags(access now, const lk_region_use *use, lk_byte_set *bytes)
{
    const lk_byte_set *marked = now.mode == LK_READS ? &use->polled : &use->signalled;
    if (now.mode == LK_UPDATES_ATOMICALLY || lk_byte_set_is_empty(marked))
        return;
    lk_byte_set flags = {0};
    lk_must(lk_byte_set_unite(&flags, bytes) && lk_byte_set_subtract(bytes, marked) &&
            lk_byte_set_subtract(&flags, bytes));
    now.actor.is_flag = true;
    now.actor.releases = now.mode == LK_WRITES && use->released;
    now.actor.releases_to_device = now.mode == LK_WRITES && use->released_to_device;
    note(&now, &flags);
    lk_byte_set_clear(&flags);
}

static bool releases_to(const lk_actor *actor, lk_access_mode mode, const void *device)
{
    (void)mode;
    return actor->device == *(const CUdevice *)device ? actor->releases_to_device : actor->releases;
}

/* A kernel that acquires a flag which an earlier one released comes after that one. */
static void acquire(const lk_job *job, const lk_footprint *footprint, lk_vclock *clock)
{
    for (size_t u = 0; footprint->acquires && u < footprint->count; u++) {
        const lk_region_use *use = &footprint->uses[u];
        const lk_buffer *buffer = lk_buffer_of(use->region);
        lk_conflict release;
        if (!lk_byte_set_is_empty(&use->polled) &&
            lk_accesses_find(
                &buffer->history,
                (lk_search){job->clock, LK_CHANGES, releases_to, &job->context->device},
                &use->polled, &release))
            lk_vclock_join(clock, &buffer->flags_for_host.released);
    }
}

void lk_access_note_launch(const lk_job *job, lk_footprint *footprint)
{
    lk_job ordered = *job;
    lk_vclock later = {.base = job->clock, .frozen = job->clock->frozen};
    acquire(job, footprint, job->timeline ? &job->timeline->clock : &later);
    ordered.clock = later.latest.count ? &later : job->clock;
    for (size_t u = 0; u < footprint->count; u++) {
        lk_region_use *use = &footprint->uses[u];
        for (size_t i = 0; i < LK_COUNT(launch_modes) && !use->region->freed; i++) {
            lk_byte_set *bytes = bytes_used(use, launch_modes[i]);
            if (lk_byte_set_is_empty(bytes))
                continue;
            const access now = access_of(&ordered, use, launch_modes[i]);
            note_flags(now, use, bytes);
            note(&now, bytes);
        }
        if (use->released || use->released_to_device)
            lk_vclock_join(&lk_buffer_of(use->region)->flags_for_host.released,
                           job->timeline ? lk_timeline_share(job->timeline) : ordered.clock);
    }
    lk_vclock_free(&later);
    lk_driver.races.watchpoint_count = 0;
}

static bool is_kernel_ahead(const lk_actor *actor, lk_access_mode mode, const void *context)
{
    const access *now = context;
    return actor->operation == now->job->overlaps && !actor->merged && can_race(actor, mode, now);
}

void lk_access_check_early(const lk_job *job, lk_footprint *early)
{
    for (size_t u = 0; u < early->count; u++)
        for (size_t i = 0; i < LK_COUNT(launch_modes); i++) {
            const access now = access_of(job, &early->uses[u], launch_modes[i]);
            const lk_byte_set *bytes = bytes_used(&early->uses[u], now.mode);
            const lk_search ahead = {&lk_host_clock,
                                     now.mode == LK_READS ? LK_CHANGES : LK_ANY_ACCESS,
                                     is_kernel_ahead, &now};
            lk_conflict conflict;
            if (!lk_byte_set_is_empty(bytes) &&
                lk_accesses_find(&now.buffer->history, ahead, bytes, &conflict))
                report_race(job, now.buffer, now.mode, &conflict);
        }
}

static size_t watch_races(const void *context, const lk_footprint *footprint,
                          lk_ptx_watchpoint *watchpoints)
{
    const lk_job *job = context;
    for (size_t u = 0; u < footprint->count; u++)
        for (size_t i = 0; i < LK_COUNT(launch_modes) &&
                           lk_driver.races.watchpoint_count < LK_PTX_MAX_WATCHPOINTS;
             i++) {
            lk_region_use *use = &footprint->uses[u];
            const access now = access_of(job, use, launch_modes[i]);
            lk_conflict conflict;
            if (find_race(&now, bytes_used(use, now.mode), &conflict) &&
                lk_table_at(&lk_driver.races.traced, key_of(&now.actor, now.buffer, &conflict).text)
                        ->value++ == 0)
                watchpoints[lk_driver.races.watchpoint_count++] =
                    watchpoint_of(now.buffer, now.mode, &conflict);
        }
    return lk_driver.races.watchpoint_count;
}

static void prepare_region(const void *job, lk_region *region, bool writes)
{
    lk_access_prepare(job, lk_buffer_of(region), writes);
}

void lk_access_attend(const lk_job *job, lk_ptx_launch *launch)
{
    launch->context = job;
    launch->first_use = prepare_region;
    launch->starts_early = job->overlaps != 0;
    if (lk_vclock_covers_all(job->clock))
        return;
    launch->set_watchpoints = watch_races;
    launch->watchpoints = lk_driver.races.watchpoints;
}
