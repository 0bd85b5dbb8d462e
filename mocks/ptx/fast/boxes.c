#include "ptx/fast/boxes.h"

#include "ptx/fast/marks.h"

#include <stdlib.h>

enum { LATER_BOXES = 4096, ROWS_PER_LOOK = 8 };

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
void lk_simplify_box(lk_box *box)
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

void lk_add_axis(lk_box *box, int64_t slope, uint64_t first, uint64_t count)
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

/* How many of these rows, from the first on, have been read already. */
static uint64_t rows_read(const lk_area *area, const lk_box *box, uint64_t offset, uint64_t rows)
{
    const uint64_t end = offset + (rows - 1) * box->stride[0] + box->bytes,
                   known = lk_byte_set_find(&area->sets[USE_READ], offset, end, false) - offset;
    return known < box->bytes ? 0 : (known - box->bytes) / box->stride[0] + 1;
}

/* Rows that have been read already are skipped, as long as looking for them pays. */
static void mark_unread_rows(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset)
{
    for (uint64_t done = 0, count = box->count[0]; done < count;) {
        const uint64_t read = rows_read(area, box, offset + done * box->stride[0], count - done),
                       wanted = read || done == 0 ? 1 : ROWS_PER_LOOK + done;
        done += read;
        const uint64_t rows = wanted < count - done ? wanted : count - done;
        lk_mark_rows(runner, area, box, offset + done * box->stride[0], rows);
        done += rows;
    }
}

static void mark_first_axis(lk_runner *runner, lk_area *area, const lk_box *box, uint64_t offset)
{
    const uint64_t stride = box->stride[0], count = box->count[0];
    if (stride > box->bytes && stride <= 64 && !(stride & (stride - 1)))
        lk_mark_comb(runner, area, box->use, offset, stride * (count - 1) + box->bytes,
                     lk_teeth(offset, low_bits((unsigned)box->bytes), stride));
    else if (stride > box->bytes && stride <= LK_WIDEST_COMB && count >= 128)
        lk_mark_fields(runner, area, box, offset);
    else if (box->use == USE_READ && count > ROWS_PER_LOOK && stride < LK_PAGE_BYTES)
        mark_unread_rows(runner, area, box, offset);
    else
        lk_mark_rows(runner, area, box, offset, count);
}

static void mark_along(lk_runner *runner, lk_area *area, const lk_box *box, unsigned axis,
                       uint64_t offset)
{
    if (axis == 0)
        mark_first_axis(runner, area, box, offset);
    for (uint64_t i = 0; axis > 0 && i < box->count[axis]; i++, offset += box->stride[axis])
        mark_along(runner, area, box, axis - 1, offset);
}

void lk_mark_box(lk_runner *runner, lk_area *area, const lk_box *box)
{
    mark_along(runner, area, box, BOX_AXES - 1, box->offset);
}

static uint64_t end_of(const lk_box *box)
{
    uint64_t end = box->offset + box->bytes;
    for (unsigned axis = 0; axis < BOX_AXES; axis++)
        end += box->stride[axis] * (box->count[axis] - 1);
    return end;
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
        const uint64_t end = end_of(&each->box);
        if (lk_byte_set_find(&each->area->sets[USE_READ], each->box.offset, end, false) < end)
            lk_mark_box(runner, each->area, &each->box);
    }
    runner->later_count = 0;
}

static void close_box(lk_runner *runner, lk_area *area, const lk_box *box)
{
    const bool waits = box->use == USE_READ && box->count[0] > 1;
    if (waits && !runner->later)
        runner->later = lk_runner_take(runner, LATER_BOXES * sizeof *runner->later, false);
    if (!waits || !runner->later) {
        lk_mark_box(runner, area, box);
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
    lk_simplify_box(open);
    return true;
}

/* How many rows along each axis a box lies after another with the same strides, and how many bytes
 * after that. */
typedef struct {
    int64_t rows[BOX_AXES], bytes;
} distance;

/* Returns whether most of the box's rows along each axis are then among the other's. */
static bool shares_rows(const lk_box *box, const lk_box *other, uint64_t bytes_after, distance *out)
{
    out->bytes = (int64_t)bytes_after;
    if (box->count[0] == 1 || box->use != other->use ||
        memcmp(box->stride, other->stride, sizeof box->stride) != 0)
        return false;
    for (unsigned axis = BOX_AXES; axis-- > 0;) {
        const int64_t stride = (int64_t)box->stride[axis], half = (int64_t)box->count[axis] / 2,
                      apart = llabs(out->bytes) + stride / 2,
                      most = out->bytes < 0 ? (int64_t)box->count[axis] - half
                                            : (int64_t)other->count[axis] - half;
        if ((int64_t)other->count[axis] <= half || (stride && apart >= most * stride))
            return false;
        out->rows[axis] = !stride ? 0 : out->bytes < 0 ? -(apart / stride) : apart / stride;
        out->bytes -= out->rows[axis] * stride;
    }
    return true;
}

/* Closes the rows of a box that are not among those of another, which lies so far before it. */
static void trim_box(lk_runner *runner, lk_area *area, lk_box *box, const lk_box *other,
                     const int64_t rows[BOX_AXES])
{
    for (unsigned axis = BOX_AXES; axis-- > 0;) {
        const uint64_t first = rows[axis] < 0 ? (uint64_t)-rows[axis] : 0,
                       last = other->count[axis] - (uint64_t)rows[axis],
                       end = last < box->count[axis] ? last : box->count[axis];
        lk_box before = *box, after = *box;
        before.count[axis] = first;
        after.count[axis] -= end;
        after.offset += end * box->stride[axis];
        box->offset += first * box->stride[axis];
        box->count[axis] = end - first;
        if (before.count[axis])
            close_box(runner, area, &before);
        if (after.count[axis])
            close_box(runner, area, &after);
    }
}

/* Two tapes, or two parts of a group, may have the two halves of nearly the same rows, which can be
 * joined without the rest. */
static void trim_to_common_rows(lk_runner *runner, lk_area *area, lk_box *left, lk_box *right)
{
    enum { LEAST_ROWS = 16 };
    distance apart;
    if (left->count[0] * left->count[1] * left->count[2] < LEAST_ROWS ||
        !shares_rows(left, right, left->offset + left->bytes - right->offset, &apart) ||
        apart.bytes)
        return;
    trim_box(runner, area, left, right, apart.rows);
    for (unsigned axis = 0; axis < BOX_AXES; axis++)
        apart.rows[axis] = apart.rows[axis] > 0 ? -apart.rows[axis] : 0;
    trim_box(runner, area, right, left, apart.rows);
}

/* A stencil reads the same rows again for its neighbours. Returns whether most of `box` lies within
 * `wider`; the rest has then been closed. */
static bool is_covered(lk_runner *runner, lk_area *area, lk_box *box, const lk_box *wider)
{
    distance apart;
    if (box->use != USE_READ || box->bytes > wider->bytes ||
        !shares_rows(box, wider, box->offset - wider->offset, &apart) ||
        (uint64_t)apart.bytes > wider->bytes - box->bytes)
        return false;
    trim_box(runner, area, box, wider, apart.rows);
    return true;
}

/* Only such can be joined, or cover each other. */
static bool are_near_and_alike(const lk_box *a, const lk_box *b)
{
    return a->stride[0] == b->stride[0] && a->stride[1] == b->stride[1] &&
           (a->offset < b->offset ? b->offset <= end_of(a) : a->offset <= end_of(b));
}

void lk_open_box(lk_runner *runner, lk_area *area, lk_box box)
{
    for (unsigned i = area->box_count; i-- > 0;) {
        if (!are_near_and_alike(&box, &area->boxes[i]))
            continue;
        trim_to_common_rows(runner, area, &box, &area->boxes[i]);
        trim_to_common_rows(runner, area, &area->boxes[i], &box);
        if (join(&box, &area->boxes[i]) || is_covered(runner, area, &area->boxes[i], &box)) {
            area->boxes[i] = area->boxes[--area->box_count];
            i = area->box_count;
        }
    }
    for (unsigned i = 0; i < area->box_count; i++)
        if (are_near_and_alike(&box, &area->boxes[i]) &&
            is_covered(runner, area, &box, &area->boxes[i]))
            return;
    unsigned at = area->box_count;
    if (at == OPEN_BOXES) {
        at = area->next_box++ % OPEN_BOXES;
        close_box(runner, area, &area->boxes[at]);
    } else {
        area->box_count++;
    }
    area->boxes[at] = box;
}

void lk_repeat_box(lk_runner *runner, lk_area *area, lk_box box, const int64_t steps[WAYS],
                   const uint64_t counts[WAYS], unsigned way)
{
    for (; way < WAYS && (counts[way] == 1 || box.count[BOX_AXES - 1] == 1); way++) {
        lk_add_axis(&box, steps[way], 0, counts[way]);
        lk_simplify_box(&box);
    }
    if (way == WAYS)
        lk_open_box(runner, area, box);
    for (uint64_t i = 0; way < WAYS && i < counts[way]; i++, box.offset += (uint64_t)steps[way])
        lk_repeat_box(runner, area, box, steps, counts, way + 1);
}

void lk_close_boxes(lk_runner *runner)
{
    for (lk_area *area = runner->areas; area; area = area->next)
        while (area->box_count > 0)
            close_box(runner, area, &area->boxes[--area->box_count]);
    mark_later_boxes(runner);
}
