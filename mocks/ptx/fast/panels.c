#include "ptx/fast/panels.h"

#include "ptx/fast/eights.h"
#include "ptx/fast/fields.h"
#include "ptx/fast/transfer.h"
#include "ptx/fast/transpose.h"

#include <stdlib.h>

enum { PANEL_BYTES = 64, MOST_PANELS = 48, LEAST_THREADS = 64, TRIAL_USES = 2 };

typedef struct {
    lk_area *area;          /* NULL if it is free */
    lk_pattern pattern;     /* of its first element */
    uint32_t held, changed; /* a bit for each element */
    unsigned uses;          /* the first few go to memory, since no more may follow */
    uint64_t last_use;
    unsigned char *rooms[2]; /* for elements of 4 and of 8 bytes */
    lk_active active;
} panel;

typedef struct lk_panels {
    unsigned count; /* those after are free */
    uint64_t uses;
    panel all[MOST_PANELS];
} panels;

/* A row more, so that the elements do not meet in the cache. */
static size_t pitch_of(const lk_runner *runner, const panel *one)
{
    return (size_t)runner->tiling->warps * WARP_SIZE * one->pattern.size + LINE_BYTES;
}

static unsigned char *lanes_in(lk_runner *runner, panel *one, unsigned element)
{
    unsigned char **room = &one->rooms[one->pattern.size == 8];
    *room =
        lk_runner_part(runner, *room, pitch_of(runner, one) * PANEL_BYTES / one->pattern.size, 0);
    return *room ? *room + element * pitch_of(runner, one) : NULL;
}

static void transpose(lk_runner *runner, panel *one, unsigned first, unsigned count, bool loads)
{
    const lk_pattern *pattern = &one->pattern;
    lk_transpose(runner,
                 (lk_transposition){&one->active,
                                    one->area->data + (int64_t)pattern->offset +
                                        (size_t)first * pattern->size,
                                    {pattern->slope[0], pattern->slope[1], pattern->slope[2]},
                                    lanes_in(runner, one, first),
                                    pitch_of(runner, one),
                                    count,
                                    pattern->size,
                                    loads},
                 pattern->drift);
}

static void write_back(lk_runner *runner, panel *one)
{
    while (one->changed) {
        const unsigned first = first_lane(one->changed),
                       count = first_lane(~(one->changed >> first));
        transpose(runner, one, first, count, false);
        one->changed &= UINT32_MAX << (first + count);
    }
}

static void drop(lk_runner *runner, panel *one)
{
    if (!one->area)
        return;
    write_back(runner, one);
    one->area->panel_count--;
    one->area = NULL;
}

void lk_drop_panels(lk_runner *runner)
{
    while (runner->panels && runner->panels->count > 0)
        drop(runner, &runner->panels->all[--runner->panels->count]);
}

/* Whether a thread may rightly come to bytes that another has stored. */
static bool may_be_shared(const lk_runner *runner, const lk_area *area)
{
    return area->may_write &&
           ((area->may_read && runner->tiling->whole_blocks) ||
            runner->lessons & (LESSON_TURNS | LESSON_CELLS | LESSON_UNWRITTEN) ||
            runner->attempt->kernel->traits & (TRAIT_GLOBAL_ATOMICS | TRAIT_ORDERS_FINELY));
}

static bool is_suitable(const lk_runner *runner, const lk_touch *touch, unsigned bytes)
{
    const lk_op *op = touch->op;
    const lk_active *active = &runner->active;
    bool is = op->kind != OP_ATOMIC && !(op->flags & (FLAG_STRONG | FLAG_GUESS)) &&
              !touch->pattern.list && bytes >= 4 &&
              llabs(touch->pattern.slope[0]) > (int64_t)MOST_FIELDS * bytes && active->fills_box &&
              active->count[0] >= EIGHT && active->total >= LEAST_THREADS &&
              !may_be_shared(runner, touch->area);
    for (unsigned i = 0; i < op->elements; i++)
        is &= op->operand[i + (op->kind == OP_STORE)].wide == (bytes == 8);
    return is;
}

/* Whether each thread's elements in the two are equally far apart. */
static bool is_parallel(const panel *one, const lk_pattern *pattern)
{
    return one->pattern.size == pattern->size && one->pattern.drift == pattern->drift &&
           memcmp(one->pattern.slope, pattern->slope, sizeof pattern->slope) == 0;
}

static panel *free_panel(lk_runner *runner)
{
    panels *open = runner->panels;
    panel *oldest = open->all;
    for (panel *each = open->all; each < open->all + open->count; each++) {
        if (!each->area)
            return each;
        oldest = each->last_use < oldest->last_use ? each : oldest;
    }
    if (open->count < MOST_PANELS)
        return &open->all[open->count++];
    drop(runner, oldest);
    return oldest;
}

/* It continues the panel `beside`, if there is one; the walk has then left the one before that. */
static panel *add_panel(lk_runner *runner, const lk_touch *touch, lk_pattern pattern,
                        const panel *beside)
{
    const bool is_proven = beside && beside->uses > TRIAL_USES;
    const int64_t step = !beside                                                  ? 0
                         : (int64_t)(pattern.offset - beside->pattern.offset) < 0 ? -PANEL_BYTES
                                                                                  : PANEL_BYTES;
    if (beside)
        pattern.offset = beside->pattern.offset + (uint64_t)step;
    else if (pattern.slope[0] % LINE_BYTES == 0)
        pattern.offset -= (touch->low + pattern.offset - touch->pattern.offset) % LINE_BYTES;
    for (panel *each = runner->panels->all; each < runner->panels->all + runner->panels->count;
         each++) {
        const int64_t behind = (int64_t)(pattern.offset - each->pattern.offset);
        if (each->area == touch->area && is_parallel(each, &pattern) &&
            (behind == 2 * step || llabs(behind) < PANEL_BYTES))
            drop(runner, each);
    }
    panel *added = free_panel(runner);
    added->area = touch->area;
    added->pattern = pattern;
    added->held = 0;
    added->uses = is_proven ? TRIAL_USES : 0;
    added->active = runner->active;
    touch->area->panel_count++;
    return added;
}

/* No other panel then has a thread's element of a buffer that may change. */
static panel *panel_for(lk_runner *runner, const lk_touch *touch, const lk_pattern *pattern)
{
    panel *found = NULL, *beside = NULL;
    for (panel *each = runner->panels->all; each < runner->panels->all + runner->panels->count;
         each++) {
        if (each->area != touch->area)
            continue;
        const uint64_t within = pattern->offset - each->pattern.offset;
        if (is_parallel(each, pattern) && each->active.id == runner->active.id) {
            found = within < PANEL_BYTES ? each : found;
            beside = within + PANEL_BYTES < (uint64_t)3 * PANEL_BYTES ? each : beside;
        } else if (touch->area->may_write && !is_parallel(each, pattern)) {
            drop(runner, each);
        }
    }
    return found ? found : add_panel(runner, touch, *pattern, beside);
}

/* It reads more than the access does, which has to lie in the buffer too. */
static void fill(lk_runner *runner, const lk_touch *touch, panel *one)
{
    const int64_t shift = (int64_t)(one->pattern.offset - touch->pattern.offset),
                  low = (int64_t)touch->low + shift,
                  spare = (int64_t)(touch->area->size - touch->high + touch->pattern.size) - shift -
                          PANEL_BYTES;
    if (low < 0 || spare < 0)
        return;
    if (runner->tape)
        lk_limit_drift(runner->tape, one->pattern.drift, -low, spare);
    write_back(runner, one);
    transpose(runner, one, 0, PANEL_BYTES / one->pattern.size, true);
    one->held = UINT32_MAX;
}

static void move_element(lk_runner *runner, const lk_touch *touch, const lk_pattern *pattern,
                         unsigned i)
{
    const bool loads = touch->op->kind == OP_LOAD, wide = pattern->size == 8;
    panel *one = panel_for(runner, touch, pattern);
    const unsigned element = (unsigned)(pattern->offset - one->pattern.offset) / pattern->size;
    const uint32_t bit = lk_lane_bits[element],
                   all = (uint32_t)low_bits(PANEL_BYTES / pattern->size);
    const int32_t *in_line = lk_warps_in_line[wide];
    const lk_rows rows = {lanes_in(runner, one, element), in_line, 0};
    if (!rows.start)
        return;
    one->last_use = ++runner->panels->uses;
    one->uses++;
    if (!loads) {
        const lk_value *value = lanes_of(runner, touch->op->operand[1 + i]);
        lk_transfer_rows(
            runner, wide, rows,
            (lk_rows){(unsigned char *)value->lanes, value->at, drift_of_lanes(value)});
        one->held |= bit;
        one->changed |= bit;
        if (one->changed == all)
            write_back(runner, one);
        return;
    }
    if (!(one->held & bit) && one->uses > TRIAL_USES)
        fill(runner, touch, one);
    if (!(one->held & bit))
        transpose(runner, one, element, 1, true);
    one->held |= bit;
    lk_transfer_rows(runner, wide, (lk_rows){lk_open_result(runner, touch->op, i), in_line, 0},
                     rows);
}

bool lk_try_panels(lk_runner *runner, const lk_touch *touch)
{
    const unsigned bytes = type_bytes(touch->op->type);
    if (!is_suitable(runner, touch, bytes)) {
        for (unsigned i = 0; touch->area->may_write && touch->area->panel_count; i++)
            if (runner->panels->all[i].area == touch->area)
                drop(runner, &runner->panels->all[i]);
        return false;
    }
    runner->panels = lk_runner_part(runner, runner->panels, sizeof(panels), sizeof(panels));
    lk_finish_pending(runner);
    lk_pattern pattern = touch->pattern;
    pattern.size = bytes;
    for (unsigned i = 0; i < touch->op->elements && !runner->gave_up; i++, pattern.offset += bytes)
        move_element(runner, touch, &pattern, i);
    return true;
}
