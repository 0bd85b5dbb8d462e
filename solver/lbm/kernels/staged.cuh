/* The five stages of the staged schedule. The first four prepare, in a level's current buffer, the
 * slots that its cells will pull; the step then needs to know nothing of tiles, bodies or levels.
 */
#pragma once

#include "boundary.cuh"
#include "sums.cuh"

/* A thread for each ghost cell of the patch. */
extern "C" __global__ void lk_lbm_explode_kernel(const lk_real *__restrict__ d_root,
                                                 lk_real *__restrict__ d_fine,
                                                 const lk_lbm_explode_row *__restrict__ rows,
                                                 unsigned count, uint64_t root_plane,
                                                 uint64_t fine_plane)
{
    if (thread_number() >= count)
        return;
    const lk_lbm_explode_row row = rows[thread_number()];
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++) {
        const lk_real *plane = d_root + q * root_plane;
        lk_real value = plane[row.donor];
        if (row.tangential >> q & 1)
            value = lk_lbm_tangential(q, value, plane[row.ahead], plane[row.behind], row.along,
                                      row.across);
        d_fine[row.ghost + q * fine_plane] = value;
    }
}

/* A thread for each halo cell: a tile's bottom row, its top row, then its two sides. It always
 * wraps; where the level is not periodic, what it brings is never used. */
extern "C" __global__ void lk_lbm_halo_kernel(lk_real *d_now, lk_lbm_layout layout, uint64_t cells)
{
    const uint64_t thread = (uint64_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (thread >= cells)
        return;
    const int rows = layout.tile.rows, columns = layout.tile.columns, pitch = layout.pitch;
    const unsigned each = 2 * (rows + pitch), across = layout.nx / columns;
    const unsigned tile = (unsigned)(thread / each);
    const int n = (int)(thread - (uint64_t)tile * each), side = n - 2 * pitch;
    const int i = side < 0 ? n % pitch : side % 2 * (columns + 1);
    const int j = side < 0 ? n / pitch * (rows + 1) : 1 + side / 2;
    const int x = wrapped((int)(tile % across) * columns + i - 1, layout.nx);
    const int y = wrapped((int)(tile / across) * rows + j - 1, layout.ny);
    const lk_real *owner = d_now + lk_lbm_slot(layout, x, y);
    lk_real *halo = d_now + tile * layout.plane * LK_LBM_Q + (uint64_t)j * pitch + i;
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        halo[q * layout.plane] = owner[q * layout.plane];
}

/* A block for each body. A link writes a slot of a solid cell, and reads only those of fluid. */
extern "C" __global__ void lk_lbm_curved_kernel(lk_real *d_now, lk_lbm_layout layout,
                                                const lk_lbm_link_row *__restrict__ links,
                                                unsigned count,
                                                const lk_lbm_level *__restrict__ level,
                                                force_history history, unsigned substep)
{
    record_force(links, count, level, history, 0, substep, [=](unsigned n) {
        const lk_lbm_link *rule = &links[n].rule;
        const uint64_t own = lk_lbm_slot(layout, links[n].x, links[n].y);
        const int q = rule->q, back = lk_lbm_opposite(q);
        const lk_real leaving = d_now[own + q * layout.plane];
        const lk_real other =
            d_now[rule->behind ? lk_lbm_pulled_slot(layout, own, q) : own + back * layout.plane];
        const lk_real returning = lk_lbm_returning(rule, leaving, other);
        d_now[lk_lbm_pulled_slot(layout, own, back)] = returning;
        return leaving + returning;
    });
}

/* A thread for each row. */
extern "C" __global__ void lk_lbm_coalesce_kernel(const lk_real *__restrict__ d_fine,
                                                  lk_real *__restrict__ d_root,
                                                  const lk_lbm_coalesce_row *__restrict__ rows,
                                                  unsigned count)
{
    if (thread_number() >= count)
        return;
    const lk_lbm_coalesce_row row = rows[thread_number()];
    d_root[row.target] = lk_lbm_coalesced(d_fine[row.children[0]], d_fine[row.children[1]],
                                          d_fine[row.children[2]], d_fine[row.children[3]]);
}

/* A thread for each cell, tile after tile. It writes all nine slots of every cell, whatever its
 * kind: a skipped one would keep what an earlier stage left there. */
extern "C" __global__ void lk_lbm_step_kernel(const lk_real *__restrict__ d_now,
                                              lk_real *__restrict__ d_next,
                                              const uint8_t *__restrict__ kinds,
                                              lk_lbm_layout layout, lk_lbm_factors factors,
                                              int boundary, double inflow)
{
    const unsigned cell = thread_number(), rows = layout.tile.rows, columns = layout.tile.columns;
    if (cell >= (unsigned)(layout.nx * layout.ny))
        return;
    const unsigned line = cell / columns, i = cell - line * columns, tile = line / rows,
                   j = line - tile * rows;
    const uint64_t local = (uint64_t)(j + 1) * layout.pitch + i + 1;
    const uint64_t own = tile * layout.plane * LK_LBM_Q + local;
    const int kind = kinds[tile * layout.plane + local];

    lk_real f[LK_LBM_Q];
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        f[q] =
            kind == LK_LBM_OUTER_GHOST ? (lk_real)NAN : d_now[lk_lbm_pulled_slot(layout, own, q)];
    if (kind == LK_LBM_ACTIVE) {
        if (boundary != LK_LBM_PERIODIC) {
            const unsigned across = layout.nx / columns;
            const int x = (int)(tile % across * columns + i), y = (int)(tile / across * rows + j);
            if (meets_boundary(boundary, x, y))
                apply_boundary(f, boundary, (lk_real)inflow, x, y, [=](int dy, int q) {
                    return d_now[own + q * layout.plane + (int64_t)dy * layout.pitch];
                });
        }
        lk_lbm_collide(f, LK_FACTORS(factors));
    }
    LK_UNROLL
    for (int q = 0; q < LK_LBM_Q; q++)
        d_next[own + q * layout.plane] = f[q];
}
