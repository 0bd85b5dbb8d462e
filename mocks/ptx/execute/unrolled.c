#include "ptx/execute/unrolled.h"

enum { FIRST_OF_TWO = 4, LAST = 6, PASSES };

lk_held_request *lk_unrolled_hold(lk_unrolled_loop *loop, const lk_op *op, uint8_t family)
{
    lk_held_access *access = &loop->accesses[loop->next++];
    loop->count = loop->next > loop->count ? loop->next : loop->count;
    access->op = op;
    access->family = family;
    return &access->passes[loop->pass];
}

static void move_lanes(lk_held_request *from, lk_held_request *to, uint32_t lanes)
{
    lanes &= from->lanes;
    EACH_LANE (lane, lanes)
        to->addresses[lane] = from->addresses[lane];
    from->lanes &= ~lanes;
    to->lanes |= lanes;
}

/* Whether the pass before, in the same copy, has loaded the same. */
static bool is_repeat(const lk_unrolled_loop *loop, const lk_held_access *access, unsigned pass)
{
    if (!access->family || pass == 0 || pass == FIRST_OF_TWO || pass == LAST)
        return false;
    const unsigned lane = first_lane(access->passes[pass].lanes);
    for (const lk_held_access *other = loop->accesses; other < loop->accesses + loop->count;
         other++)
        if (other != access && other->family == access->family &&
            other->passes[pass - 1].addresses[lane] == access->passes[pass].addresses[lane])
            return true;
    return false;
}

void lk_unrolled_end_pass(lk_unrolled_loop *loop, uint32_t going_on,
                          void (*take)(void *context, const lk_op *op,
                                       const lk_held_request *request),
                          void *context)
{
    const unsigned done = loop->pass + 1, known = !going_on              ? PASSES
                                                  : done == FIRST_OF_TWO ? FIRST_OF_TWO
                                                                         : 0;
    lk_held_access *const end = loop->accesses + loop->count;
    for (lk_held_access *each = loop->accesses; done < FIRST_OF_TWO && each < end; each++) {
        lk_held_request *passes = each->passes;
        const uint32_t leaving = passes[loop->pass].lanes & ~going_on;
        for (unsigned pass = 0; leaving && pass < done; pass++)
            move_lanes(&passes[pass], &passes[pass < done / 2 * 2 ? FIRST_OF_TWO + pass : LAST],
                       leaving);
    }
    for (lk_held_access *each = loop->accesses; each < end; each++) {
        for (unsigned pass = 0; pass < known; pass++) {
            if (each->passes[pass].lanes && !is_repeat(loop, each, pass))
                take(context, each->op, &each->passes[pass]);
            each->passes[pass].lanes = 0;
        }
    }
    loop->pass = going_on ? done % FIRST_OF_TWO : 0;
    loop->count = going_on ? loop->count : 0;
    loop->next = 0;
}
