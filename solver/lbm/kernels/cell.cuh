/* One cell of the fused schedule, with its boundaries and bodies.
 *
 * Cells that are no leaves are stepped like any other. What they hold means nothing, and no leaf
 * uses it: each population that would come from one is replaced. */
#pragma once

#include "boundary.cuh"
#include "sums.cuh"

LK_POINTWISE lk_real *cell_of(const level_view &view, int x, int y)
{
    return view.values + ((unsigned)(y - view.y0) * (unsigned)view.pitch + (unsigned)(x - view.x0));
}

/* For a coordinate that is at most one cell outside. */
LK_POINTWISE int within_period(int coordinate, int cells)
{
    return coordinate < 0 ? cells - 1 : coordinate == cells ? 0 : coordinate;
}

/* Pulls as if the level were periodic. */
LK_POINTWISE void pull(lk_real f[LK_LBM_Q], const level_view &from, const level_rules &rules, int x,
                       int y)
{
    const int xs[3] = {x + 1 < rules.nx ? x + 1 : 0, x, x ? x - 1 : rules.nx - 1};
    const int ys[3] = {y + 1 < rules.ny ? y + 1 : 0, y, y ? y - 1 : rules.ny - 1};
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        f[q] = cell_of(from, xs[1 + lk_lbm_ex(q)], ys[1 + lk_lbm_ey(q)])[q * from.plane];
}

LK_POINTWISE void put(const lk_real f[LK_LBM_Q], const level_view &to, int x, int y)
{
    lk_real *own = cell_of(to, x, y);
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        own[q * to.plane] = f[q];
}

/* The cell's entry in the link map; 0 if it has no link. */
LK_POINTWISE unsigned links_of(const level_rules &rules, int x, int y)
{
    const lk_lbm_box box = rules.link_box;
    return lk_lbm_in_box(box, x, y)
               ? rules.link_map[(y - box.y0) * (box.x1 - box.x0) + (x - box.x0)]
               : 0;
}

/* Returns the populations that meet a body, and notes the momentum in `exchange` unless that is
 * NULL. All eight directions are loaded and computed, because loads behind branches would wait for
 * memory one after the other. */
template <class Before>
LK_POINTWISE void apply_links(lk_real f[LK_LBM_Q], const lk_lbm_link_row *__restrict__ links,
                              unsigned entry, lk_real *__restrict__ exchange, Before before)
{
    lk_real own[LK_LBM_Q], returning[LK_LBM_Q];
    unsigned rows[LK_LBM_Q];
    LK_UNROLL
    for (int q = 1; q < LK_LBM_Q; q++)
        own[q] = before(0, q);
    LK_UNROLL
    for (int q = 1; q < LK_LBM_Q; q++) {
        rows[q] = (entry >> 8) + __popc(entry & ((1U << (q - 1)) - 1));
        const lk_lbm_link *rule = &links[rows[q]].rule;
        returning[q] =
            lk_lbm_returning(rule, own[q], rule->behind ? f[q] : own[lk_lbm_opposite(q)]);
    }
    LK_UNROLL
    for (int q = 1; q < LK_LBM_Q; q++)
        if (entry >> (q - 1) & 1) {
            f[lk_lbm_opposite(q)] = returning[q];
            if (exchange)
                exchange[rows[q]] = own[q] + returning[q];
        }
}

/* Turns pulled populations into those after the launch's step `step`. Only a cell's `owner`, the
 * thread that will store it, notes what its links exchanged. */
template <class Before>
LK_POINTWISE void finish_step(lk_real f[LK_LBM_Q], const level_rules &rules, int x, int y,
                              unsigned entry, int step, bool owner, Before before)
{
    if (meets_boundary(rules.boundary, x, y))
        apply_boundary(f, rules.boundary, (lk_real)rules.inflow[step], x, y, before);
    if (entry)
        apply_links(f, rules.links, entry,
                    owner ? rules.exchange + (size_t)step * rules.link_count : nullptr, before);
    lk_lbm_collide(f, LK_FACTORS(rules.factors));
}

/* The same for a first step, whose state before is in `from`. */
LK_POINTWISE void finish_first_step(lk_real f[LK_LBM_Q], const level_view &from,
                                    const level_rules &rules, int x, int y, unsigned entry,
                                    bool owner)
{
    finish_step(f, rules, x, y, entry, 0, owner,
                [&](int dy, int q) { return cell_of(from, x, y + dy)[q * from.plane]; });
}

/* This thread's lane of the force on body blockIdx.x. `momentum(n, link)` is what link n gave its
 * body. It is asked for several links at once, of any body, so that their loads wait together. */
template <class Momentum>
LK_POINTWISE lk_lbm_force sum_links(const lk_lbm_link_row *rows, unsigned count, Momentum momentum)
{
    constexpr unsigned AT_ONCE = 4;
    lk_lbm_force lane = {0, 0, 0};
    for (unsigned first = threadIdx.x; first < count; first += AT_ONCE * SUM_BLOCK) {
        lk_lbm_link_row links[AT_ONCE];
        lk_real given[AT_ONCE];
        LK_UNROLL
        for (unsigned k = 0; k < AT_ONCE; k++) {
            const unsigned n = min(first + k * SUM_BLOCK, count - 1);
            links[k] = rows[n];
            given[k] = momentum(n, links[k]);
        }
        LK_UNROLL
        for (unsigned k = 0; k < AT_ONCE; k++)
            if (first + k * SUM_BLOCK < count && links[k].rule.body == (int)blockIdx.x)
                lk_lbm_force_add(&lane, &links[k].rule, given[k]);
    }
    return lane;
}

/* Block (body, step * substeps + substep) sums what the steps left in `exchange`. */
extern "C" __global__ void
lk_lbm_force_kernel(const lk_real *__restrict__ exchange, const lk_lbm_link_row *__restrict__ links,
                    unsigned count, const lk_lbm_level *__restrict__ level, force_history history)
{
    const unsigned substeps = 1 + level->index;
    const lk_lbm_force lane = sum_links(links, count, [=](unsigned n, const lk_lbm_link_row &) {
        return exchange[(size_t)blockIdx.y * count + n];
    });
    store_force(lane, level, history, blockIdx.y / substeps, blockIdx.y % substeps);
}

/* Block (body, substep) gives the force of a step from the state before it, `first` or `second`, so
 * that a host that waits for it need not wait for the step. */
extern "C" __global__ void __launch_bounds__(SUM_BLOCK)
    lk_lbm_foresee_kernel(level_view first, level_view second, level_rules rules,
                          const lk_lbm_level *__restrict__ level, force_history history)
{
    const level_view from = blockIdx.y ? second : first;
    const auto momentum = [&](unsigned, const lk_lbm_link_row &link) {
        const int q = link.rule.q, back = link.rule.behind ? 1 : 0;
        const int x = within_period(link.x - back * lk_lbm_ex(q), rules.nx);
        const int y = within_period(link.y - back * lk_lbm_ey(q), rules.ny);
        const lk_real own = cell_of(from, link.x, link.y)[q * from.plane];
        const lk_real other = cell_of(from, x, y)[(back ? q : lk_lbm_opposite(q)) * from.plane];
        return own + lk_lbm_returning(&link.rule, own, other);
    };
    store_force(sum_links(rules.links, rules.link_count, momentum), level, history, 0, blockIdx.y);
}
