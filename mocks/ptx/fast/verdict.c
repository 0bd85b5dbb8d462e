#include "ptx/fast/verdict.h"

#include "ptx/fast/maps.h"
#include "ptx/fast/marks.h"
#include "ptx/fast/undo.h"

#define USE(name) (1U << USE_##name)

enum {
    NEED_VALUES = USE(READ) | USE(UPDATE) | USE(ATOMIC) | USE(GUESS) | USE(FLAG_READ),
    READS = USE(READ) | USE(UPDATE) | USE(REREAD) | USE(GUESS) | USE(FLAG_READ),
    WRITES = USE(WRITE) | USE(ALIKE) | USE(FLAG_WRITE),
    CHANGES = WRITES | USE(ATOMIC),
    ATOMICS = USE(ATOMIC) | USE(OWN_ATOMIC)
};

/* Whether a byte is in one of the first area's sets and in one of the second's. */
static bool meet(const lk_area *a, uint32_t a_uses, const lk_area *b, uint32_t b_uses)
{
    uint64_t offset = 0;
    EACH_LANE (i, a_uses)
        EACH_LANE (j, a->sets[i].root ? b_uses : 0)
            if (b->sets[j].root && lk_byte_set_first_common(&a->sets[i], &b->sets[j], &offset))
                return true;
    return false;
}

/* Those that may show a conflict within a block to be none. */
static unsigned lessons_of_conflict(const lk_area *area)
{
    return meet(area, USE(WRITE), area, USE(ATOMIC)) ? LESSON_CELLS | LESSON_OWN_ATOMICS
           : meet(area, USE(WRITE), area, USE(READ)) ? LESSON_CELLS
                                                     : 0;
}

static void check_values(lk_runner *runner, const lk_area *area)
{
    const lk_region *region = area->region;
    const bool by_poison = lk_region_goes_by_poison(region);
    const uint32_t followed =
        runner->lessons & LESSON_UNWRITTEN && !by_poison ? USE(READ) | USE(UPDATE) : 0;
    EACH_LANE (use, area->is_late && !by_poison ? 0 : NEED_VALUES & ~followed) {
        const lk_byte_set *bytes = &area->sets[use];
        lk_byte_set unchanged = {0};
        if (area->sets[USE_EARLIER].root) {
            runner->gave_up |= !lk_byte_set_unite(&unchanged, bytes) ||
                               !lk_byte_set_subtract(&unchanged, &area->sets[USE_EARLIER]);
            bytes = &unchanged;
        }
        if (bytes->root && !(by_poison ? lk_was_unpoisoned(runner, area, bytes)
                                       : lk_byte_set_holds(&region->written, bytes)))
            lk_learn(runner, by_poison || use > USE_UPDATE ? 0 : LESSON_UNSET | LESSON_UNWRITTEN);
        lk_byte_set_clear(&unchanged);
    }
}

void lk_close_areas(lk_runner *runner)
{
    lk_close_marks(runner);
    lk_close_maps(runner);
    for (lk_area *area = runner->areas; area && !runner->gave_up; area = area->next) {
        for (lk_byte_set *set = area->sets; set < area->sets + USES; set++) {
            if (!set->root)
                continue;
            lk_byte_set_tidy(set);
            runner->gave_up |=
                area->region->blocks && !lk_byte_set_holds(area->region->blocks, set);
        }
        const unsigned lessons = lessons_of_conflict(area);
        if (lessons)
            lk_learn(runner, lessons);
    }
    for (const lk_area *area = runner->areas; area && !runner->gave_up; area = area->next)
        check_values(runner, area);
}

/* The area that holds what some runners did to the same buffer; or NULL. */
static lk_area *first_like(lk_runner *const *runners, unsigned count, const lk_area *area)
{
    for (unsigned i = 0; i < count; i++)
        for (lk_area *each = runners[i]->areas; each; each = each->next)
            if (each->region == area->region && each->is_late == area->is_late)
                return each;
    return NULL;
}

/* Leaves `part` empty. Returns whether the two are clean as far as writes go. */
static bool absorb(lk_runner *runner, lk_area *whole, lk_area *part)
{
    if (meet(whole, USE(WRITE), part, USE(WRITE)))
        return lk_learn(runner, LESSON_CELLS);
    if (whole->constant_bytes && part->constant_bytes &&
        (whole->constant_bytes != part->constant_bytes || whole->constant != part->constant))
        return false;
    whole->constant = part->constant_bytes ? part->constant : whole->constant;
    whole->constant_bytes |= part->constant_bytes;
    whole->is_unsealed |= part->is_unsealed;
    whole->released[0] |= part->released[0];
    whole->released[1] |= part->released[1];
    whole->atomic_scope =
        part->atomic_scope < whole->atomic_scope ? part->atomic_scope : whole->atomic_scope;
    part->is_absorbed = true;
    bool done = true;
    for (unsigned use = 0; done && use < USES; use++)
        done = !part->sets[use].root || lk_byte_set_absorb(&whole->sets[use], &part->sets[use]);
    return done;
}

/* A volatile store may be polled. */
static bool has_conflict(const lk_runner *runner, const lk_area *area)
{
    return meet(area, CHANGES, area, USE(READ)) ||
           meet(area, USE(WRITE), area, CHANGES & ~USE(WRITE)) ||
           meet(area, USE(ALIKE), area, USE(ATOMIC) | USE(FLAG_WRITE)) ||
           meet(area, USE(GUESS), area, USE(WRITE)) ||
           meet(area, USE(FLAG_READ), area,
                runner->lessons & LESSON_VOLATILE_FLAGS ? USE(PLAIN_STORE) : USE(WRITE)) ||
           meet(area, USE(FILL), area, USE(EMPTY));
}

/* The last block may read and change what the others changed, but not change what they read. */
static bool may_follow(const lk_area *late, const lk_area *before)
{
    lk_byte_set lacking = {0};
    bool may = !before->is_unsealed && !before->sets[USE_EMPTY].root &&
               !meet(late, CHANGES, before, READS);
    EACH_LANE (use, lk_region_goes_by_poison(late->region) ? 0 : NEED_VALUES)
        may = may && lk_byte_set_unite(&lacking, &late->sets[use]);
    EACH_LANE (use, CHANGES)
        may = may && lk_byte_set_subtract(&lacking, &before->sets[use]);
    may = may && lk_byte_set_holds(&late->region->written, &lacking);
    lk_byte_set_clear(&lacking);
    return may;
}

static bool hand_over(lk_area *area, uint32_t uses, bool keeps, lk_byte_set *to)
{
    bool done = true;
    EACH_LANE (use, uses)
        done =
            done && (!area->sets[use].root || (keeps ? lk_byte_set_unite(to, &area->sets[use])
                                                     : lk_byte_set_absorb(to, &area->sets[use])));
    return done;
}

static bool add_to_footprint(const lk_runner *runner, lk_area *area, lk_footprint *footprint)
{
    lk_region_use *use = lk_footprint_use(footprint, area->region);
    if (!use)
        return false;
    const bool keeps = runner->pass == PASS_ONLY && area->may_read,
               atomics_signal = runner->attempt->kernel->traits & TRAIT_ORDERS_FINELY ||
                                lk_region_goes_by_poison(area->region);
    use->atomic_scope =
        area->atomic_scope < use->atomic_scope ? area->atomic_scope : use->atomic_scope;
    use->released_to_device |= area->released[0];
    use->released |= area->released[1];
    return hand_over(area, atomics_signal ? ATOMICS : 0, true, &use->signalled) &&
           hand_over(area, READS, false, &use->read) &&
           hand_over(area, WRITES, keeps, &use->written) &&
           hand_over(area, ATOMICS, keeps, &use->atomic) &&
           hand_over(area, USE(SIGNAL), false, &use->signalled) &&
           hand_over(area, USE(POLL), false, &use->polled) &&
           hand_over(area, USE(EMPTY), false, &use->unwritten);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the name is being declared */
#define EACH_AREA(area)                                                                            \
    for (unsigned i = 0; clean && i < count; i++)                                                  \
        for (lk_area *area = runners[i]->areas; clean && area; area = area->next)                  \
            if (!area->is_absorbed)
/* NOLINTEND(bugprone-macro-parentheses) */

void lk_merge_runners(void *const *states, unsigned middle, unsigned count)
{
    lk_runner *const *runners = (lk_runner *const *)states;
    bool clean = true;
    for (unsigned i = 0; i < count; i++)
        clean &= !runners[i]->gave_up;
    EACH_AREA(area)
    {
        lk_area *first = i >= middle ? first_like(runners, middle, area) : NULL;
        clean = !first || absorb(runners[0], first, area);
    }
    runners[0]->gave_up |= !clean;
}

bool lk_judge(lk_runner *const *runners, unsigned count)
{
    lk_footprint *footprint = runners[0]->team->footprint;
    bool clean = true, sealed = true;
    const lk_runner *drawer = runners[0];
    for (unsigned i = 0; i < count; i++) {
        const lk_runner *before = drawer;
        drawer = runners[i]->ticket_bytes ? runners[i] : before;
        clean &= !runners[i]->gave_up;
        sealed &= !runners[i]->unsealed &&
                  (!before->ticket_bytes || (before->ticket == drawer->ticket &&
                                             before->ticket_bytes == drawer->ticket_bytes));
        footprint->acquires |= runners[i]->acquires;
    }
    EACH_AREA(area)
    {
        if (has_conflict(runners[0], area))
            clean = lk_learn(runners[0], lessons_of_conflict(area));
        else if (area->is_late)
            clean = sealed && may_follow(area, first_like(runners, count, area->twin));
    }
    EACH_AREA(area)
    clean = add_to_footprint(runners[0], area, footprint);
    return clean;
}

bool lk_judge_so_far(lk_runner *runner)
{
    lk_close_areas(runner);
    for (lk_area *area = runner->areas; area; area = area->next)
        runner->gave_up |= !hand_over(area, CHANGES, true, &area->sets[USE_EARLIER]);
    if (!lk_judge(&runner, 1))
        return lk_give_up(runner);
    for (lk_area *area = runner->areas; area; area = area->next) {
        for (unsigned use = 0; use < USE_EARLIER; use++)
            lk_byte_set_clear(&area->sets[use]);
        area->constant_bytes = 0;
    }
    return true;
}
