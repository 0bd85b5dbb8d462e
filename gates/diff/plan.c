#include "plan.h"

#include "leftovers.h"

enum { LOOSE_REACH = 64 };

#define EACH_USE(each, p, side)                                                                    \
    for (use * (each) = (p)->uses[side].items;                                                     \
         (each) < (p)->uses[side].items + (p)->uses[side].count; (each)++)

static use *use_of(planner *p, size_t side, const lk_step_output *output, bool is_download)
{
    EACH_USE (each, p, side)
        if (each->later.buffer == output->buffer && !each->is_download && !is_download)
            return each;
    LK_PUSH(p->uses[side], (use){.is_download = is_download});
    return &p->uses[side].items[p->uses[side].count - 1];
}

/* Whether the other side's steps in this match write to the same place, in a buffer of that size.
 */
static bool is_mirrored(const planner *p, size_t side, const lk_step_output *output)
{
    const lk_match *match = &p->plan->matches.items[p->match];
    const lk_value_history *other = &p->sides[!side];
    for (size_t i = match->begin[!side]; i < match->end[!side]; i++)
        LK_EACH_OUTPUT (each, other, &other->steps.items[i])
            if (!other->steps.items[i].is_download && each->buffer_size == output->buffer_size &&
                each->begin < output->end && output->begin < each->end)
                return true;
    return false;
}

/* In a pool, what fused launches leave out is a part of a buffer: one that the other side leaves
 * alone, while both write to another part later on. */
static bool is_scratch(const planner *p, size_t side, size_t index, const lk_step_output *output)
{
    const lk_value_history *own = &p->sides[side];
    for (size_t i = index + 1; i < p->plan->matches.items[p->match].end[side]; i++)
        LK_EACH_OUTPUT (each, own, &own->steps.items[i])
            if (own->steps.items[i].name != own->steps.items[index].name &&
                each->buffer == output->buffer && is_mirrored(p, side, each))
                return !is_mirrored(p, side, output);
    return false;
}

static void gather(planner *p, size_t side, size_t index, bool matched)
{
    const lk_history_step *step = &p->sides[side].steps.items[index];
    LK_EACH_OUTPUT (output, &p->sides[side], step) {
        if (step->is_download ? !matched : is_scratch(p, side, index, output))
            continue;
        use *found = use_of(p, side, output, step->is_download);
        lk_range_extend(&found->later, output, step);
        if (matched) {
            found->matched = found->later;
            found->sum = lk_hash((uint64_t[]){found->sum, output->sum}, 2 * sizeof(uint64_t));
        }
    }
}

static void remember(planner *p, size_t side, size_t index, bool matched)
{
    const lk_history_step *step = &p->sides[side].steps.items[index];
    p->plan->unmatched[side] += !matched;
    LK_EACH_OUTPUT (output, &p->sides[side], step) {
        buffer_facts *facts = &p->buffers[side][output->buffer];
        if (!step->is_download)
            *facts = (buffer_facts){facts->partner,
                                    output->type == LK_DTYPE_COUNT ? facts->type : output->type,
                                    output, step, .is_loose = !matched};
    }
}

static void add_pairings(planner *p, size_t side, const use *own, const use *other)
{
    if (other->matched.size)
        lk_add_pairing(p, side, own->matched, other->matched, !own->is_download);
    if (own->later.event != own->matched.event || other->later.event != other->matched.event)
        lk_add_pairing(p, side, own->later, other->later, true);
}

typedef enum { BY_PARTNER, BY_VALUE, BY_NAME, BY_SIZE, BY_EXTENT, LIKENESSES } likeness;

static bool are_alike(const planner *p, size_t side, const use *own, const use *other, likeness by)
{
    const lk_range *a = &own->later, *b = &other->later;
    if (other->taken || own->is_download != other->is_download)
        return false;
    if (own->is_download)
        return by == BY_VALUE ? own->sum == other->sum : by == BY_EXTENT && a->size == b->size;
    switch (by) {
    case BY_PARTNER:
        return p->buffers[side][a->buffer].partner == b->buffer + 1;
    case BY_VALUE:
        return other->matched.size && own->sum == other->sum;
    case BY_NAME:
        return a->buffer == b->buffer && a->buffer_size == b->buffer_size;
    case BY_SIZE:
        return other->matched.size && a->buffer_size == b->buffer_size;
    default:
        return other->matched.size && a->size == b->size;
    }
}

static void take_pair(planner *p, size_t side, use *own, use *other)
{
    own->taken = other->taken = true;
    if (!own->is_download) {
        p->buffers[side][own->later.buffer].partner = other->later.buffer + 1;
        p->buffers[!side][other->later.buffer].partner = own->later.buffer + 1;
        p->renumbered |= own->later.buffer != other->later.buffer;
    }
    if (other->matched.size && own->sum == other->sum) {
        p->plan->equal++;
        return;
    }
    lk_open_question(p, side, own->later.buffer);
    add_pairings(p, side, own, other);
}

static void pair_by(planner *p, likeness by)
{
    LK_EACH_SIDE (side)
        EACH_USE (own, p, side)
            EACH_USE (other, p, !side)
                if (own->matched.size && !own->taken && are_alike(p, side, own, other, by))
                    take_pair(p, side, own, other);
}

static size_t count_open(const planner *p, size_t side, const use *like)
{
    size_t count = 0;
    EACH_USE (each, p, side)
        count += each->matched.size && !each->taken && !each->is_download &&
                 (!like || each->later.buffer_size == like->later.buffer_size);
    return count;
}

/* Launches that are fused leave out some buffers, and may end in another than before. */
static void pair_with_any(planner *p, size_t side, const use *like)
{
    const lk_range size = like->later;
    EACH_USE (own, p, side) {
        if (!own->matched.size || own->taken || own->is_download ||
            own->later.buffer_size != size.buffer_size)
            continue;
        own->taken = true;
        lk_open_question(p, side, own->later.buffer);
        for (size_t i = p->uses[!side].count; i-- > 0;)
            if (are_alike(p, side, own, &p->uses[!side].items[i], BY_SIZE))
                add_pairings(p, side, own, &p->uses[!side].items[i]);
    }
    EACH_USE (other, p, !side)
        other->taken |= !other->is_download && other->later.buffer_size == size.buffer_size;
}

/* One launch on each side has an output that the other lacks. */
static void pair_the_rest(planner *p, const lk_match *match)
{
    LK_EACH_SIDE (side)
        EACH_USE (own, p, side) {
            if (!own->matched.size || own->taken)
                continue;
            EACH_USE (other, p, !side)
                if (!own->taken && other->matched.size && !other->taken &&
                    own->is_download == other->is_download)
                    take_pair(p, side, own, other);
            const lk_history_step *step = &p->sides[!side].steps.items[match->begin[!side]];
            const size_t partner = p->buffers[side][own->later.buffer].partner;
            if (own->taken || own->is_download || (!partner && p->renumbered) ||
                step->name != p->sides[side].steps.items[match->begin[side]].name)
                continue;
            lk_range untouched = own->matched;
            untouched.buffer = partner ? partner - 1 : untouched.buffer;
            untouched.event = untouched.first_event = step->event;
            untouched.step = step;
            lk_open_question(p, side, own->later.buffer);
            lk_add_pairing(p, side, own->matched, untouched, true);
        }
}

static void plan_match(planner *p, const lk_match *match, const size_t next[LK_SIDES])
{
    bool one_to_one = true;
    LK_EACH_SIDE (side) {
        p->uses[side].count = 0;
        one_to_one &= match->end[side] - match->begin[side] == 1;
        for (size_t i = match->begin[side]; i < next[side] && i < match->end[side] + LOOSE_REACH;
             i++)
            gather(p, side, i, i < match->end[side]);
        for (size_t i = match->begin[side]; i < match->end[side]; i++)
            remember(p, side, i, true);
    }
    if (!one_to_one) {
        pair_by(p, BY_VALUE);
        LK_EACH_SIDE (side)
            EACH_USE (own, p, side)
                if (count_open(p, side, own) &&
                    count_open(p, side, own) < count_open(p, !side, own))
                    pair_with_any(p, side, own);
    }
    for (likeness by = 0; by < LIKENESSES; by++)
        pair_by(p, by);
    if (one_to_one)
        pair_the_rest(p, match);
}

void lk_diff_plan_make(const lk_value_history sides[LK_SIDES], const lk_names *names,
                       lk_diff_plan *plan)
{
    const size_t name_count = names->texts.count;
    *plan = (lk_diff_plan){0};
    lk_align(sides, name_count, &plan->matches);
    planner p = {.sides = sides, .plan = plan};
    size_t done[LK_SIDES] = {0};
    const size_t ends[LK_SIDES] = {sides[LK_BASE].steps.count, sides[LK_NEW].steps.count};
    LK_EACH_SIDE (side) {
        p.buffers[side] = lk_zeroed((name_count + 1) * sizeof(buffer_facts));
        for (size_t i = 0; i < name_count; i++)
            p.buffers[side][i].type = LK_DTYPE_COUNT;
    }
    const lk_match *matches = plan->matches.items;
    for (size_t i = 0; i <= plan->matches.count; i++) {
        const bool is_end = i == plan->matches.count;
        LK_EACH_SIDE (side)
            for (; done[side] < (is_end ? ends : matches[i].begin)[side]; done[side]++)
                remember(&p, side, done[side], false);
        if (is_end)
            break;
        p.match = i;
        plan_match(&p, &matches[i], i + 1 < plan->matches.count ? matches[i + 1].begin : ends);
        memcpy(done, matches[i].end, sizeof done);
    }
    lk_plan_leftovers(&p, names);
    LK_EACH_SIDE (side) {
        LK_LIST_FREE(p.uses[side]);
        free(p.buffers[side]);
    }
}

void lk_diff_plan_free(lk_diff_plan *plan)
{
    LK_LIST_FREE(plan->matches);
    LK_LIST_FREE(plan->questions);
    LK_LIST_FREE(plan->pairings);
}
