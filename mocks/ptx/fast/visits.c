#include "ptx/fast/visits.h"

#include "ptx/fast/marks.h"
#include "ptx/fast/tape.h"

enum {
    MOST_VISITS = 1024,
    BUCKETS = 256,
    LIST_BUCKET = BUCKETS - 1,
    LISTS_SEARCHED = 64,
    FIELDS_SEARCHED = 32,
    LIST_WORDS = 128 * 1024
};

/* Accesses in which each thread touches the same bytes. */
typedef struct {
    lk_area *area;
    lk_streak *streak;
    lk_pattern pattern;
    uint32_t older; /* in its bucket, counted from 1 */
    uint32_t bucket;
    bool apart; /* a non-coherent read, which no write may join */
    bool reads_first, reads, writes;
    bool uneven; /* some threads did otherwise than the rest; the last three say who did what */
    lk_active threads; /* all of them */
    lk_threads early_readers, readers, writers;
} visit;

typedef struct lk_visits {
    unsigned count;
    size_t lists_used;
    uint32_t buckets[BUCKETS];
    visit all[MOST_VISITS];
    uint32_t lists[LIST_WORDS];
} visit_table;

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
    return holds_threads(&known->threads.threads, &runner->active.threads) &&
           lists_differ_by(runner, touch->area, old, pattern, &runner->active.threads, 0);
}

static void join(lk_runner *runner, visit *known, bool writes)
{
    const lk_active *active = &runner->active;
    lk_threads *all = &known->threads.threads;
    if (!writes && known->writes && runner->pass == PASS_REHEARSAL &&
        (!runner->skips || runner->note->steers))
        lk_learn(runner, LESSON_NO_REHEARSAL);
    if (!known->uneven && active->id != known->threads.id && !same_threads(all, &active->threads)) {
        known->uneven = true;
        known->early_readers = known->reads_first ? *all : lk_no_threads;
        known->readers = known->reads ? *all : lk_no_threads;
        known->writers = known->writes ? *all : lk_no_threads;
    }
    known->reads |= !writes;
    known->writes |= writes;
    if (!known->uneven)
        return;
    add_threads(all, &active->threads);
    add_threads(writes ? &known->writers : &known->readers, &active->threads);
    if (!writes) {
        lk_threads early = active->threads;
        remove_threads(&early, &known->writers);
        add_threads(&known->early_readers, &early);
    }
}

void lk_visit(lk_runner *runner, const lk_touch *touch)
{
    const lk_pattern *pattern = pattern_of(touch);
    const bool writes = touch->op->kind == OP_STORE, apart = touch->op->flags & FLAG_NON_COHERENT;
    const uint32_t bucket =
        pattern->list
            ? LIST_BUCKET
            : (uint32_t)((touch->area->address + pattern->offset) * UINT64_C(0x9E3779B97F4A7C15) >>
                         56) %
                  LIST_BUCKET;
    const size_t words = pattern->list ? (size_t)runner->tiling->warps * WARP_SIZE : 0;
    visit_table *table = runner->visits =
        lk_runner_part(runner, runner->visits, sizeof *table, offsetof(visit_table, all));
    if (!table)
        return;
    unsigned searched = 0;
    for (uint32_t at = table->buckets[bucket]; at && searched < LISTS_SEARCHED;
         at = table->all[at - 1].older, searched++) {
        if (table->all[at - 1].apart == apart && matches(runner, &table->all[at - 1], touch)) {
            if (table->all[at - 1].pattern.drift != pattern->drift)
                lk_spoil_tape(runner);
            join(runner, &table->all[at - 1], writes);
            return;
        }
    }
    if (table->count == MOST_VISITS || table->lists_used + words > LIST_WORDS)
        lk_settle_visits(runner);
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
    runner->is_crowded |=
        table->count > MOST_VISITS / 4 * 3 || table->lists_used > LIST_WORDS / 4 * 3;
    added->older = table->buckets[added->bucket = bucket];
    table->buckets[bucket] = table->count;
    added->apart = apart;
    added->reads_first = added->reads = !writes;
    added->writes = writes;
    added->uneven = false;
    added->threads = runner->active;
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
    lk_threads late_readers;
    choose_threads(&late_readers, &known->readers, &known->early_readers, false);
    mark_threads(runner, known, USE_READ, &known->readers, &known->writers, false);
    mark_threads(runner, known, USE_WRITE, &known->writers, &known->readers, false);
    mark_threads(runner, known, USE_REREAD, &known->writers, &late_readers, true);
    mark_threads(runner, known, USE_UPDATE, &known->writers, &known->early_readers, true);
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
    const lk_threads *threads = &first->threads.threads;
    uint32_t bytes = first->pattern.size;
    for (unsigned i = 0; later < end && i < FIELDS_SEARCHED; later++, i++) {
        if (later->area == first->area && later->pattern.list && !later->uneven &&
            use_of(later) == use_of(first) && bytes + later->pattern.size <= 64 &&
            same_threads(&later->threads.threads, threads) &&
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
    if (!table)
        return;
    for (visit *each = table->all, *end = each + table->count; each < end; each++) {
        table->buckets[each->bucket] = 0;
        if (each->uneven)
            mark_uneven(runner, each);
        else if (each->area && (runner->tape || !each->pattern.list || !each->writes ||
                                !mark_with_fields(runner, each, each + 1, end)))
            lk_mark_in_streak(runner, each->streak, each->area, use_of(each), &each->pattern,
                              &each->threads);
    }
    table->count = 0;
    table->lists_used = 0;
    runner->is_crowded = false;
}
