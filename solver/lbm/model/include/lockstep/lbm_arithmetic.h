/* The arithmetic of one cell, whose order of operations is the contract between solver and oracle.
 *
 * It is in FP64, or in FP32 if LK_LBM_SINGLE is defined. Populations are stored less their weights,
 * which keeps the digits of FP32 for the flow. */
#ifndef LOCKSTEP_LBM_ARITHMETIC_H
#define LOCKSTEP_LBM_ARITHMETIC_H

#include <lockstep/lbm_engine.h>

#include <math.h>
#include <string.h>

#ifdef LK_LBM_SINGLE
typedef float lk_real;
typedef uint32_t lk_real_bits;
#define LK_FMA fmaf
#define LK_FACTORS(factors) ((factors).f32)
#else
typedef double lk_real;
typedef uint64_t lk_real_bits;
#define LK_FMA fma
#define LK_FACTORS(factors) ((factors).f64)
#endif

/* MRT collision with a body force, in place; BGK is the same with equal rates. Each moment's
 * distance from equilibrium comes from sums and differences of opposite populations. */
LK_POINTWISE void lk_lbm_collide(lk_real f[LK_LBM_Q], const lk_real k[LK_LBM_FACTORS])
{
    const lk_real two = 2, three = 3, four = 4;
    const lk_real sum_e = f[1] + f[3], sum_n = f[2] + f[4], sum_ne = f[5] + f[7],
                  sum_nw = f[6] + f[8];
    const lk_real net_e = f[1] - f[3], net_n = f[2] - f[4], net_ne = f[5] - f[7],
                  net_nw = f[6] - f[8];
    const lk_real axes = sum_e + sum_n, diagonals = sum_ne + sum_nw;
    const lk_real diagonal_x = net_ne - net_nw, diagonal_y = net_ne + net_nw;
    const lk_real ux = net_e + diagonal_x + k[LK_LBM_HALF_FORCE_X];
    const lk_real uy = net_n + diagonal_y + k[LK_LBM_HALF_FORCE_Y];
    const lk_real ux2 = ux * ux, u2 = LK_FMA(uy, uy, ux2);

    const lk_real energy =
        k[LK_LBM_ENERGY] * LK_FMA(-three, u2, LK_FMA(four, diagonals, LK_FMA(-two, f[0], axes)));
    const lk_real energy_squared = k[LK_LBM_ENERGY_SQUARED] * (f[0] - axes + u2);
    const lk_real flux_x = LK_FMA(two, diagonal_x, -net_e),
                  flux_y = LK_FMA(two, diagonal_y, -net_n);
    const lk_real normal_stress = LK_FMA(uy, uy, sum_e - sum_n - ux2);
    const lk_real shear_stress = LK_FMA(-ux, uy, sum_ne - sum_nw);

    /* What two opposite populations both gain, and what one gains from the other. */
    const lk_real on_axes = LK_FMA(two, energy_squared, energy);
    const lk_real on_diagonals = LK_FMA(-two, energy, -energy_squared);
    const lk_real even_e = LK_FMA(-k[LK_LBM_STRESS], normal_stress, on_axes);
    const lk_real even_n = LK_FMA(k[LK_LBM_STRESS], normal_stress, on_axes);
    const lk_real even_ne = LK_FMA(-k[LK_LBM_STRESS], shear_stress, on_diagonals);
    const lk_real even_nw = LK_FMA(k[LK_LBM_STRESS], shear_stress, on_diagonals);
    const lk_real odd_e = LK_FMA(k[LK_LBM_AXIS_FLUX], flux_x, k[LK_LBM_PUSH_E]);
    const lk_real odd_n = LK_FMA(k[LK_LBM_AXIS_FLUX], flux_y, k[LK_LBM_PUSH_N]);
    const lk_real odd_ne = LK_FMA(k[LK_LBM_DIAGONAL_FLUX], flux_y + flux_x, k[LK_LBM_PUSH_NE]);
    const lk_real odd_nw = LK_FMA(k[LK_LBM_DIAGONAL_FLUX], flux_y - flux_x, k[LK_LBM_PUSH_NW]);

    f[0] = LK_FMA(four, energy - energy_squared, f[0]);
    f[1] += even_e + odd_e;
    f[3] += even_e - odd_e;
    f[2] += even_n + odd_n;
    f[4] += even_n - odd_n;
    f[5] += even_ne + odd_ne;
    f[7] += even_ne - odd_ne;
    f[6] += even_nw + odd_nw;
    f[8] += even_nw - odd_nw;
}

typedef struct {
    lk_real excess; /* density less 1 */
    lk_real jx, jy;
} lk_lbm_sums;

LK_POINTWISE lk_lbm_sums lk_lbm_sum(const lk_real f[LK_LBM_Q])
{
    const lk_lbm_sums sums = {f[0] + ((f[1] + f[3]) + (f[2] + f[4])) +
                                  ((f[5] + f[7]) + (f[6] + f[8])),
                              (f[1] - f[3]) + ((f[5] - f[7]) - (f[6] - f[8])),
                              (f[2] - f[4]) + ((f[5] - f[7]) + (f[6] - f[8]))};
    return sums;
}

/* ---- Boundaries: each gives the population that a fluid cell receives along q ---- */

/* From a wall whose velocity is (ux, uy); `leaving` is the cell's own opposite population. */
LK_POINTWISE lk_real lk_lbm_moving_wall(int q, lk_real leaving, lk_real ux, lk_real uy)
{
    const lk_real along = (lk_real)lk_lbm_ex(q) * ux + (lk_real)lk_lbm_ey(q) * uy;
    return LK_FMA((lk_real)(6 * lk_lbm_weight(q)), along, leaving);
}

/* The parabolic inflow of mean `mean` at `halves` half cells above the floor of `rows` fluid rows.
 */
LK_POINTWISE lk_real lk_lbm_inlet_speed(lk_real mean, int halves, int rows)
{
    const lk_real height = (lk_real)halves / (lk_real)(2 * rows);
    return 6 * mean * height * (1 - height);
}

/* From beyond the absorbing outlet. `last` is the last cell in the row that the link comes from,
 * and `inflow` the inlet's speed in that row. */
LK_POINTWISE lk_real lk_lbm_outlet(int q, const lk_real last[LK_LBM_Q], lk_real inflow)
{
    const lk_lbm_sums sums = lk_lbm_sum(last);
    const lk_real change = LK_FMA((lk_real)1.7320508075688772, sums.jx - inflow, -sums.excess);
    return LK_FMA((lk_real)lk_lbm_weight(q), change, last[q]);
}

/* From a reservoir of density 1, by anti-bounce-back. */
LK_POINTWISE lk_real lk_lbm_reservoir(int q, const lk_real own[LK_LBM_Q])
{
    const lk_lbm_sums sums = lk_lbm_sum(own);
    const lk_real along = (lk_real)lk_lbm_ex(q) * sums.jx + (lk_real)lk_lbm_ey(q) * sums.jy;
    const lk_real even = 9 * along * along - 3 * (sums.jx * sums.jx + sums.jy * sums.jy);
    return LK_FMA((lk_real)lk_lbm_weight(q), even, -own[lk_lbm_opposite(q)]);
}

/* From a curved body, against the link's direction. */
LK_POINTWISE lk_real lk_lbm_returning(const lk_lbm_link *link, lk_real leaving, lk_real other)
{
    return LK_FMA((lk_real)link->leaving, leaving,
                  LK_FMA((lk_real)link->other, other, (lk_real)link->motion));
}

/* ---- Between the levels ---- */

/* Tangential explosion: the parent's value where the child's path crosses the edge of the patch.
 * `ahead` and `behind` are the parent's neighbours along that edge; `along` and `across` are 1 for
 * a child in the parent's upper half in that direction, and 0 for one in the lower. */
LK_POINTWISE lk_real lk_lbm_tangential(int q, lk_real parent, lk_real ahead, lk_real behind,
                                       int along, int across)
{
    const int eighths = (2 * along - 1) - lk_lbm_ex(q) * lk_lbm_ey(q) * (2 * across - 1);
    return LK_FMA((lk_real)eighths * (lk_real)0.125, ahead - behind, parent);
}

/* Children in the order of y, then x. */
LK_POINTWISE lk_real lk_lbm_coalesced(lk_real a, lk_real b, lk_real c, lk_real d)
{
    return ((a + b) + (c + d)) * (lk_real)0.25;
}

/* ---- Health ---- */

/* A key that orders as `value` does, with the cell in its low half. */
LK_POINTWISE uint64_t lk_lbm_ranked(float value, uint32_t cell)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)(bits >> 31 ? ~bits : bits | 0x80000000U) << 32 | ~cell;
}

/* Adds the leaf with index `cell` to a tally. */
LK_POINTWISE void lk_lbm_tally_leaf(lk_lbm_tally *tally, const lk_real f[LK_LBM_Q],
                                    const lk_real k[LK_LBM_FACTORS], uint32_t cell)
{
    lk_lbm_tally leaf = {{0, 0, 0, 0}, 0, 1};
    const lk_lbm_sums sums = lk_lbm_sum(f);
    const lk_real ux = sums.jx - k[LK_LBM_HALF_FORCE_X], uy = sums.jy - k[LK_LBM_HALF_FORCE_Y];
    if (sums.excess * 0 == 0) { /* so every population is finite */
        leaf.worst[LK_LBM_THINNEST] = lk_lbm_ranked((float)-sums.excess, cell);
        leaf.worst[LK_LBM_DENSEST] = lk_lbm_ranked((float)sums.excess, cell);
        leaf.worst[LK_LBM_FASTEST] = lk_lbm_ranked((float)(ux * ux + uy * uy), cell);
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++) {
            lk_real_bits bits;
            memcpy(&bits, &f[q], sizeof bits);
            leaf.checksum = lk_mix64((leaf.checksum ^ bits) + cell);
        }
    } else {
        leaf.worst[LK_LBM_NOT_FINITE] = lk_lbm_ranked(0, cell);
    }
    lk_lbm_tally_merge(tally, &leaf);
}

#endif
