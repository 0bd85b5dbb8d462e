#include "ptx/fast/marks.h"

#include "ptx/fast/maps.h"
#include "ptx/fast/patterns.h"
#include "ptx/fast/tape.h"

#include <stdlib.h>

enum { LATER_BOXES = 4096, ROWS_PER_LOOK = 8, MOST_RANGES = 96, LEAST_COPIES = 4 };

/* Rows that were read wait for the end, by when a stencil's neighbours have covered most of them.
 */
typedef struct lk_later_box {
    lk_area *area;
    lk_box box;
} later_box;

static void drop_axis(lk_box *box, unsigned axis)
{
    for (; axis < BOX_AXES; axis++) {
        box->stride[axis] = axis + 1 < BOX_AXES ? box->stride[axis + 1] : 0;
        box->count[axis] = axis + 1 < BOX_AXES ? box->count[axis + 1] : 1;
    }
}

/* Rows that touch become one. So do rows that overlap, unless that would hide a conflict. */
static void simplify(lk_box *box)
{
    const bool may_overlap = !lk_is_exclusive(box->use);
    while (box->count[0] > 1 &&
           (box->stride[0] == box->bytes || (may_overlap && box->stride[0] < box->bytes))) {
        box->bytes += box->stride[0] * (box->count[0] - 1);
        drop_axis(box, 0);
    }
    for (unsigned axis = 0; axis + 1 < BOX_AXES && box->count[axis + 1] > 1;) {
        const uint64_t stride = box->stride[axis], span = stride * box->count[axis],
                       outer = box->stride[axis + 1];
        if (!stride || (outer != span && !(may_overlap && outer < span && outer % stride == 0))) {
            axis++;
            continue;
        }
        box->count[axis] += outer / stride * (box->count[axis + 1] - 1);
        drop_axis(box, axis + 1);
    }
}

static void add_axis(lk_box *box, int64_t slope, uint64_t first, uint64_t count)
{
    box->offset += (uint64_t)slope * (first + (slope < 0 ? count - 1 : 0));
    if (count == 1)
        return;
    unsigned at = BOX_AXES - 1;
    for (; at > 0 && (box->count[at - 1] == 1 || box->stride[at - 1] > (uint64_t)llabs(slope));
         at--) {
        box->stride[at] = box->stride[at - 1];
        box->count[at] = box->count[at - 1];
    }
    box->stride[at] = (uint64_t)llabs(slope);
    box->count[at] = count;
}

static lk_box box_of(const lk_streak *streak)
{
    lk_box box = {streak->pattern.offset, streak->pattern.size, {0}, {1, 1, 1, 1}, streak->use};
    for (unsigned axis = 0; axis < AXES; axis++)
        if (streak->pattern.slope[axis] || lk_is_exclusive(streak->use))
            add_axis(&box, streak->pattern.slope[axis], streak->first[axis], streak->count[axis]);
    add_axis(&box, (int64_t)streak->step, 0, streak->times);
    simplify(&box);
    return box;
}

/* How many of these rows, from the first on, have been read already. */
static uint64_t rows_read(const lk_area *area, const lk_box *box, uint64_t offset, uint64_t rows)
{
    const uint64_t end = offset + (rows - 1) * box->stride[0] + box->bytes,
                   known = lk_byte_set_find(&area->sets[USE_READ], offset, end, false) - offset;
    return known < box->bytes ? 0 : (known - box->bytes) / box->stride[0] + 1;
}

static void mark_rows(lk_runner *runner, lk_pen *pen, const lk_box *box, unsigned axis,
                      uint64_t offset)
{
    const uint64_t stride = box->stride[0];
    if (axis == 0 && stride > box->bytes && stride <= 64 && !(stride & (stride - 1))) {
        lk_mark_comb(runner, pen->area, box->use, offset, stride * (box->count[0] - 1) + box->bytes,
                     lk_teeth(offset, low_bits((unsigned)box->bytes), stride));
        return;
    }
    if (axis == 0 && stride > box->bytes && stride <= LK_WIDEST_COMB && box->count[0] >= 128) {
        lk_mark_fields(runner, pen->area, box, offset);
        return;
    }
    for (uint64_t i = 0, next_look = 0; i < box->count[axis]; i++, offset += box->stride[axis]) {
        if (axis == 0 && i == next_look && box->use == USE_READ && box->count[0] > ROWS_PER_LOOK &&
            stride < LK_PAGE_BYTES) {
            const uint64_t read = rows_read(pen->area, box, offset, box->count[0] - i);
            next_look = i + (read || i == 0 ? read + 1 : ROWS_PER_LOOK + i);
            if (read >= box->count[0] - i)
                return;
            i += read;
            offset += read * stride;
        }
        if (axis > 0)
            mark_rows(runner, pen, box, axis - 1, offset);
        else if (offset % 64 + box->bytes < 64)
            lk_pen_add(runner, pen, offset, low_bits((unsigned)box->bytes));
        else
            lk_mark_range(runner, pen->area, box->use, offset, box->bytes);
    }
}

static void mark_box(lk_runner *runner, lk_area *area, const lk_box *box)
{
    lk_pen pen = {area, box->use, 0, 0};
    mark_rows(runner, &pen, box, BOX_AXES - 1, box->offset);
    lk_pen_lift(runner, &pen);
}

static int longest_rows_first(const void *a, const void *b)
{
    const uint64_t first = ((const later_box *)a)->box.bytes,
                   second = ((const later_box *)b)->box.bytes;
    return (first < second) - (first > second);
}

static void mark_later_boxes(lk_runner *runner)
{
    if (runner->later_count > 1)
        qsort(runner->later, runner->later_count, sizeof *runner->later, longest_rows_first);
    for (unsigned i = 0; i < runner->later_count; i++) {
        const later_box *each = &runner->later[i];
        uint64_t end = each->box.offset + each->box.bytes;
        for (unsigned axis = 0; axis < BOX_AXES; axis++)
            end += each->box.stride[axis] * (each->box.count[axis] - 1);
        if (lk_byte_set_find(&each->area->sets[USE_READ], each->box.offset, end, false) < end)
            mark_box(runner, each->area, &each->box);
    }
    runner->later_count = 0;
}

static void close_box(lk_runner *runner, lk_area *area, const lk_box *box)
{
    const bool waits = box->use == USE_READ && box->count[0] > 1;
    if (waits && !runner->later)
        runner->later = lk_runner_take(runner, LATER_BOXES * sizeof *runner->later, false);
    if (!waits || !runner->later) {
        mark_box(runner, area, box);
        return;
    }
    if (runner->later_count == LATER_BOXES)
        mark_later_boxes(runner);
    runner->later[runner->later_count++] = (later_box){area, *box};
}

/* The next field of a structure or the next round of a loop tends to go on where an open box ends.
 */
static bool join(lk_box *open, const lk_box *box)
{
    const uint64_t end = open->offset + open->bytes, new_end = box->offset + box->bytes;
    if (open->use != box->use ||
        (lk_is_exclusive(box->use) ? box->offset != end && new_end != open->offset
                                   : box->offset > end || open->offset > new_end))
        return false;
    for (unsigned axis = 0; axis < BOX_AXES; axis++)
        if (open->stride[axis] != box->stride[axis] || open->count[axis] != box->count[axis])
            return false;
    open->offset = box->offset < open->offset ? box->offset : open->offset;
    open->bytes = (new_end > end ? new_end : end) - open->offset;
    simplify(open);
    return true;
}

/* Closes the rows along an axis that come before the first of `count`, and those after them. */
static void trim_box(lk_runner *runner, lk_area *area, lk_box *box, unsigned axis, uint64_t first,
                     uint64_t count)
{
    lk_box before = *box, after = *box;
    before.count[axis] = first;
    after.count[axis] -= first + count;
    after.offset += (first + count) * box->stride[axis];
    box->offset += first * box->stride[axis];
    box->count[axis] = count;
    if (before.count[axis])
        close_box(runner, area, &before);
    if (after.count[axis])
        close_box(runner, area, &after);
}

/* Two tapes may have the two halves of nearly the same rows, which can be joined without the rest.
 */
static void trim_to_common_rows(lk_runner *runner, lk_area *area, lk_box *left, lk_box *right)
{
    enum { LEAST_ROWS = 16 };
    unsigned top = 0;
    while (top + 1 < BOX_AXES && left->count[top + 1] > 1)
        top++;
    const int64_t stride = (int64_t)left->stride[top], rows = (int64_t)left->count[top],
                  gap = (int64_t)(right->offset - left->offset - left->bytes);
    bool alike = left->use == right->use && rows >= LEAST_ROWS && stride > 0;
    for (unsigned axis = 0; alike && axis < BOX_AXES; axis++)
        alike = left->stride[axis] == right->stride[axis] &&
                (axis == top || left->count[axis] == right->count[axis]);
    if (!alike || gap % stride)
        return;
    const int64_t shift = gap / stride, first = shift > 0 ? shift : 0,
                  last = shift + (int64_t)right->count[top], end = last < rows ? last : rows;
    if (end - first < LEAST_ROWS || end - first < rows / 2)
        return;
    trim_box(runner, area, left, top, (uint64_t)first, (uint64_t)(end - first));
    trim_box(runner, area, right, top, (uint64_t)(first - shift), (uint64_t)(end - first));
}

static void open_box(lk_runner *runner, lk_area *area, lk_box box)
{
    for (unsigned i = area->box_count; i-- > 0;) {
        if (box.count[0] > 1) {
            trim_to_common_rows(runner, area, &box, &area->boxes[i]);
            trim_to_common_rows(runner, area, &area->boxes[i], &box);
        }
        if (join(&box, &area->boxes[i])) {
            area->boxes[i] = area->boxes[--area->box_count];
            i = area->box_count;
        }
    }
    unsigned at = area->box_count;
    if (at == OPEN_BOXES) {
        at = area->next_box++ % OPEN_BOXES;
        close_box(runner, area, &area->boxes[at]);
    } else {
        area->box_count++;
    }
    area->boxes[at] = box;
}

static void close_streak(lk_runner *runner, lk_streak *streak)
{
    if (streak->area)
        open_box(runner, streak->area, box_of(streak));
    streak->area = NULL;
}

SPECIALISED void mark_masked_rows_of(lk_runner *runner, lk_area *area, lk_use use,
                                     const lk_pattern *pattern, const lk_threads *threads,
                                     uint32_t size)
{
    const unsigned row_warps = runner->tiling->shape[0] / WARP_SIZE, each = 64 / size;
    uint64_t words[LK_BLOCK_WARPS * 4];
    for (unsigned warp = 0; warp < runner->tiling->warps; warp++)
        for (unsigned part = 0; part < size / 2; part++)
            words[warp * size / 2 + part] =
                lk_bytes_of_lanes((uint64_t)threads->lanes[warp] >> part * each % 64, size);
    for (unsigned warp = 0; warp < LK_BLOCK_WARPS; warp += row_warps)
        if (threads->occupied >> warp & low_bits(row_warps))
            lk_mark_bits(runner, area, use, lk_offset_of(runner, pattern, warp * WARP_SIZE),
                         words + warp * size / 2, row_warps * size / 2);
}

/* Returns whether the threads, which fill no box, have elements in rows of whole warps. */
LK_WIDEST_VECTORS static bool mark_masked_rows(lk_runner *runner, lk_area *area, lk_use use,
                                               const lk_pattern *pattern, const lk_threads *threads)
{
    if (pattern->list || pattern->slope[0] != pattern->size ||
        runner->tiling->shape[0] % WARP_SIZE || (pattern->size != 4 && pattern->size != 8))
        return false;
    if (pattern->size == 4)
        mark_masked_rows_of(runner, area, use, pattern, threads, 4);
    else
        mark_masked_rows_of(runner, area, use, pattern, threads, 8);
    return true;
}

LK_WIDEST_VECTORS static void mark_list(lk_runner *runner, lk_area *area, lk_use use,
                                        const lk_pattern *pattern, const lk_threads *threads)
{
    const uint32_t size = pattern->size, shift = first_lane(size);
    uint64_t start = 0, end = 0, singles = 0;
    unsigned char *map = lk_map_for(runner, area, use, pattern);
    lk_pen pen = {area, use, 0, 0};
    EACH_LANE (warp, threads->occupied) {
        const uint32_t *list = pattern->list + warp * WARP_SIZE, lanes = threads->lanes[warp];
        const lk_runs runs = lanes == UINT32_MAX && lk_is_row(list, size)
                                 ? (lk_runs){1, UINT32_MAX >> 1}
                                 : lk_find_runs(list, lanes, size);
        if (runs.starts) {
            singles += runs.starts > 1 ? WARP_SIZE : 0;
            EACH_LANE (lane, runs.starts) {
                if (map && runs.starts > 1) {
                    memset(map + (list[lane] >> shift), UINT8_MAX, lk_run_length(runs, lane));
                    continue;
                }
                if (pattern->offset + list[lane] != end) {
                    lk_mark_range(runner, area, use, start, end - start);
                    start = end = pattern->offset + list[lane];
                }
                end += size * lk_run_length(runs, lane);
            }
        } else if (map && lanes == UINT32_MAX) {
            _Pragma("GCC unroll 8") for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                lk_mark_in_map(map, list[lane] >> shift);
        } else if (map) {
            EACH_LANE (lane, lanes)
                lk_mark_in_map(map, list[lane] >> shift);
        } else {
            singles += WARP_SIZE;
            EACH_LANE (lane, lanes)
                lk_pen_add(runner, &pen, pattern->offset + list[lane], low_bits(size));
        }
    }
    lk_mark_range(runner, area, use, start, end - start);
    lk_pen_lift(runner, &pen);
    area->scattered[use == USE_ATOMIC] += singles;
}

SPECIALISED void start_streak(lk_streak *streak, lk_area *area, lk_use use,
                              const lk_pattern *pattern, const lk_active *active)
{
    streak->area = area;
    streak->use = use;
    streak->pattern.offset = streak->last = pattern->offset;
    streak->pattern.size = pattern->size;
    for (unsigned axis = 0; axis < AXES; axis++)
        streak->pattern.slope[axis] = pattern->slope[axis];
    streak->active_id = active->id;
    streak->step = 0;
    streak->times = 1;
    memcpy(streak->first, active->first, sizeof streak->first);
    memcpy(streak->count, active->count, sizeof streak->count);
}

/* Where all threads share one element, it does not matter which of them are active. */
SPECIALISED bool is_box(lk_use use, const lk_pattern *pattern, const lk_active *active)
{
    return !pattern->list && (active->fills_box || (lk_is_point(pattern) && !lk_is_exclusive(use)));
}

void lk_mark_at_once(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                     const lk_active *active)
{
    if (runner->tape)
        lk_tape_mark(runner->tape, area, use, pattern, active);
    if (!active->fills_box && mark_masked_rows(runner, area, use, pattern, &active->threads))
        return;
    if (!is_box(use, pattern, active)) {
        uint32_t room[LK_BLOCK_THREADS];
        const lk_pattern list = lk_as_list(runner, pattern, &active->threads, room);
        mark_list(runner, area, use, &list, &active->threads);
        return;
    }
    lk_streak once;
    start_streak(&once, area, use, pattern, active);
    const lk_box box = box_of(&once);
    mark_box(runner, area, &box);
}

void lk_mark_in_streak(lk_runner *runner, lk_streak *streak, lk_area *area, lk_use use,
                       const lk_pattern *pattern, const lk_active *active)
{
    if (!is_box(use, pattern, active)) {
        lk_mark_at_once(runner, area, use, pattern, active);
        return;
    }
    if (runner->tape)
        lk_tape_mark(runner->tape, area, use, pattern, active);
    const uint64_t step = pattern->offset - streak->last;
    const int64_t *known = streak->pattern.slope;
    if (streak->area == area && streak->use == use && streak->active_id == active->id &&
        (streak->times == 1 || step == streak->step) && known[0] == pattern->slope[0] &&
        known[1] == pattern->slope[1] && known[2] == pattern->slope[2]) {
        streak->step = step;
        streak->last = pattern->offset;
        streak->times++;
        return;
    }
    close_streak(runner, streak);
    start_streak(streak, area, use, pattern, active);
}

static void repeat_box(lk_runner *runner, lk_area *area, lk_box box, const int64_t steps[WAYS],
                       const uint64_t counts[WAYS], unsigned way)
{
    for (; way < WAYS && (counts[way] == 1 || box.count[BOX_AXES - 1] == 1); way++) {
        add_axis(&box, steps[way], 0, counts[way]);
        simplify(&box);
    }
    if (way == WAYS)
        open_box(runner, area, box);
    for (uint64_t i = 0; way < WAYS && i < counts[way]; i++, box.offset += (uint64_t)steps[way])
        repeat_box(runner, area, box, steps, counts, way + 1);
}

/* Joins the threads' elements in their order. Returns how many ranges there are, or 0 for too many.
 */
static unsigned find_ranges(const lk_runner *runner, lk_use use, const lk_pattern *pattern,
                            const lk_threads *threads, uint64_t ranges[MOST_RANGES][2])
{
    unsigned count = 0;
    EACH_THREAD(threads, warp, lane)
    {
        const uint64_t offset = lk_offset_of(runner, pattern, warp * WARP_SIZE + lane);
        uint64_t *last = ranges[count - (count > 0)];
        if (count > 0 && offset == last[1]) {
            last[1] += pattern->size;
        } else if (count == 0 || lk_is_exclusive(use) || offset < last[0] || offset > last[1]) {
            if (count == MOST_RANGES)
                return 0;
            ranges[count][0] = offset;
            ranges[count++][1] = offset + pattern->size;
        }
    }
    return count;
}

void lk_mark_repeated(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                      const lk_active *active, const int64_t steps[WAYS],
                      const uint64_t counts[WAYS])
{
    const uint64_t copies = counts[0] * counts[1] * counts[2];
    lk_pattern line = *pattern;
    if (is_box(use, pattern, active) ||
        (copies >= LEAST_COPIES && lk_as_line(runner, pattern, active, &line))) {
        lk_streak once;
        start_streak(&once, area, use, &line, active);
        repeat_box(runner, area, box_of(&once), steps, counts, 0);
        return;
    }
    uint64_t ranges[MOST_RANGES][2];
    const unsigned count =
        copies >= LEAST_COPIES ? find_ranges(runner, use, pattern, &active->threads, ranges) : 0;
    for (unsigned i = 0; i < count; i++)
        repeat_box(runner, area,
                   (lk_box){ranges[i][0], ranges[i][1] - ranges[i][0], {0}, {1, 1, 1, 1}, use},
                   steps, counts, 0);
    for (uint64_t i = 0; count == 0 && i < copies; i++) {
        lk_pattern copy = *pattern;
        for (uint64_t way = 0, left = i; way < WAYS; left /= counts[way++])
            copy.offset += (uint64_t)steps[way] * (left % counts[way]);
        lk_mark_at_once(runner, area, use, &copy, active);
    }
}

void lk_close_marks(lk_runner *runner)
{
    for (const lk_fast_frame *frame = runner->frames; frame; frame = frame->next)
        for (uint32_t site = 0; site < frame->plan->site_count; site++)
            close_streak(runner, &frame->sites[site].streak);
    for (lk_area *area = runner->areas; area; area = area->next)
        while (area->box_count > 0)
            close_box(runner, area, &area->boxes[--area->box_count]);
    mark_later_boxes(runner);
}
