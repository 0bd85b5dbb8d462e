#include "ptx/fast/visits.h"

#include "ptx/fast/marks.h"
#include "ptx/fast/tape.h"

enum {
    FEW_VISITS = 512, /* and as many buckets */
    MOST_VISITS = 32768,
    MOST_SETS = 1024,
    LIST_BUCKET = 0,
    LISTS_SEARCHED = 64,
    FIELDS_SEARCHED = 32,
    LIST_WORDS = 128 * 1024
};

/* Who did what, where some threads did otherwise than the rest. */
typedef struct {
    lk_threads all, early_readers, readers, writers;
} roles;

/* Accesses in which each thread touches the same bytes. */
typedef struct {
    lk_area *area;
    lk_streak *streak;
    lk_pattern pattern;
    const lk_active *threads; /* of the first */
    roles *uneven;            /* or NULL */
    uint16_t older;           /* in its bucket, counted from 1 */
    uint16_t bucket;
    bool apart; /* a non-coherent read, which no write may join */
    bool reads_first, reads, writes;
} visit;

typedef struct lk_visits {
    unsigned count, set_count, role_count, room;
    size_t lists_used;
    uint16_t *buckets;
    visit *all;
    lk_active sets[MOST_SETS];
    roles roles[MOST_SETS];
    uint32_t lists[LIST_WORDS];
} visit_table;

static const lk_threads *threads_of(const visit *known)
{
    return known->uneven ? &known->uneven->all : &known->threads->threads;
}

static const lk_pattern *pattern_of(const lk_touch *touch)
{
    return touch->as_line ? touch->as_line : &touch->pattern;
}

/* Whether each thread's offset in `later` is so many bytes after that in `first`. */
static bool lists_differ_by(const lk_runner *runner, const lk_area *area, const lk_pattern *first,
                            const lk_pattern *later, const lk_threads *threads, uint32_t bytes)
{
    const unsigned thread = first_thread(threads);
    if (lk_offset_of(runner, first, thread) + bytes != lk_offset_of(runner, later, thread))
        return false;
    const uint64_t distance = first->offset + bytes - later->offset;
    uint32_t differences = 0;
    EACH_LANE (warp, threads->occupied) {
        const uint32_t *a = first->list + warp * WARP_SIZE, *b = later->list + warp * WARP_SIZE,
                       lanes = threads->lanes[warp];
        ALL_LANES (lane)
            differences |= (a[lane] + (uint32_t)distance - b[lane]) &
                           (lanes & lk_lane_bits[lane] ? UINT32_MAX : 0);
    }
    return !differences && (distance == 0 || area->size <= UINT32_MAX);
}

static bool matches(const lk_runner *runner, const visit *known, const lk_touch *touch)
{
    const lk_pattern *old = &known->pattern, *pattern = pattern_of(touch);
    if (known->area != touch->area || old->size != pattern->size || !old->list != !pattern->list)
        return false;
    if (!pattern->list)
        return old->offset == pattern->offset && old->slope[0] == pattern->slope[0] &&
               old->slope[1] == pattern->slope[1] && old->slope[2] == pattern->slope[2];
    return holds_threads(threads_of(known), &runner->active.threads) &&
           lists_differ_by(runner, touch->area, old, pattern, &runner->active.threads, 0);
}

static void join(lk_runner *runner, visit_table *table, visit *known, bool writes)
{
    const lk_threads *active = &runner->active.threads, *first = &known->threads->threads;
    if (!writes && known->writes && runner->pass == PASS_REHEARSAL &&
        (!runner->skips || runner->note->steers))
        lk_learn(runner, LESSON_NO_REHEARSAL);
    if (!known->uneven && runner->active.id != known->threads->id && !same_threads(first, active)) {
        known->uneven = &table->roles[table->role_count++];
        *known->uneven =
            (roles){*first, known->reads_first ? *first : lk_no_threads,
                    known->reads ? *first : lk_no_threads, known->writes ? *first : lk_no_threads};
    }
    known->reads |= !writes;
    known->writes |= writes;
    roles *who = known->uneven;
    if (!who)
        return;
    add_threads(&who->all, active);
    add_threads(writes ? &who->writers : &who->readers, active);
    if (!writes) {
        lk_threads early = *active;
        remove_threads(&early, &who->writers);
        add_threads(&who->early_readers, &early);
    }
}

static uint16_t bucket_for(const visit_table *table, const lk_area *area, const lk_pattern *pattern)
{
    const uint64_t hash = (area->address + pattern->offset) * UINT64_C(0x9E3779B97F4A7C15);
    const uint64_t bucket = (hash >> 32) * table->room >> 32;
    return (uint16_t)(pattern->list ? LIST_BUCKET : bucket + (bucket == LIST_BUCKET));
}

static void put_in_bucket(visit_table *table, visit *one)
{
    one->bucket = bucket_for(table, one->area, &one->pattern);
    one->older = table->buckets[one->bucket];
    table->buckets[one->bucket] = (uint16_t)(one + 1 - table->all);
}

/* Most groups make few visits. False, having given up, without memory. */
static bool grow(lk_runner *runner, visit_table *table)
{
    const unsigned room = table->room ? MOST_VISITS : FEW_VISITS;
    visit *all = lk_runner_take(runner, room * sizeof *all, false);
    uint16_t *buckets = lk_runner_take(runner, room * sizeof *buckets, true);
    if (!all || !buckets)
        return false;
    if (table->count)
        memcpy(all, table->all, table->count * sizeof *all);
    table->all = all;
    table->buckets = buckets;
    table->room = room;
    for (visit *each = all; each < all + table->count; each++)
        put_in_bucket(table, each);
    return true;
}

static void add_visit(lk_runner *runner, visit_table *table, const lk_touch *touch, bool apart)
{
    const lk_pattern *pattern = pattern_of(touch);
    const size_t words = pattern->list ? (size_t)runner->tiling->warps * WARP_SIZE : 0;
    if (!table->set_count || table->sets[table->set_count - 1].id != runner->active.id)
        table->sets[table->set_count++] = runner->active;
    visit *added = &table->all[table->count++];
    added->area = touch->area;
    added->streak = &touch->site->streak;
    added->pattern.offset =
        pattern->offset; /* the whole would have to wait for its fields' stores */
    added->pattern.size = pattern->size;
    added->pattern.drift = pattern->drift;
    for (unsigned axis = 0; axis < AXES; axis++)
        added->pattern.slope[axis] = pattern->slope[axis];
    added->pattern.list = pattern->list ? memcpy(table->lists + table->lists_used, pattern->list,
                                                 words * sizeof *pattern->list)
                                        : NULL;
    table->lists_used += words;
    put_in_bucket(table, added);
    added->apart = apart;
    added->writes = touch->op->kind == OP_STORE;
    added->reads_first = added->reads = !added->writes;
    added->uneven = NULL;
    added->threads = &table->sets[table->set_count - 1];
}

static bool is_fuller_than(const visit_table *table, unsigned quarters)
{
    return table->count >= MOST_VISITS / 4 * quarters ||
           table->set_count >= MOST_SETS / 4 * quarters ||
           table->role_count >= MOST_SETS / 4 * quarters ||
           table->lists_used + LK_BLOCK_THREADS > (size_t)LIST_WORDS / 4 * quarters;
}

void lk_visit(lk_runner *runner, const lk_touch *touch)
{
    const lk_pattern *pattern = pattern_of(touch);
    const bool apart = touch->op->flags & FLAG_NON_COHERENT;
    visit_table *table = runner->visits =
        lk_runner_part(runner, runner->visits, sizeof *table, offsetof(visit_table, sets));
    if (!table)
        return;
    if (is_fuller_than(table, 3)) {
        runner->is_crowded = true;
        if (is_fuller_than(table, 4))
            lk_settle_visits(runner);
    }
    if (table->count == table->room && !grow(runner, table))
        return;
    unsigned searched = 0;
    for (unsigned at = table->buckets[bucket_for(table, touch->area, pattern)];
         at && searched < LISTS_SEARCHED; at = table->all[at - 1].older, searched++) {
        visit *known = &table->all[at - 1];
        if (known->apart == apart && matches(runner, known, touch)) {
            if (known->pattern.drift != pattern->drift)
                lk_spoil_tape(runner);
            join(runner, table, known, touch->op->kind == OP_STORE);
            return;
        }
    }
    add_visit(runner, table, touch, apart);
}

static void mark_threads(lk_runner *runner, const visit *known, lk_use use, const lk_threads *all,
                         const lk_threads *some, bool among)
{
    lk_active part = {0};
    choose_threads(&part.threads, all, some, among);
    if (part.threads.occupied)
        lk_mark_at_once(runner, known->area, use, &known->pattern, &part);
}

static void mark_uneven(lk_runner *runner, const visit *known)
{
    const roles *who = known->uneven;
    lk_threads late_readers;
    choose_threads(&late_readers, &who->readers, &who->early_readers, false);
    mark_threads(runner, known, USE_READ, &who->readers, &who->writers, false);
    mark_threads(runner, known, USE_WRITE, &who->writers, &who->readers, false);
    mark_threads(runner, known, USE_REREAD, &who->writers, &late_readers, true);
    mark_threads(runner, known, USE_UPDATE, &who->writers, &who->early_readers, true);
}

static lk_use use_of(const visit *known)
{
    return !known->writes       ? USE_READ
           : !known->reads      ? USE_WRITE
           : known->reads_first ? USE_UPDATE
                                : USE_REREAD;
}

/* Returns whether later visits go to the next fields of the same structures. They are then marked
 * along with it, and lose their area. */
static bool mark_with_fields(lk_runner *runner, const visit *first, visit *later, const visit *end)
{
    const lk_threads *threads = threads_of(first);
    uint32_t bytes = first->pattern.size;
    for (unsigned i = 0; later < end && i < FIELDS_SEARCHED; later++, i++) {
        if (later->area == first->area && later->pattern.list && !later->uneven &&
            use_of(later) == use_of(first) && bytes + later->pattern.size <= 64 &&
            same_threads(threads_of(later), threads) &&
            lists_differ_by(runner, first->area, &first->pattern, &later->pattern, threads,
                            bytes)) {
            bytes += later->pattern.size;
            later->area = NULL;
        }
    }
    if (bytes == first->pattern.size)
        return false;
    lk_pen pen = {first->area, use_of(first), 0, 0};
    EACH_THREAD(threads, warp, lane)
    {
        const uint64_t offset =
            first->pattern.offset + first->pattern.list[warp * WARP_SIZE + lane];
        lk_pen_add(runner, &pen, offset, low_bits(bytes));
        if (offset % 64 + bytes > 64)
            lk_pen_add(runner, &pen, (offset | 63) + 1, low_bits((unsigned)(offset + bytes) % 64));
    }
    lk_pen_lift(runner, &pen);
    return true;
}

void lk_settle_visits(lk_runner *runner)
{
    visit_table *table = runner->visits;
    if (!table || !table->count)
        return;
    for (visit *each = table->all, *end = each + table->count; each < end; each++) {
        table->buckets[each->bucket] = 0;
        if (each->uneven)
            mark_uneven(runner, each);
        else if (each->area && (runner->tape || !each->pattern.list || !each->writes ||
                                !mark_with_fields(runner, each, each + 1, end)))
            lk_mark_in_streak(runner, each->streak, each->area, use_of(each), &each->pattern,
                              each->threads);
    }
    table->count = table->set_count = table->role_count = 0;
    table->lists_used = 0;
    runner->is_crowded = false;
}
