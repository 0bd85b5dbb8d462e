/* The outer boundaries of the root level. */
#pragma once

__constant__ wall_constants lk_lbm_walls;

LK_POINTWISE bool has_sides(int boundary)
{
    return boundary == LK_LBM_CAVITY || boundary == LK_LBM_CHANNEL;
}

/* Whether anything reaches the fluid cell (x, y) through a boundary. */
LK_POINTWISE bool meets_boundary(int boundary, int x, int y)
{
    const int nx = (int)lk_lbm_walls.width, ny = (int)lk_lbm_walls.height;
    if (boundary == LK_LBM_PERIODIC || y == 0 || y == ny - 1)
        return false;
    return y == 1 || y == ny - 2 || (has_sides(boundary) && (x == 0 || x == nx - 1));
}

/* Replaces those of the pulled populations `f` that come through one. `before(dy, q)` is a
 * population of cell (x, y + dy) before the step. */
template <class Before>
LK_POINTWISE void apply_boundary(lk_real f[LK_LBM_Q], int boundary, lk_real inflow, int x, int y,
                                 Before before)
{
    const int nx = (int)lk_lbm_walls.width, rows = (int)lk_lbm_walls.height - 2;
    const lk_real speed = lk_lbm_walls.speed;
    const bool in_slot = (unsigned)(x - (nx - (int)lk_lbm_walls.slot) / 2) < lk_lbm_walls.slot;
    const bool at_outlet = boundary == LK_LBM_CHANNEL && x == nx - 1;
    /* All loads come first, so that they wait for memory together. */
    lk_real column[3][LK_LBM_Q];
    LK_UNROLL
    for (int dy = -1; dy <= 1; dy++) {
        LK_UNROLL
        for (int q = 0; q < LK_LBM_Q; q++)
            column[1 + dy][q] = dy == 0 || at_outlet ? before(dy, q) : 0;
    }

    LK_UNROLL
    for (int q = 1; q < LK_LBM_Q; q++) {
        const int ex = lk_lbm_ex(q), ey = lk_lbm_ey(q);
        const bool from_floor = ey > 0 && y == 1, from_ceiling = ey < 0 && y == rows;
        const bool from_left = ex > 0 && x == 0, from_right = ex < 0 && x == nx - 1;
        const bool from_side = has_sides(boundary) && (from_left || from_right);
        const lk_real leaving = column[1][lk_lbm_opposite(q)];
        if (from_floor)
            f[q] = boundary == LK_LBM_SLOT && in_slot ? lk_lbm_moving_wall(q, leaving, 0, speed)
                                                      : leaving;
        else if (from_ceiling && boundary == LK_LBM_SLOT)
            f[q] = lk_lbm_reservoir(q, column[1]);
        else if (from_ceiling)
            f[q] = boundary == LK_LBM_CHANNEL || from_side
                       ? leaving
                       : lk_lbm_moving_wall(q, leaving, speed, 0);
        else if (from_side && boundary == LK_LBM_CAVITY)
            f[q] = leaving;
        else if (from_side && from_left)
            f[q] =
                lk_lbm_moving_wall(q, leaving, lk_lbm_inlet_speed(inflow, 2 * y - ey - 1, rows), 0);
        else if (from_side)
            f[q] = lk_lbm_outlet(q, column[1 - ey],
                                 lk_lbm_inlet_speed(inflow, 2 * (y - ey) - 1, rows));
    }
}
