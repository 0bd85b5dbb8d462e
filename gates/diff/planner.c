#include "planner.h"

enum { MOST_PAIRINGS = 8, WIDEST_ELEMENT = 8 };

void lk_range_widen(lk_range *range, uint64_t begin, uint64_t end)
{
    if (range->size) {
        end = end > range->offset + range->size ? end : range->offset + range->size;
        begin = begin < range->offset ? begin : range->offset;
    }
    range->offset = begin;
    range->size = end - begin;
}

void lk_range_extend(lk_range *range, const lk_step_output *output, const lk_history_step *step)
{
    const uint64_t unit = step->is_download ? 1 : WIDEST_ELEMENT;
    const uint64_t end = (output->end + unit - 1) / unit * unit;
    if (!range->size || output->event < range->first_event)
        range->first_event = output->event;
    if (output->event > range->event) {
        range->event = output->event;
        range->step = step;
    }
    range->buffer = output->buffer;
    range->buffer_size = output->buffer_size;
    lk_range_widen(range, output->begin / unit * unit,
                   end < output->buffer_size ? end : output->buffer_size);
}

void lk_open_question(planner *p, size_t side, size_t buffer)
{
    LK_PUSH(p->plan->questions,
            (lk_question){p->match, p->plan->pairings.count, 0, p->buffers[side][buffer].type});
}

void lk_add_pairing(planner *p, size_t side, lk_range own, lk_range other, bool in_place)
{
    lk_question *question = &p->plan->questions.items[p->plan->questions.count - 1];
    if (question->pairing_count == MOST_PAIRINGS)
        return;
    if (in_place && own.buffer_size == other.buffer_size) {
        lk_range_widen(&own, other.offset, other.offset + other.size);
        lk_range_widen(&other, own.offset, own.offset + own.size);
    }
    lk_pairing pairing = {.question = p->plan->questions.count - 1};
    pairing.sides[side] = own;
    pairing.sides[!side] = other;
    LK_PUSH(p->plan->pairings, pairing);
    question->pairing_count++;
    if (question->type == LK_DTYPE_COUNT)
        question->type = p->buffers[!side][other.buffer].type;
}
