#include "ptx/fast/undo.h"

#include "ptx/fast/patterns.h"
#include "ptx/fast/tape.h"
#include "ptx/shadow/poison.h"

#include <stdlib.h>

/* Copies may take this much and a sixteenth of the buffers' size; or if a rehearsal is faster than
 * they are, only the second. */
enum { MOST_COPIED_BYTES = 16 << 20, FEW_COPIED_BYTES = 256 << 10 };

typedef struct lk_saved_page {
    struct lk_saved_page *older;
    const lk_area *area;
    uint64_t offset, order;
    _Alignas(64) unsigned char bytes[];
} lk_saved_page;

static uint64_t page_bytes(const lk_area *area, uint64_t start)
{
    return area->size - start < LK_PAGE_BYTES ? area->size - start : LK_PAGE_BYTES;
}

/* Every runner finishes its copy before it writes, so the copy finished first saw no write. */
static void save_range(lk_runner *runner, lk_area *area, uint64_t offset, uint64_t end)
{
    for (uint64_t page = offset / LK_PAGE_BYTES; page * LK_PAGE_BYTES < end; page++) {
        uint64_t *known = lk_byte_set_open_page(&area->saved, page / LK_PAGE_BYTES);
        if (known && known[page / 64 % LK_PAGE_WORDS] >> page % 64 & 1)
            continue;
        const uint64_t start = page * LK_PAGE_BYTES, bytes = page_bytes(area, start);
        lk_saved_page *copy = lk_runner_take(runner, sizeof *copy + bytes, false);
        if (!known || !copy) {
            lk_give_up(runner);
            return;
        }
        known[page / 64 % LK_PAGE_WORDS] |= UINT64_C(1) << page % 64;
        memcpy(copy->bytes, area->data + start, bytes);
        *copy =
            (lk_saved_page){runner->saved, area, start, atomic_fetch_add(&runner->team->copies, 1)};
        runner->saved = copy;
        area->saved_pages++;
    }
}

static void save_rows(lk_runner *runner, lk_area *area, const lk_pattern *pattern)
{
    const lk_active *active = &runner->active;
    const int64_t along = pattern->slope[0] * (active->count[0] - 1);
    EACH_ROW(active, y, z)
    {
        const uint64_t row =
            pattern->offset + (uint64_t)(pattern->slope[0] * active->first[0] +
                                         pattern->slope[1] * y + pattern->slope[2] * z);
        save_range(runner, area, row + (uint64_t)(along < 0 ? along : 0),
                   row + (uint64_t)(along < 0 ? 0 : along) + pattern->size);
    }
}

static void save_singly(lk_runner *runner, lk_area *area, const lk_pattern *pattern)
{
    uint32_t room[LK_BLOCK_THREADS];
    const lk_pattern list = lk_as_list(runner, pattern, &runner->active.threads, room);
    uint64_t last = UINT64_MAX;
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const uint64_t offset = list.offset + list.list[warp * WARP_SIZE + lane];
        if (offset / LK_PAGE_BYTES != last)
            save_range(runner, area, offset, offset + list.size);
        last = offset / LK_PAGE_BYTES;
    }
}

static void save_touch(lk_runner *runner, const lk_touch *touch)
{
    lk_area *area = touch->area;
    const lk_team *team = runner->team;
    const uint64_t before = area->saved_pages;
    if (before * LK_PAGE_BYTES >= area->size)
        return;
    if (touch->high - touch->low <=
        (uint64_t)runner->active.warps * LK_PAGE_BYTES / 2 + LK_PAGE_BYTES)
        save_range(runner, area, touch->low, touch->high);
    else if (touch->pattern.list || llabs(touch->pattern.slope[0]) > 256)
        save_singly(runner, area, &touch->pattern);
    else
        save_rows(runner, area, &touch->pattern);
    if (team->may_rehearse && area->saved_pages > before &&
        runner->saved->order * LK_PAGE_BYTES > (team->rehearses_cheaply
                                                    ? FEW_COPIED_BYTES
                                                    : MOST_COPIED_BYTES + runner->area_bytes / 16))
        lk_learn(runner, LESSON_REHEARSAL);
}

typedef struct {
    lk_touch touch;
    const lk_active *active;
} saving;

/* The interpreter needs its own active threads back, should the replay be dropped. */
static bool run_saving(lk_runner *runner, const void *arguments)
{
    const saving *step = arguments;
    const lk_active before = runner->active;
    runner->active = *step->active;
    save_touch(runner, &step->touch);
    runner->active = before;
    return !runner->gave_up;
}

void lk_save_pages(lk_runner *runner, const lk_touch *touch)
{
    save_touch(runner, touch);
    if (!runner->tape)
        return;
    const lk_drift drift = touch->pattern.drift;
    saving step = {*touch, lk_tape_keep_active(runner->tape, &runner->active)};
    lk_tape_keep_list(runner->tape, &step.touch.pattern);
    LK_ADD_STEP(runner->tape, run_saving, step, {&step.touch.pattern.offset, drift},
                {&step.touch.low, drift}, {&step.touch.high, drift});
}

static bool has_poison(const lk_byte_set *bytes, const unsigned char *data, uint64_t start,
                       uint64_t size)
{
    for (uint64_t at = lk_poison_find(data, 0, size); at < size;
         at = lk_poison_find(data, at + 4, size))
        if (lk_byte_set_find(bytes, start + at, start + at + 4, true) < start + at + 4)
            return true;
    return false;
}

/* The first runner to change a byte has a copy of its page, from before. */
bool lk_was_unpoisoned(const lk_runner *runner, const lk_area *area, const lk_byte_set *bytes)
{
    if (lk_byte_set_is_empty(bytes))
        return true;
    size_t step = 0;
    for (const lk_saved_page *page = runner->saved; page; page = page->older) {
        lk_arena_walk(runner->arena, ++step);
        if (page->area == area &&
            has_poison(bytes, page->bytes, page->offset, page_bytes(area, page->offset)))
            return false;
    }
    for (uint64_t at = lk_byte_set_next(bytes, 0, true); at < area->size;) {
        const uint64_t page = at / LK_PAGE_BYTES, start = page * LK_PAGE_BYTES;
        if (lk_byte_set_next(&area->saved, page, true) != page &&
            has_poison(bytes, area->data + start, start, page_bytes(area, start)))
            return false;
        at = lk_byte_set_next(bytes, start + LK_PAGE_BYTES, true);
    }
    return true;
}

static void restore(const lk_saved_page *page, const lk_byte_set *changed)
{
    const uint64_t *bits = lk_byte_set_page(changed, page->offset / LK_PAGE_BYTES);
    unsigned char *data = page->area->data + page->offset;
    if (bits)
        lk_restore_bytes(data, page->bytes, bits);
    else
        memcpy(data, page->bytes, LK_PAGE_BYTES);
}

/* Newest first, so that of several copies of a page the original has the last word. */
void lk_undo(lk_runner *const *runners, unsigned count)
{
    for (;;) {
        lk_runner *newest = NULL;
        for (unsigned i = 0; i < count; i++)
            if (runners[i]->saved && (!newest || runners[i]->saved->order > newest->saved->order))
                newest = runners[i];
        if (!newest)
            return;
        const lk_saved_page *page = newest->saved;
        newest->saved = page->older;
        for (unsigned i = 0; i < count; i++) {
            lk_arena_walk(runners[i]->arena, page->order);
            for (const lk_area *area = runners[i]->areas; area; area = area->next) {
                if (area->region == page->area->region) {
                    restore(page, &area->sets[USE_WRITE]);
                    restore(page, &area->sets[USE_ATOMIC]);
                    restore(page, &area->sets[USE_FLAG_WRITE]);
                    restore(page, &area->sets[USE_EARLIER]);
                }
            }
        }
    }
}
