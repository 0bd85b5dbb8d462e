#include "leftovers.h"

/* Asks about a part of a buffer and of its partner, once nothing more is done to them. */
static void ask_at_rest(planner *p, size_t side, size_t buffer, const lk_range parts[LK_SIDES])
{
    lk_range ranges[LK_SIDES];
    LK_EACH_SIDE (each) {
        lk_range *range = &ranges[each];
        *range = parts[each];
        range->event = 0;
        range->buffer = each == side ? buffer : p->buffers[side][buffer].partner - 1;
        const buffer_facts *facts = &p->buffers[each][range->buffer];
        const lk_history_steps *steps = &p->sides[each].steps;
        if (facts->last && facts->last->event > facts->transferred.event) {
            range->step = facts->last_step;
            range->event = facts->last->event;
            range->buffer_size = facts->last->buffer_size;
        } else if (facts->transferred.size) {
            range->step = facts->transferred.step;
            range->event = facts->transferred.event;
            range->buffer_size = facts->transferred.buffer_size;
        } else if (steps->count) {
            range->step = &steps->items[steps->count - 1];
            range->event = range->step->event;
        }
        range->first_event = range->event;
        if (!range->event || range->offset + range->size > range->buffer_size) {
            p->plan->unmatched[side]++;
            return;
        }
    }
    lk_open_question(p, side, buffer);
    lk_add_pairing(p, side, ranges[side], ranges[!side], true);
}

/* What a launch without a partner leaves behind is a result too, if the host needs no download. */
static void plan_loose_launches(planner *p, size_t side, size_t name_count)
{
    const bool downloads = p->sides[side].launches < p->sides[side].steps.count;
    for (size_t buffer = 0; buffer < name_count; buffer++) {
        const buffer_facts *own = &p->buffers[side][buffer];
        buffer_facts *other = own->partner ? &p->buffers[!side][own->partner - 1] : NULL;
        if (!own->is_loose || !other || !other->last || (downloads && !own->last->host_visible))
            continue;
        lk_range ranges[LK_SIDES] = {0};
        lk_range_extend(&ranges[side], own->last, own->last_step);
        lk_range_extend(&ranges[!side], other->last, other->last_step);
        other->is_loose = false;
        ask_at_rest(p, side, buffer, ranges);
    }
}

static bool is_copy(const lk_names *names, const lk_history_step *transfer)
{
    return strcmp(names->texts.items[transfer->name], "copy") == 0;
}

static void gather_transfers(planner *p, size_t side, const lk_names *names)
{
    const lk_value_history *own = &p->sides[side];
    for (size_t i = 0; i < own->transfers.count; i++) {
        const lk_history_step *step = &own->transfers.items[i];
        LK_EACH_OUTPUT (output, own, step) {
            buffer_facts *facts = &p->buffers[side][output->buffer];
            lk_range_extend(&facts->transferred, output, step);
            facts->transfer_sum = lk_hash(
                (uint64_t[]){facts->transfer_sum, output->sum, step->launch}, 3 * sizeof(uint64_t));
            facts->got_result |= step->launch == own->launches || is_copy(names, step);
        }
    }
}

/* Results that no launch has paired go together by name; or, if names have moved, in the order of
 * their last transfers.
 */
static void pair_transferred(planner *p)
{
    LK_LIST(size_t) lone[LK_SIDES] = {0};
    LK_EACH_SIDE (side) {
        const lk_value_history *own = &p->sides[side];
        for (size_t i = 0; i < own->transfers.count; i++)
            LK_EACH_OUTPUT (output, own, &own->transfers.items[i]) {
                const buffer_facts *facts = &p->buffers[side][output->buffer];
                if (!facts->partner && facts->got_result &&
                    facts->transferred.event == output->event)
                    LK_PUSH(lone[side], output->buffer);
            }
    }
    LK_EACH_SIDE (side)
        for (size_t i = 0; i < lone[side].count; i++) {
            const size_t buffer = lone[side].items[i];
            const buffer_facts *namesake = &p->buffers[!side][buffer];
            if (p->renumbered && lone[LK_BASE].count == lone[LK_NEW].count)
                p->buffers[side][buffer].partner = lone[!side].items[i] + 1;
            else if (!p->renumbered && (!namesake->partner || namesake->partner == buffer + 1))
                p->buffers[side][buffer].partner = buffer + 1;
            else
                p->plan->unmatched[side]++;
        }
    LK_EACH_SIDE (side)
        LK_LIST_FREE(lone[side]);
}

/* What copies and memsets leave in the host's view is a result. An input counts only through the
 * launches that read it, since its layout may have changed. */
static void plan_transfers(planner *p, size_t side, size_t name_count)
{
    for (size_t buffer = 0; buffer < name_count; buffer++) {
        const buffer_facts *own = &p->buffers[side][buffer];
        if (!own->transferred.size || !own->partner)
            continue;
        const size_t partner = own->partner - 1;
        buffer_facts *other = &p->buffers[!side][partner];
        if (other->transfer_sum == own->transfer_sum)
            continue;
        lk_range part = own->transferred;
        if (other->transferred.size)
            lk_range_widen(&part, other->transferred.offset,
                           other->transferred.offset + other->transferred.size);
        other->transfer_sum = own->transfer_sum;
        ask_at_rest(p, side, buffer, (const lk_range[]){part, part});
    }
}

/* The host may have read a copy that is overwritten later. Where both sides make the same
 * transfers, the first copy that differs is asked about. */
static void plan_copies(planner *p, const lk_names *names)
{
    const lk_value_history *sides = p->sides;
    if (sides[LK_BASE].transfers.count != sides[LK_NEW].transfers.count)
        return;
    for (size_t i = 0; i < sides[LK_BASE].transfers.count; i++) {
        lk_range ranges[LK_SIDES] = {0};
        uint64_t sums[LK_SIDES] = {0};
        LK_EACH_SIDE (side)
            LK_EACH_OUTPUT (output, &sides[side], &sides[side].transfers.items[i]) {
                lk_range_extend(&ranges[side], output, &sides[side].transfers.items[i]);
                sums[side] = output->sum;
            }
        const lk_range *base = &ranges[LK_BASE], *own = &ranges[LK_NEW];
        if (!base->size || base->size != own->size || base->offset != own->offset ||
            base->step->name != own->step->name || base->step->launch != own->step->launch ||
            p->buffers[LK_NEW][own->buffer].partner != base->buffer + 1)
            continue;
        if (sums[LK_BASE] != sums[LK_NEW] && is_copy(names, own->step)) {
            lk_open_question(p, LK_NEW, own->buffer);
            lk_add_pairing(p, LK_NEW, *own, *base, true);
            return;
        }
    }
}

void lk_plan_leftovers(planner *p, const lk_names *names)
{
    LK_EACH_SIDE (side)
        gather_transfers(p, side, names);
    LK_EACH_SIDE (side)
        plan_loose_launches(p, side, names->texts.count);
    pair_transferred(p);
    plan_copies(p, names);
    LK_EACH_SIDE (side)
        plan_transfers(p, side, names->texts.count);
}
