#include "leftovers.h"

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
        lk_range_extend(&ranges[0], own->last, own->last_step);
        lk_range_extend(&ranges[1], other->last, other->last_step);
        other->is_loose = false;
        lk_open_question(p, side, buffer);
        lk_add_pairing(p, side, ranges[0], ranges[1], true);
    }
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
            facts->got_result = step->launch == own->launches ||
                                strcmp(names->texts.items[step->name], "copy") == 0;
        }
    }
}

/* That part of a side's buffer, once nothing more is done to it. */
static lk_range at_rest(const planner *p, size_t side, size_t buffer, lk_range part)
{
    const buffer_facts *facts = &p->buffers[side][buffer];
    const lk_range *transferred = &facts->transferred;
    const bool was_launched = facts->last && facts->last->event > transferred->event;
    part.buffer = buffer;
    part.buffer_size = was_launched ? facts->last->buffer_size : transferred->buffer_size;
    part.step = was_launched ? facts->last_step : transferred->step;
    part.event = part.first_event = was_launched ? facts->last->event : transferred->event;
    return part;
}

/* Results that no launch has paired go together by name, or in the order of their last transfers.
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
            const bool by_name = !p->renumbered && p->buffers[!side][buffer].transferred.size;
            if (by_name || lone[LK_BASE].count == lone[LK_NEW].count)
                p->buffers[side][buffer].partner = 1 + (by_name ? buffer : lone[!side].items[i]);
            else
                p->plan->unmatched[side]++;
        }
    LK_EACH_SIDE (side)
        LK_LIST_FREE(lone[side]);
}

/* The same goes for what copies and memsets leave there. An input counts only through the launches
 * that read it, since its layout may have changed. */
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
        const lk_range ranges[] = {at_rest(p, side, buffer, part),
                                   at_rest(p, !side, partner, part)};
        if (ranges[0].buffer_size != ranges[1].buffer_size) {
            p->plan->unmatched[side]++;
            continue;
        }
        other->transfer_sum = own->transfer_sum;
        lk_open_question(p, side, buffer);
        lk_add_pairing(p, side, ranges[0], ranges[1], true);
    }
}

void lk_plan_leftovers(planner *p, const lk_names *names)
{
    LK_EACH_SIDE (side) {
        plan_loose_launches(p, side, names->texts.count);
        gather_transfers(p, side, names);
    }
    pair_transferred(p);
    LK_EACH_SIDE (side)
        plan_transfers(p, side, names->texts.count);
}
