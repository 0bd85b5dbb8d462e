/* Values that nothing wrote, followed bit by bit through registers and byte by byte through memory.
 * Copying one is no finding; using it is. A frame pays for this only while it is `marked`. */
#pragma once

#include "ptx/execute/step.h"

static inline lk_register_marks *lk_marks_around(const lk_frame *frame, int32_t at)
{
    return at >= 0 ? frame->marks : frame->constant_marks;
}

static inline uint32_t lk_marked_lanes(const lk_frame *frame, int32_t at)
{
    const lk_register_marks *marks = frame->marked ? lk_marks_around(frame, at) : NULL;
    return marks ? marks[at / NARROW_BYTES].lanes : 0;
}

/* Of a marked lane. */
static inline const lk_mark *lk_kept_mark(const lk_frame *frame, lk_operand operand, unsigned lane)
{
    return &lk_marks_around(frame, operand.at)[operand.at / NARROW_BYTES].marks[lane];
}

/* A lane's mark, within the operand's type. It has no bits if the value is whole. */
static inline lk_mark lk_mark_of(const lk_frame *frame, lk_operand operand, unsigned lane)
{
    if (!(lk_marked_lanes(frame, operand.at) >> lane & 1))
        return (lk_mark){0};
    lk_mark mark = *lk_kept_mark(frame, operand, lane);
    mark.bits &= low_bits(type_bits(operand.type));
    return mark;
}

/* Counts the lane as marked, and returns where its mark goes. NULL without memory. */
lk_mark *lk_place_mark(lk_worker *worker, lk_frame *frame, lk_operand operand, unsigned lane);
void lk_clear_marks(lk_frame *frame, int32_t at, uint32_t lanes);

SPECIALISED void lk_set_mark(lk_worker *worker, lk_frame *frame, lk_operand operand, unsigned lane,
                             lk_mark mark)
{
    lk_mark *place = mark.bits ? lk_place_mark(worker, frame, operand, lane) : NULL;
    if (place)
        *place =
            (lk_mark){mark.bits, mark.address, mark.site, mark.origin, mark.computed, mark.home};
    else if (lk_marked_lanes(frame, operand.at) >> lane & 1)
        lk_clear_marks(frame, operand.at, lk_lane_bits[lane]);
}

/* "`use` a value that ..." */
void lk_report_use(const lk_step *step, unsigned lane, lk_mark mark, const char *use);

/* Before the step's guard is looked at, and then before the step runs. */
void lk_track_guard(const lk_step *step);
void lk_track(const lk_step *step);

/* unset_params.c: whether the kernel loads one; and after a load of parameters, if it does. */
bool lk_has_unset_params(const lk_attempt *attempt);
void lk_load_param_marks(const lk_step *step);

/* unwritten_memory.c: after a load from `addresses`, a store, or a lane's asynchronous copy. */
void lk_load_marks(const lk_step *step, const uint64_t *addresses);
void lk_store_marks(const lk_step *step);
void lk_copy_marks(const lk_step *step, unsigned lane, uint64_t to, uint64_t from, unsigned size);
