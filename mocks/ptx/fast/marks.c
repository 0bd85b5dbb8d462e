#include "ptx/fast/marks.h"

#include "ptx/fast/boxes.h"
#include "ptx/fast/maps.h"
#include "ptx/fast/patterns.h"
#include "ptx/fast/tape.h"

enum { MOST_BOXES = 96, LEAST_COPIES = 4 };

static lk_box box_of(const lk_streak *streak)
{
    lk_box box = {streak->pattern.offset, streak->pattern.size, {0}, {1, 1, 1, 1}, streak->use};
    for (unsigned axis = 0; axis < AXES; axis++)
        if (streak->pattern.slope[axis] || lk_is_exclusive(streak->use))
            lk_add_axis(&box, streak->pattern.slope[axis], streak->first[axis],
                        streak->count[axis]);
    lk_add_axis(&box, (int64_t)streak->step, 0, streak->times);
    lk_simplify_box(&box);
    return box;
}

static void close_streak(lk_runner *runner, lk_streak *streak)
{
    if (streak->area)
        lk_open_box(runner, streak->area, box_of(streak));
    streak->area = NULL;
}

/* Rows that follow closely, and start alike in their words, are marked together. */
SPECIALISED void mark_masked_rows_of(lk_runner *runner, lk_area *area, lk_use use,
                                     const lk_pattern *pattern, const lk_threads *threads,
                                     uint32_t size, unsigned row_warps)
{
    enum { MOST_WORDS = LK_BLOCK_WARPS * 4, WIDEST_GAP = 4 };
    const unsigned rows = runner->tiling->shape[1], row_words = row_warps * size / 2;
    const uint64_t pitch = (uint64_t)pattern->slope[1];
    uint64_t bytes[MOST_WORDS], words[MOST_WORDS], start = 0;
    unsigned count = 0;
    LK_INDEPENDENT for (unsigned i = 0; i < LK_BLOCK_WARPS * size / 2; i++) bytes[i] =
        lk_bytes_of_lanes(lk_word_at((const char *)threads->lanes + i * (8 / size), 8 / size),
                          size);
    for (uint32_t z = 0, row = 0, warps = threads->occupied; warps; z++) {
        uint64_t offset = pattern->offset + (uint64_t)pattern->slope[2] * z;
        for (uint32_t y = 0; y < rows && warps; y++, row++, offset += pitch) {
            const bool is_idle = !(warps & low_bits(row_warps));
            warps = (uint32_t)((uint64_t)warps >> row_warps);
            if (is_idle)
                continue;
            const uint64_t at = offset - start;
            if (count &&
                (at % 64 || at / 64 - count > WIDEST_GAP || at / 64 + row_words > MOST_WORDS)) {
                lk_mark_bits(runner, area, use, start, words, count);
                count = 0;
            }
            if (count == 0) {
                start = offset;
                lk_clear_bytes(words, sizeof words);
            }
            count = (unsigned)((offset - start) / 64);
            lk_copy_short((unsigned char *)(words + count),
                          (unsigned char *)(bytes + row * row_words), row_words * sizeof *words);
            count += row_words;
        }
    }
    lk_mark_bits(runner, area, use, start, words, count);
}

/* Returns whether the threads, which fill no box, have elements in rows of whole warps. */
LK_WIDEST_VECTORS static bool mark_masked_rows(lk_runner *runner, lk_area *area, lk_use use,
                                               const lk_pattern *pattern, const lk_threads *threads)
{
    if (pattern->list || pattern->slope[0] != pattern->size ||
        runner->tiling->shape[0] % WARP_SIZE || (pattern->size != 4 && pattern->size != 8))
        return false;
    const unsigned row_warps = runner->tiling->shape[0] / WARP_SIZE;
    if (pattern->size == 4 && row_warps == 1)
        mark_masked_rows_of(runner, area, use, pattern, threads, 4, 1);
    else if (pattern->size == 4)
        mark_masked_rows_of(runner, area, use, pattern, threads, 4, row_warps);
    else if (row_warps == 1)
        mark_masked_rows_of(runner, area, use, pattern, threads, 8, 1);
    else
        mark_masked_rows_of(runner, area, use, pattern, threads, 8, row_warps);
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
    lk_mark_box(runner, area, &box);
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

/* Returns whether the range goes on evenly from the rows, and is now their last. */
static bool add_row(lk_box *rows, uint64_t offset, uint64_t bytes)
{
    if (rows->bytes != bytes || offset <= rows->offset || rows->count[0] == UINT16_MAX ||
        (rows->count[0] > 1 && offset != rows->offset + rows->count[0] * rows->stride[0]))
        return false;
    rows->stride[0] = (offset - rows->offset) / rows->count[0];
    rows->count[0]++;
    return true;
}

static void mark_gathered_rows(lk_runner *runner, const lk_row_pen *pen)
{
    const lk_box *rows = &pen->rows;
    if (rows->bytes)
        lk_mark_at_once(runner, pen->area, pen->use,
                        &(lk_pattern){rows->offset,
                                      {(int64_t)rows->stride[0]},
                                      NULL,
                                      (uint32_t)rows->bytes,
                                      pen->area->logged_drift},
                        &(lk_active){.fills_box = true, .count = {(uint16_t)rows->count[0], 1, 1}});
}

static void end_row(lk_runner *runner, lk_row_pen *pen)
{
    if (!pen->bytes || add_row(&pen->rows, pen->start, pen->bytes))
        return;
    mark_gathered_rows(runner, pen);
    pen->rows = (lk_box){pen->start, pen->bytes, {0}, {1, 1, 1, 1}, pen->use};
}

void lk_row_pen_lift(lk_runner *runner, lk_row_pen *pen)
{
    end_row(runner, pen);
    mark_gathered_rows(runner, pen);
    pen->rows.bytes = pen->bytes = 0;
}

void lk_row_pen_add(lk_runner *runner, lk_row_pen *pen, lk_area *area, uint64_t offset,
                    uint32_t bytes)
{
    if (area != pen->area)
        lk_row_pen_lift(runner, pen);
    pen->area = area;
    if (offset != pen->start + pen->bytes) {
        end_row(runner, pen);
        pen->start = offset;
        pen->bytes = 0;
    }
    pen->bytes += bytes;
}

/* Adds a range to the last box, or else as a new one. Returns how many there are then, or 0 for too
 * many. */
static unsigned add_to_boxes(lk_box *boxes, unsigned count, lk_use use, uint64_t offset,
                             uint64_t bytes)
{
    if (count > 0 && add_row(&boxes[count - 1], offset, bytes))
        return count;
    if (count == MOST_BOXES)
        return 0;
    boxes[count] = (lk_box){offset, bytes, {0}, {1, 1, 1, 1}, use};
    return count + 1;
}

/* Joins the threads' elements in their order. Returns as add_to_boxes does. */
LK_WIDEST_VECTORS static unsigned find_boxes(const lk_runner *runner, lk_use use,
                                             const lk_pattern *pattern, const lk_threads *threads,
                                             lk_box boxes[MOST_BOXES])
{
    uint32_t room[LK_BLOCK_THREADS];
    const lk_pattern list = lk_as_list(runner, pattern, threads, room);
    unsigned count = 0;
    uint64_t start = lk_offset_of(runner, &list, first_thread(threads)), end = start;
    EACH_LANE (warp, threads->occupied) {
        const uint32_t *offsets = list.list + warp * WARP_SIZE;
        const lk_runs runs = lk_cut_into_runs(offsets, threads->lanes[warp], list.size);
        EACH_LANE (lane, runs.starts) {
            const uint64_t first = list.offset + offsets[lane],
                           after = first + (uint64_t)list.size * lk_run_length(runs, lane);
            if (first != end && (lk_is_exclusive(use) || first < start || first > end)) {
                count = add_to_boxes(boxes, count, use, start, end - start);
                if (count == 0)
                    return 0;
                start = end = first;
            }
            end = after > end ? after : end;
        }
    }
    return add_to_boxes(boxes, count, use, start, end - start);
}

void lk_mark_repeated(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                      const lk_active *active, const int64_t steps[WAYS],
                      const uint64_t counts[WAYS])
{
    const uint64_t copies = counts[0] * counts[1] * counts[2];
    if (is_box(use, pattern, active)) {
        lk_streak once;
        start_streak(&once, area, use, pattern, active);
        lk_repeat_box(runner, area, box_of(&once), steps, counts, 0);
        return;
    }
    lk_box boxes[MOST_BOXES];
    const unsigned count =
        copies >= LEAST_COPIES ? find_boxes(runner, use, pattern, &active->threads, boxes) : 0;
    for (unsigned i = 0; i < count; i++) {
        lk_simplify_box(&boxes[i]);
        lk_repeat_box(runner, area, boxes[i], steps, counts, 0);
    }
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
    lk_close_boxes(runner);
}
