#include "driver/work/launch_access.h"

#include "driver/work/host_flags.h"

static const lk_access_mode launch_modes[] = {LK_READS, LK_UPDATES_ATOMICALLY, LK_WRITES};

static lk_byte_set *bytes_used(lk_region_use *use, lk_access_mode mode)
{
    return mode == LK_READS ? &use->read : mode == LK_WRITES ? &use->written : &use->atomic;
}

static lk_job_access access_of(const lk_job *job, const lk_region_use *use, lk_access_mode mode)
{
    lk_job_access made = {job, lk_buffer_of(use->region), lk_actor_of(job), mode};
    if (mode == LK_UPDATES_ATOMICALLY) {
        made.actor.scope = use->atomic_scope;
        made.actor.releases = use->released;
        made.actor.releases_to_device = use->released_to_device;
    }
    return made;
}

/* Takes the flags out of the bytes, and notes them. */
static void note_flags(lk_job_access now, const lk_region_use *use, lk_byte_set *bytes)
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
    lk_access_judge(&now, &flags);
    lk_byte_set_clear(&flags);
}

static bool releases_to(const lk_actor *actor, lk_access_mode mode, const void *device)
{
    (void)mode;
    return actor->device == *(const CUdevice *)device ? actor->releases_to_device : actor->releases;
}

/* A kernel that acquires a flag which an earlier one released comes after that one. */
static void acquire(const lk_job *job, const lk_footprint *footprint)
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
            lk_vclock_join(job->own_clock, &buffer->flags_for_host.released);
    }
}

void lk_access_note_launch(const lk_job *job, lk_footprint *footprint)
{
    acquire(job, footprint);
    for (size_t u = 0; u < footprint->count; u++) {
        lk_region_use *use = &footprint->uses[u];
        if (use->region->host_visible)
            lk_flags_note(lk_buffer_of(use->region), job->work->launch.title,
                          !lk_byte_set_is_empty(&use->signalled));
        for (size_t i = 0; i < LK_COUNT(launch_modes) && !use->region->freed; i++) {
            lk_byte_set *bytes = bytes_used(use, launch_modes[i]);
            if (lk_byte_set_is_empty(bytes))
                continue;
            const lk_job_access now = access_of(job, use, launch_modes[i]);
            note_flags(now, use, bytes);
            lk_access_judge(&now, bytes);
        }
        if (use->released || use->released_to_device)
            lk_vclock_join(&lk_buffer_of(use->region)->flags_for_host.released,
                           job->timeline ? lk_timeline_share(job->timeline) : job->clock);
    }
    lk_driver.races.watchpoint_count = 0;
}

static bool is_kernel_ahead(const lk_actor *actor, lk_access_mode mode, const void *context)
{
    const lk_job_access *now = context;
    return actor->operation == now->job->overlaps && !actor->merged &&
           lk_accesses_can_race(actor, mode, now);
}

void lk_access_check_early(const lk_job *job, lk_footprint *early)
{
    for (size_t u = 0; u < early->count; u++)
        for (size_t i = 0; i < LK_COUNT(launch_modes); i++) {
            const lk_job_access now = access_of(job, &early->uses[u], launch_modes[i]);
            const lk_byte_set *bytes = bytes_used(&early->uses[u], now.mode);
            const lk_search ahead = {&lk_host_clock,
                                     now.mode == LK_READS ? LK_CHANGES : LK_ANY_ACCESS,
                                     is_kernel_ahead, &now};
            lk_conflict conflict;
            if (!lk_byte_set_is_empty(bytes) &&
                lk_accesses_find(&now.buffer->history, ahead, bytes, &conflict))
                lk_race_report(job, now.buffer, now.mode, &conflict);
        }
}

/* Once for each finding. `other` is as for lk_race_key_of. */
static void watch(const lk_job_access *now, const lk_conflict *place, const char *other)
{
    if (lk_driver.races.watchpoint_count < LK_PTX_MAX_WATCHPOINTS &&
        lk_table_at(&lk_driver.races.traced, lk_race_key_of(&now->actor, now->buffer, other).text)
                ->value++ == 0)
        lk_driver.races.watchpoints[lk_driver.races.watchpoint_count++] =
            lk_race_watchpoint(now->buffer, now->mode, place);
}

/* Races, and accesses outside the blocks of a pool, which only the footprint shows. */
static size_t watch_findings(const void *context, const lk_footprint *footprint,
                             lk_ptx_watchpoint *watchpoints)
{
    (void)watchpoints;
    const lk_job *job = context;
    const bool may_race = !lk_vclock_covers_all(job->clock);
    for (size_t u = 0; u < footprint->count; u++) {
        lk_region_use *use = &footprint->uses[u];
        const lk_blocks *blocks = &lk_buffer_of(use->region)->blocks;
        const bool may_miss = blocks->pools || blocks->has_permissions;
        for (size_t i = 0; i < LK_COUNT(launch_modes) && (may_race || may_miss); i++) {
            const lk_job_access now = access_of(job, use, launch_modes[i]);
            const lk_byte_set *bytes = bytes_used(use, now.mode);
            lk_conflict place;
            bool denied;
            if (may_race && lk_access_find_race(&now, bytes, &place))
                watch(&now, &place, place.actor.name);
            if (may_miss &&
                lk_access_find_miss(job, now.buffer, now.mode, bytes, &place.offset, &denied))
                watch(&now, &place, NULL);
        }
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
    launch->set_watchpoints = watch_findings;
    launch->watchpoints = lk_driver.races.watchpoints;
}
