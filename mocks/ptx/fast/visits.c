#include "ptx/fast/visits.h"

#include "ptx/fast/marks.h"

enum { LISTS_SEARCHED = 64, LIST_BUCKET = VISIT_BUCKETS - 1 };

static uint64_t offset_of(const lk_runner *runner, const lk_pattern *pattern, unsigned thread)
{
    uint64_t offset = pattern->offset;
    for (unsigned axis = 0; !pattern->list && axis < AXES; axis++)
        offset += (uint64_t)pattern->slope[axis] * runner->team->coordinates[axis][thread];
    return pattern->list ? offset + pattern->list[thread] : offset;
}

LK_WIDEST_VECTORS static void fill_list(const lk_runner *runner, const lk_pattern *pattern,
                                        uint64_t from, const lk_threads *threads, uint32_t *list)
{
    const uint32_t idle = (uint32_t)(offset_of(runner, pattern, first_thread(threads)) - from),
                   base = (uint32_t)(pattern->offset - from);
    const uint32_t a = (uint32_t)pattern->slope[0], b = (uint32_t)pattern->slope[1],
                   c = (uint32_t)pattern->slope[2];
    EACH_LANE (warp, threads->occupied) {
        const unsigned first = warp * WARP_SIZE, lanes = threads->lanes[warp];
        const uint32_t *x = runner->team->coordinates[0] + first,
                       *y = runner->team->coordinates[1] + first,
                       *z = runner->team->coordinates[2] + first;
        uint32_t *own = list + first;
        ALL_LANES (lane) {
            const uint32_t offset = base + a * x[lane] + b * y[lane] + c * z[lane];
            own[lane] = lanes & lk_lane_bits[lane] ? offset : idle;
        }
    }
}

void lk_list_pattern(const lk_runner *runner, lk_pattern *pattern, const lk_threads *threads,
                     uint32_t *list)
{
    const uint64_t from = lk_list_start(offset_of(runner, pattern, first_thread(threads)));
    fill_list(runner, pattern, from, threads, list);
    pattern->offset = from;
    pattern->list = list;
}

static bool matches(const lk_runner *runner, const lk_visit *visit, const lk_area *area,
                    const lk_pattern *pattern)
{
    const lk_pattern *known = &visit->pattern;
    if (visit->area != area || known->size != pattern->size || !known->list != !pattern->list)
        return false;
    if (!pattern->list)
        return known->offset == pattern->offset && known->slope[0] == pattern->slope[0] &&
               known->slope[1] == pattern->slope[1] && known->slope[2] == pattern->slope[2];
    const lk_threads *active = &runner->active.threads;
    const unsigned first = first_thread(active);
    if (!(lanes_in(&visit->threads.threads, first / WARP_SIZE) >> first % WARP_SIZE & 1) ||
        offset_of(runner, known, first) != offset_of(runner, pattern, first) ||
        !holds_threads(&visit->threads.threads, active))
        return false;
    const uint32_t distance = (uint32_t)(known->offset - pattern->offset);
    uint32_t differences = 0;
    EACH_LANE (warp, active->occupied) {
        const uint32_t *a = known->list + warp * WARP_SIZE, *b = pattern->list + warp * WARP_SIZE,
                       lanes = active->lanes[warp];
        ALL_LANES (lane)
            differences |=
                (a[lane] + distance - b[lane]) & (lanes & lk_lane_bits[lane] ? UINT32_MAX : 0);
    }
    return !differences;
}

static void join(const lk_runner *runner, lk_visit *visit, bool writes)
{
    const lk_active *active = &runner->active;
    lk_threads *all = &visit->threads.threads;
    if (!visit->uneven && !(active->whole && visit->threads.whole) &&
        !same_threads(all, &active->threads)) {
        visit->uneven = true;
        visit->early_readers = visit->reads_first ? *all : (lk_threads){0};
        visit->readers = visit->reads ? *all : (lk_threads){0};
        visit->writers = visit->writes ? *all : (lk_threads){0};
    }
    visit->reads |= !writes;
    visit->writes |= writes;
    if (!visit->uneven)
        return;
    add_threads(all, &active->threads);
    add_threads(writes ? &visit->writers : &visit->readers, &active->threads);
    if (!writes) {
        lk_threads early = active->threads;
        remove_threads(&early, &visit->writers);
        add_threads(&visit->early_readers, &early);
    }
}

void lk_visit_area(lk_runner *runner, lk_area *area, const lk_pattern *pattern, bool writes,
                   bool apart)
{
    const uint32_t bucket =
        pattern->list
            ? LIST_BUCKET
            : (uint32_t)((area->address + pattern->offset) * UINT64_C(0x9E3779B97F4A7C15) >> 56) %
                  LIST_BUCKET;
    const size_t words = pattern->list ? (size_t)runner->warps * WARP_SIZE : 0;
    area->changed |= writes;
    unsigned searched = 0;
    for (uint32_t at = runner->buckets[bucket]; at && searched < LISTS_SEARCHED;
         at = runner->visits[at - 1].older, searched++) {
        lk_visit *visit = &runner->visits[at - 1];
        if (visit->apart == apart && matches(runner, visit, area, pattern)) {
            join(runner, visit, writes);
            return;
        }
    }
    if (runner->visit_count == MOST_VISITS || runner->lists_used + words > LIST_WORDS)
        lk_settle_visits(runner, false);
    lk_visit *visit = &runner->visits[runner->visit_count++];
    visit->area = area;
    visit->pattern.offset =
        pattern->offset; /* the whole would have to wait for its fields' stores */
    visit->pattern.size = pattern->size;
    visit->pattern.list = NULL;
    for (unsigned axis = 0; axis < AXES; axis++)
        visit->pattern.slope[axis] = pattern->slope[axis];
    visit->older = runner->buckets[visit->bucket = bucket];
    runner->buckets[bucket] = runner->visit_count;
    visit->apart = apart;
    visit->reads_first = visit->reads = !writes;
    visit->writes = writes;
    visit->uneven = false;
    visit->threads = runner->active;
    if (pattern->list)
        visit->pattern.list = memcpy(runner->lists + runner->lists_used, pattern->list,
                                     words * sizeof *pattern->list);
    runner->lists_used += words;
}

static void mark_threads(lk_runner *runner, const lk_visit *visit, lk_use use,
                         const lk_threads *threads)
{
    if (!threads->occupied)
        return;
    uint32_t list[LK_BLOCK_THREADS];
    lk_pattern pattern = visit->pattern;
    if (pattern.list) {
        const uint32_t idle = pattern.list[first_thread(threads)];
        EACH_LANE (warp, threads->occupied)
            ALL_LANES (lane)
                list[warp * WARP_SIZE + lane] =
                    threads->lanes[warp] >> lane & 1 ? pattern.list[warp * WARP_SIZE + lane] : idle;
        pattern.list = list;
    } else {
        lk_list_pattern(runner, &pattern, threads, list);
    }
    lk_mark_pattern(runner, visit->area, use, &pattern, &(lk_active){.threads = *threads});
}

static void mark_uneven(lk_runner *runner, const lk_visit *visit)
{
    lk_threads only_read = visit->readers, only_wrote = visit->writers, reread = visit->readers,
               updated = visit->early_readers;
    remove_threads(&only_read, &visit->writers);
    remove_threads(&only_wrote, &visit->readers);
    remove_threads(&reread, &visit->early_readers);
    remove_threads(&updated, &only_read);
    mark_threads(runner, visit, USE_READ, &only_read);
    mark_threads(runner, visit, USE_WRITE, &only_wrote);
    mark_threads(runner, visit, USE_REREAD, &reread);
    mark_threads(runner, visit, USE_UPDATE, &updated);
}

static void start_afresh(lk_area *area)
{
    const uint64_t *written = area->bitmaps + area->words;
    uint64_t common = UINT64_MAX;
    for (size_t word = 0; !area->all_defined && word < area->words; word++)
        common &= area->defined[word] |= written[word];
    area->all_defined = common == UINT64_MAX;
    memset(area->bitmaps, 0, 3 * area->words * sizeof *area->bitmaps);
    area->changed = area->marked = false;
}

void lk_settle_visits(lk_runner *runner, bool at_barrier)
{
    for (const lk_visit *visit = runner->visits; visit < runner->visits + runner->visit_count;
         visit++) {
        const lk_area *area = visit->area;
        const lk_use use = !visit->writes       ? USE_READ
                           : !visit->reads      ? USE_WRITE
                           : visit->reads_first ? USE_UPDATE
                                                : USE_REREAD;
        runner->buckets[visit->bucket] = 0;
        if (at_barrier && area->all_defined && !area->changed)
            continue;
        if (visit->uneven)
            mark_uneven(runner, visit);
        else if (visit->pattern.list || visit->threads.fills_box)
            lk_mark_pattern(runner, visit->area, use, &visit->pattern, &visit->threads);
        else
            mark_threads(runner, visit, use, &visit->threads.threads);
    }
    runner->visit_count = 0;
    runner->lists_used = 0;
    for (lk_area *area = runner->variables; at_barrier && area; area = area->next)
        if (area->marked)
            start_afresh(area);
}
