/* Unwritten values on their way between registers and buffers or shared memory. */
#include "ptx/fast/doubts.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/patterns.h"
#include "ptx/shadow/page.h"

#include <stdlib.h>

/* A bit for each byte of each thread's access. */
typedef struct {
    uint32_t bytes[LK_BLOCK_THREADS];
    bool exact;
    bool is_alike; /* they all have the same; and after a load, only the first entry is set */
} holes;

static uint64_t word_of(const uint64_t *page, uint64_t offset)
{
    return page ? page[offset / 64 % LK_PAGE_WORDS] : UINT64_MAX;
}

typedef struct {
    uint64_t number;
    const uint64_t *before, *filled, *emptied;
} hole_pages;

/* The word of a bitmap of the unwritten bytes. */
SPECIALISED uint64_t holes_at(const lk_area *area, hole_pages *pages, uint64_t offset)
{
    const uint64_t page = offset / LK_PAGE_BYTES;
    if (page != pages->number)
        *pages = (hole_pages){page, lk_byte_set_page(&area->region->written, page),
                              lk_byte_set_page(&area->sets[USE_FILL], page),
                              lk_byte_set_page(&area->sets[USE_EMPTY], page)};
    return ~(word_of(pages->before, offset) | word_of(pages->filled, offset)) |
           word_of(pages->emptied, offset);
}

static void find_in_buffer(const lk_runner *runner, const lk_area *area, const lk_pattern *list,
                           holes *found)
{
    const uint64_t all = low_bits(list->size);
    hole_pages pages = {.number = UINT64_MAX};
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const uint64_t offset = list->offset + list->list[warp * WARP_SIZE + lane];
        found->bytes[warp * WARP_SIZE + lane] =
            (uint32_t)(holes_at(area, &pages, offset) >> offset % 64 & all);
    }
}

/* The warps in which some thread may meet a mark. */
SPECIALISED uint32_t marked_warps(const lk_threads *active, const unsigned char *marks,
                                  const uint32_t *list, uint32_t size)
{
    uint32_t warps = 0;
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, lanes = active->lanes[warp];
        bool any = false;
        if (lanes == UINT32_MAX && lk_is_row(offsets, size))
            any = lk_any_marked(marks + offsets[0], WARP_SIZE * size);
        else
            EACH_LANE (lane, lanes)
                any |= lk_any_marked(marks + offsets[lane], size);
        warps |= any ? lk_lane_bits[warp] : 0;
    }
    return warps;
}

/* Returns whether there are any. */
LK_WIDEST_VECTORS static bool find_in_variable(const lk_runner *runner, const lk_area *area,
                                               const lk_pattern *list, holes *found)
{
    const lk_threads *active = &runner->active.threads;
    const unsigned char *start = area->marks + (int64_t)list->offset;
    const uint32_t warps = list->size == 4   ? marked_warps(active, start, list->list, 4)
                           : list->size == 8 ? marked_warps(active, start, list->list, 8)
                                             : marked_warps(active, start, list->list, list->size);
    found->exact = true;
    EACH_LANE (warp, warps ? active->occupied & ~warps : 0)
        memset(found->bytes + warp * WARP_SIZE, 0, NARROW_BYTES);
    EACH_LANE (warp, warps)
        EACH_LANE (lane, active->lanes[warp]) {
            const unsigned char *marks = start + list->list[warp * WARP_SIZE + lane];
            uint32_t bytes = 0;
            for (unsigned i = 0; i < list->size; i++) {
                bytes |= (uint32_t)(marks[i] != MARK_WRITTEN) << i;
                found->exact &= marks[i] != MARK_PERHAPS;
            }
            found->bytes[warp * WARP_SIZE + lane] = bytes;
        }
    return warps;
}

LK_WIDEST_VECTORS static lk_doubt doubt_of_element(const lk_runner *runner, const holes *found,
                                                   unsigned first, unsigned size)
{
    const lk_threads *active = &runner->active.threads;
    const uint32_t whole = (uint32_t)low_bits(size);
    uint32_t any = found->is_alike ? found->bytes[0] >> first & whole : 0, lacking = 0;
    lk_doubt doubt = {any ? *active : lk_no_threads, COPY_NOT, 0};
    EACH_LANE (warp, found->is_alike ? 0 : active->occupied) {
        const uint32_t *all = found->bytes + warp * WARP_SIZE, lanes = active->lanes[warp];
        uint32_t doubted = 0;
        ALL_LANES (lane) {
            const uint32_t bytes = all[lane] >> first & (lanes & lk_lane_bits[lane] ? whole : 0),
                           some = bytes ? UINT32_MAX : 0;
            any |= bytes;
            lacking |= ~bytes & some;
            doubted |= lk_lane_bits[lane] & some;
        }
        add_lanes(&doubt.threads, warp, doubted);
    }
    EACH_LANE (byte, any)
        doubt.bits |= UINT64_C(0xff) << 8 * byte;
    doubt.copy = !found->exact || any & lacking ? COPY_NOT
                 : any == whole                 ? COPY_OF_WHOLE
                                                : COPY_OF_PART;
    return doubt;
}

/* The stride, if the threads go through an array of small structures one by one; or 0. */
static uint64_t stride_of_array(const lk_runner *runner, const lk_touch *touch)
{
    const lk_active *active = &runner->active;
    const uint64_t stride = (uint64_t)llabs(touch->pattern.slope[0]);
    return touch->area->region && !touch->pattern.list && active->fills_box &&
                   active->total == active->count[0] && stride >= touch->pattern.size &&
                   stride <= 64 && !(stride & (stride - 1))
               ? stride
               : 0;
}

/* Padding is the same in each of them, which whole words of a bitmap show. */
static bool find_padding(const lk_runner *runner, const lk_touch *touch, holes *found)
{
    const lk_area *area = touch->area;
    const uint64_t stride = stride_of_array(runner, touch), all = low_bits(touch->pattern.size);
    if (!stride)
        return false;
    hole_pages pages = {.number = UINT64_MAX};
    const uint64_t bytes = holes_at(area, &pages, touch->low) >> touch->low % 64 & all,
                   touched = lk_teeth(touch->low, all, stride),
                   expected = lk_teeth(touch->low, bytes, stride);
    for (uint64_t offset = touch->low; offset < touch->high; offset = (offset | 63) + 1)
        if ((holes_at(area, &pages, offset) ^ expected) & touched & UINT64_MAX << offset % 64 &
            low_bits(offset / 64 < touch->high / 64 ? 64 : touch->high % 64))
            return false;
    found->is_alike = true;
    found->bytes[0] = (uint32_t)bytes;
    return true;
}

static void load(lk_runner *runner, const lk_touch *touch)
{
    const lk_area *area = touch->area;
    const unsigned size = type_bytes(touch->op->type);
    if (area->has_holes || !lk_byte_set_is_empty(&area->sets[USE_EMPTY]))
        lk_spoil_tape(runner); /* unlike those of shared memory, they differ between groups */
    if (area->region && lk_byte_set_is_empty(&area->sets[USE_EMPTY]) &&
        (!area->has_holes ||
         lk_byte_set_find(&area->region->written, touch->low, touch->high, false) >= touch->high))
        return;
    holes found;
    found.is_alike = false;
    found.exact = area->region && lk_byte_set_is_empty(&area->region->written_bits);
    if (!find_padding(runner, touch, &found)) {
        uint32_t offsets[LK_BLOCK_THREADS];
        const lk_pattern list =
            lk_as_list(runner, &touch->pattern, &runner->active.threads, offsets);
        if (area->region)
            find_in_buffer(runner, area, &list, &found);
        else if (!find_in_variable(runner, area, &list, &found))
            return;
    }
    for (unsigned i = 0; i < touch->op->elements; i++) {
        lk_doubt doubt = doubt_of_element(runner, &found, i * size, size);
        doubt.bits = extend(doubt.bits, touch->op->type);
        lk_set_doubt(runner, touch->op->operand[i], &doubt);
    }
}

/* The bytes of an element that a doubt is about. `exact` is cleared if that is not all there is to
 * it. */
static uint32_t bytes_in_doubt(const lk_doubt *doubt, unsigned size, bool *exact)
{
    uint32_t bytes = 0;
    for (unsigned i = 0; i < size; i++) {
        const uint8_t bits = (uint8_t)(doubt->bits >> 8 * i);
        bytes |= (uint32_t)(bits != 0) << i;
        *exact &= bits == 0 || bits == UINT8_MAX;
    }
    *exact &=
        doubt->copy == COPY_OF_PART || (doubt->copy == COPY_OF_WHOLE && bytes == low_bits(size));
    return bytes;
}

/* Returns whether there are any. */
LK_WIDEST_VECTORS static bool find_in_registers(const lk_runner *runner, const lk_op *op,
                                                holes *found)
{
    const unsigned size = type_bytes(op->type);
    bool any = false;
    found->exact = found->is_alike = true;
    for (unsigned i = 0; i < op->elements; i++) {
        const lk_doubt *doubt = lk_doubt_in(runner, op->operand[1 + i]);
        if (!doubt)
            continue;
        if (!any)
            memset(found->bytes, 0, sizeof found->bytes);
        any = true;
        found->is_alike &= holds_threads(&doubt->threads, &runner->active.threads);
        const uint32_t bytes = bytes_in_doubt(doubt, size, &found->exact) << i * size;
        EACH_LANE (warp, doubt->threads.occupied)
            ALL_LANES (lane)
                found->bytes[warp * WARP_SIZE + lane] |=
                    doubt->threads.lanes[warp] & lk_lane_bits[lane] ? bytes : 0;
    }
    return any;
}

SPECIALISED void clear_marks(const lk_threads *active, unsigned char *marks, const uint32_t *list,
                             uint32_t size)
{
    EACH_LANE (warp, active->occupied) {
        const uint32_t *offsets = list + warp * WARP_SIZE, lanes = active->lanes[warp];
        if (lanes == UINT32_MAX && lk_is_row(offsets, size))
            memset(marks + offsets[0], MARK_WRITTEN, (size_t)WARP_SIZE * size);
        else
            EACH_LANE (lane, lanes)
                memset(marks + offsets[lane], MARK_WRITTEN, size);
    }
}

LK_WIDEST_VECTORS static void mark_variable(const lk_runner *runner, const lk_area *area,
                                            const lk_pattern *list, const holes *found)
{
    const lk_threads *active = &runner->active.threads;
    unsigned char *marks = area->marks + (int64_t)list->offset;
    if (list->size == 4)
        clear_marks(active, marks, list->list, 4);
    else if (list->size == 8)
        clear_marks(active, marks, list->list, 8);
    else
        clear_marks(active, marks, list->list, list->size);
    if (!found)
        return;
    EACH_THREAD(active, warp, lane)
    EACH_LANE (byte, found->bytes[warp * WARP_SIZE + lane])
        marks[list->list[warp * WARP_SIZE + lane] + byte] =
            found->exact ? MARK_COPIED : MARK_PERHAPS;
}

static void mark_buffer(lk_runner *runner, const lk_touch *touch, const lk_pattern *list,
                        const holes *found)
{
    lk_area *area = touch->area;
    lk_spoil_tape(runner);
    const uint64_t all = low_bits(list->size), stride = stride_of_array(runner, touch),
                   bytes = found->bytes[first_thread(&runner->active.threads)];
    if (stride && found->is_alike) {
        lk_mark_comb(runner, area, USE_EMPTY, touch->low, touch->high - touch->low,
                     lk_teeth(touch->low, bytes, stride));
        lk_mark_comb(runner, area, USE_FILL, touch->low, touch->high - touch->low,
                     lk_teeth(touch->low, bytes ^ all, stride));
        return;
    }
    lk_pen empty = {area, USE_EMPTY, 0, 0}, fill = {area, USE_FILL, 0, 0};
    EACH_THREAD(&runner->active.threads, warp, lane)
    {
        const unsigned thread = warp * WARP_SIZE + lane;
        lk_pen_add(runner, &empty, list->offset + list->list[thread], found->bytes[thread]);
        lk_pen_add(runner, &fill, list->offset + list->list[thread], found->bytes[thread] ^ all);
    }
    lk_pen_lift(runner, &empty);
    lk_pen_lift(runner, &fill);
}

static void store(lk_runner *runner, const lk_touch *touch, lk_use use)
{
    lk_area *area = touch->area;
    holes found;
    const bool any = find_in_registers(runner, touch->op, &found);
    if (area->region && !any) {
        lk_mark_at_once(runner, area, USE_FILL, &touch->pattern, &runner->active);
        return;
    }
    uint32_t offsets[LK_BLOCK_THREADS];
    const lk_pattern list = lk_as_list(runner, &touch->pattern, &runner->active.threads, offsets);
    if (!area->region)
        mark_variable(runner, area, &list, any ? &found : NULL);
    else if (found.exact && use == USE_WRITE && !area->is_late &&
             !lk_region_goes_by_poison(area->region) &&
             lk_byte_set_is_empty(&area->region->written_bits))
        mark_buffer(runner, touch, &list, &found);
    else
        lk_give_up(runner);
}

/* The other uses of a buffer are held against its written bytes when the launch ends. */
void lk_follow_memory(lk_runner *runner, const lk_touch *touch, lk_use use)
{
    if (touch->op->kind == OP_STORE) {
        store(runner, touch, use);
    } else if (touch->op->kind == OP_LOAD && use == USE_READ) {
        load(runner, touch);
    } else if (!touch->area->region) {
        uint32_t offsets[LK_BLOCK_THREADS];
        const lk_pattern list =
            lk_as_list(runner, &touch->pattern, &runner->active.threads, offsets);
        holes found;
        runner->gave_up |= find_in_variable(runner, touch->area, &list, &found);
    }
}
