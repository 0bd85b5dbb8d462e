#include "ptx/fast/marks.h"

#include <stdlib.h>

/* A map is worth clearing and reading once an area has had one scattered access for this many
 * bytes. */
enum { BYTES_PER_SCATTERED = 256, LARGEST_MAP = 1 << 24 };

/* Returns the bits that were set before. `bits` may be those of a full page. */
SPECIALISED uint64_t set_bits(uint64_t *bits, uint64_t begin, uint64_t bytes, bool sets)
{
    const uint64_t last = begin + bytes - 1, tail = UINT64_MAX >> (63 - last % 64);
    uint64_t before = 0, wanted = UINT64_MAX << begin % 64;
    for (uint64_t word = begin / 64; word <= last / 64; word++, wanted = UINT64_MAX) {
        wanted &= word == last / 64 ? tail : UINT64_MAX;
        before |= bits[word] & wanted;
        if (sets)
            bits[word] |= wanted;
    }
    return before;
}

SPECIALISED bool meets(const lk_byte_set *set, uint64_t offset, uint64_t bytes)
{
    if (!set->root)
        return false;
    for (uint64_t part; bytes > 0; offset += part, bytes -= part) {
        const uint64_t begin = offset % LK_PAGE_BYTES,
                       *bits = lk_byte_set_page(set, offset / LK_PAGE_BYTES);
        part = bytes < LK_PAGE_BYTES - begin ? bytes : LK_PAGE_BYTES - begin;
        if (!bits || set_bits((uint64_t *)bits, begin, part, false))
            return true;
    }
    return false;
}

/* Returns whether any was a member before, if that is `asked`. */
SPECIALISED bool add(lk_runner *runner, lk_byte_set *set, uint64_t offset, uint64_t bytes,
                     bool asked)
{
    if (offset % LK_PAGE_BYTES + bytes > LK_PAGE_BYTES) {
        const bool met = asked && meets(set, offset, bytes);
        runner->gave_up |= !lk_byte_set_add(set, offset, bytes);
        return met;
    }
    uint64_t *bits = lk_byte_set_open_page(set, offset / LK_PAGE_BYTES);
    runner->gave_up |= !bits;
    return !bits || bits == lk_byte_node_full.bits ||
           set_bits(bits, offset % LK_PAGE_BYTES, bytes, true);
}

/* Atomic operations are held against the other uses of a buffer when the launch ends. */
SPECIALISED void mark_buffer(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset,
                             uint64_t bytes)
{
    if (use == USE_ATOMIC) {
        add(runner, &area->atomic, offset, bytes, false);
        return;
    }
    if (use == USE_READ)
        runner->gave_up |= meets(&area->written, offset, bytes);
    else if (add(runner, &area->written, offset, bytes, true) || meets(&area->read, offset, bytes))
        lk_give_up(runner);
    if (use != USE_WRITE)
        add(runner, use == USE_REREAD ? &area->reread : &area->read, offset, bytes, false);
}

static bool is_defined(const lk_area *area, uint64_t offset, uint64_t bytes)
{
    const uint64_t last = offset + bytes - 1;
    uint64_t missing = 0, wanted = UINT64_MAX << offset % 64;
    for (uint64_t word = offset / 64; word <= last / 64; word++, wanted = UINT64_MAX)
        missing |= ~area->defined[word] & wanted &
                   (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
    return !missing;
}

SPECIALISED void mark_variable(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset,
                               uint64_t bytes)
{
    uint64_t *read = area->bitmaps, *written = read + area->words, *atomic = written + area->words;
    const bool writes = use != USE_READ && use != USE_ATOMIC;
    const uint64_t met_read = set_bits(read, offset, bytes, use == USE_READ),
                   met_written = set_bits(written, offset, bytes, writes),
                   met_atomic =
                       area->has_atomics && set_bits(atomic, offset, bytes, use == USE_ATOMIC);
    if (met_written || (use != USE_READ && met_read) || (use != USE_ATOMIC && met_atomic) ||
        (use != USE_WRITE && use != USE_REREAD && !area->all_defined &&
         !is_defined(area, offset, bytes)))
        lk_give_up(runner);
    area->marked = true;
}

SPECIALISED void mark(lk_runner *runner, lk_area *area, lk_use use, uint64_t offset, uint64_t bytes)
{
    if (area->region)
        mark_buffer(runner, area, use, offset, bytes);
    else
        mark_variable(runner, area, use, offset, bytes);
}

/* Rows that touch become one. So do rows that overlap, unless that would hide a conflict. */
SPECIALISED void join_rows(lk_box *box, lk_use use)
{
    const bool may_overlap = use == USE_READ || use == USE_ATOMIC;
    while (box->count[0] > 1 &&
           (box->stride[0] == box->bytes || (may_overlap && box->stride[0] < box->bytes))) {
        box->bytes += box->stride[0] * (box->count[0] - 1);
        for (unsigned axis = 0; axis < AXES; axis++) {
            box->stride[axis] = axis + 1 < AXES ? box->stride[axis + 1] : 0;
            box->count[axis] = axis + 1 < AXES ? box->count[axis + 1] : 1;
        }
    }
}

static void mark_box(lk_runner *runner, lk_area *area, lk_use use, const lk_box *box)
{
    for (uint64_t z = 0; z < box->count[2]; z++)
        for (uint64_t y = 0; y < box->count[1]; y++)
            for (uint64_t x = 0; x < box->count[0]; x++)
                mark(runner, area, use,
                     box->offset + z * box->stride[2] + y * box->stride[1] + x * box->stride[0],
                     box->bytes);
}

SPECIALISED void sort_axes(lk_box *box, unsigned a, unsigned b)
{
    const uint64_t stride = box->stride[a], count = box->count[a];
    if (box->count[b] == 1 || (count > 1 && stride <= box->stride[b]))
        return;
    box->stride[a] = box->stride[b];
    box->count[a] = box->count[b];
    box->stride[b] = stride;
    box->count[b] = count;
}

SPECIALISED void find_box(const lk_pattern *pattern, const lk_active *active, lk_use use,
                          lk_box *box)
{
    box->offset = pattern->offset;
    box->bytes = pattern->size;
    for (unsigned axis = 0; axis < AXES; axis++) {
        const int64_t slope = pattern->slope[axis];
        const uint32_t count = active->count[axis];
        box->offset += (uint64_t)(slope * (active->first[axis] + (slope < 0 ? count - 1 : 0)));
        box->stride[axis] = count > 1 ? (uint64_t)llabs(slope) : 0;
        box->count[axis] = count;
    }
    sort_axes(box, 0, 1);
    sort_axes(box, 1, 2);
    sort_axes(box, 0, 1);
    join_rows(box, use);
}

/* The next block, the next field of a structure or the next round of a loop tends to go on where an
 * open box ends. */
SPECIALISED void add_box(lk_runner *runner, lk_area *area, lk_use use, const lk_box *box)
{
    for (unsigned i = 0; i < area->box_count; i++) {
        lk_box *open = &area->boxes[i];
        const uint64_t end = open->offset + open->bytes, new_end = box->offset + box->bytes;
        bool joins = use == USE_READ || use == USE_ATOMIC
                         ? box->offset <= end && open->offset <= new_end
                         : box->offset == end || new_end == open->offset;
        for (unsigned axis = 0; axis < AXES; axis++)
            joins = joins && open->stride[axis] == box->stride[axis] &&
                    open->count[axis] == box->count[axis];
        if (!joins || area->box_uses[i] != use)
            continue;
        open->offset = box->offset < open->offset ? box->offset : open->offset;
        open->bytes = (new_end > end ? new_end : end) - open->offset;
        join_rows(open, use);
        return;
    }
    unsigned at = area->box_count;
    if (at == OPEN_BOXES) {
        at = area->next_box++ % OPEN_BOXES;
        mark_box(runner, area, area->box_uses[at], &area->boxes[at]);
    } else {
        area->box_count++;
    }
    area->boxes[at] = *box;
    area->box_uses[at] = (uint8_t)use;
}

void lk_close_boxes(lk_runner *runner, lk_area *area)
{
    for (unsigned i = 0; i < area->box_count; i++)
        mark_box(runner, area, area->box_uses[i], &area->boxes[i]);
    area->box_count = 0;
}

/* A buffer's map, if it is for elements of this size. */
static unsigned char *map_for(lk_runner *runner, lk_area *area, lk_use use,
                              const lk_pattern *pattern)
{
    const bool atomic = use == USE_ATOMIC;
    const unsigned shift = first_lane(pattern->size);
    if (!area->region || (use != USE_READ && !atomic))
        return NULL;
    area->scattered[atomic] += runner->threads;
    if (!area->map[atomic] && area->scattered[atomic] * BYTES_PER_SCATTERED > area->size &&
        area->size >> shift <= LARGEST_MAP) {
        area->map[atomic] = lk_runner_take(runner, (area->size >> shift) + 8, true);
        area->map_shift[atomic] = shift;
    }
    return area->map_shift[atomic] == shift ? area->map[atomic] : NULL;
}

LK_WIDEST_VECTORS static void mark_list(lk_runner *runner, lk_area *area, lk_use use,
                                        const lk_pattern *pattern, const lk_threads *threads)
{
    const uint32_t size = pattern->size, shift = first_lane(size);
    uint64_t start = 0, end = 0;
    unsigned char *map = map_for(runner, area, use, pattern);
    map = map ? map + (pattern->offset >> shift) : NULL;
    EACH_LANE (warp, threads->occupied) {
        const uint32_t *list = pattern->list + warp * WARP_SIZE, lanes = threads->lanes[warp];
        uint32_t strays = ~lanes;
        ALL_LANES (lane)
            strays |= (list[lane] - lane * size) ^ list[0];
        if (strays && map) {
            /* The list gives idle lanes the offset of an active one. */
            for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                map[list[lane] >> shift] = 1;
            continue;
        }
        EACH_LANE (lane, strays ? lanes : 1) {
            const uint64_t offset = pattern->offset + list[lane];
            if (offset != end && end > start)
                mark(runner, area, use, start, end - start);
            start = offset == end ? start : offset;
            end = offset + (strays ? size : size * WARP_SIZE);
        }
    }
    if (end > start)
        mark(runner, area, use, start, end - start);
}

void lk_close_maps(lk_runner *runner, lk_area *area)
{
    for (unsigned atomic = 0; atomic < 2; atomic++) {
        const unsigned char *map = area->map[atomic];
        const unsigned shift = area->map_shift[atomic];
        const size_t count = (area->size >> shift) + 1;
        for (const unsigned char *at = map ? memchr(map, 1, count) : NULL; at;) {
            const unsigned char *end = at + 1;
            end = *end ? memchr(end, 0, count - (size_t)(end - map)) : end;
            mark(runner, area, atomic ? USE_ATOMIC : USE_READ, (uint64_t)(at - map) << shift,
                 (uint64_t)(end - at) << shift);
            at = end[1] ? end + 1 : memchr(end, 1, count - (size_t)(end - map));
        }
        area->map[atomic] = NULL;
    }
}

void lk_mark_pattern(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern,
                     const lk_active *active)
{
    if (pattern->list) {
        mark_list(runner, area, use, pattern, &active->threads);
        return;
    }
    lk_box box;
    find_box(pattern, active, use, &box);
    if (area->region)
        add_box(runner, area, use, &box);
    else
        mark_box(runner, area, use, &box);
}
