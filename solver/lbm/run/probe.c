/* The flow at a point, from the leaves round it. */
#include "flow.h"

#include <math.h>

/* A point this many cells inside a solid still counts as on its surface. */
static const double SURFACE = 1e-4;

static bool is_leaf(const lk_lbm_level *level, int x, int y)
{
    for (int i = 0; i < level->body_count; i++)
        if (lk_lbm_solid(&level->bodies[i], x, y))
            return false;
    return lk_lbm_in_box(level->fluid, x, y) && !lk_lbm_in_box(level->covered, x, y);
}

static bool box_holds(lk_lbm_box box, double x, double y, double slack)
{
    const double reach = 0.5 + slack;
    return x >= box.x0 - reach && x <= box.x1 - 1 + reach && y >= box.y0 - reach &&
           y <= box.y1 - 1 + reach;
}

static bool in_fluid(const lbm_flow *flow, double x, double y)
{
    for (int i = 0; i < flow->setup.body_count; i++) {
        const lk_lbm_body *body = &flow->setup.bodies[i];
        const double outside = hypot(x - body->x, y - body->y) - body->radius;
        if ((body->container ? -outside : outside) < -SURFACE)
            return false;
    }
    return box_holds(flow->levels[0].fluid, x, y, SURFACE);
}

/* A row (axis 0) or a column of cells, and its share of the point's value. */
typedef struct {
    const lk_lbm_level *level;
    int axis, index;
    double share;
} cell_line;

/* Adds the polynomial through `count` cells from `first` on, if they are all leaves. */
static bool add_polynomial(cell_line line, int first, int count, double at, lbm_stencil *stencil)
{
    for (int i = 0; i < count; i++) {
        const int x = line.axis ? line.index : first + i, y = line.axis ? first + i : line.index;
        if (!is_leaf(line.level, x, y))
            return false;
        double weight = line.share;
        for (int other = 0; other < count; other++)
            if (other != i)
                weight *= (at - (first + other)) / (i - other);
        stencil->cells[stencil->count + i].x = x;
        stencil->cells[stencil->count + i].y = y;
        stencil->cells[stencil->count + i].weight = weight;
    }
    stencil->count += count;
    return true;
}

/* Linear between two leaves, or else quadratic from the three on one side. */
static bool add_line(cell_line line, double at, lbm_stencil *stencil)
{
    const int below = (int)floor(at);
    return line.share == 0 || add_polynomial(line, below, 2, at, stencil) ||
           add_polynomial(line, below - 2, 3, at, stencil) ||
           add_polynomial(line, below + 1, 3, at, stencil);
}

static bool along_axis(const lk_lbm_level *level, int axis, const double at[2],
                       lbm_stencil *stencil)
{
    const int lower = (int)floor(at[1 - axis]);
    const double share = at[1 - axis] - lower;
    stencil->count = 0;
    return add_line((cell_line){level, axis, lower, 1 - share}, at[axis], stencil) &&
           add_line((cell_line){level, axis, lower + 1, share}, at[axis], stencil);
}

/* For corners and narrow gaps. */
static bool nearest_leaf(const lk_lbm_level *level, const double at[2], lbm_stencil *stencil)
{
    double least = INFINITY;
    for (int y = (int)floor(at[1]) - 1; y <= (int)floor(at[1]) + 2; y++)
        for (int x = (int)floor(at[0]) - 1; x <= (int)floor(at[0]) + 2; x++)
            if (is_leaf(level, x, y) && hypot(x - at[0], y - at[1]) < least) {
                least = hypot(x - at[0], y - at[1]);
                *stencil = (lbm_stencil){level->index, 1, {{x, y, 1}}};
            }
    return isfinite(least);
}

bool lk_lbm_stencil_at(const lbm_flow *flow, double x, double y, lbm_stencil *stencil)
{
    if (!in_fluid(flow, x, y))
        return false;
    const lk_lbm_box patch = flow->setup.patch;
    stencil->level = flow->setup.refined && box_holds(patch, x, y, 0);
    const double at[2] = {stencil->level ? 2 * (x - patch.x0) + LK_LBM_GHOSTS + 0.5 : x,
                          stencil->level ? 2 * (y - patch.y0) + LK_LBM_GHOSTS + 0.5 : y};
    const lk_lbm_level *level = &flow->levels[stencil->level];
    return along_axis(level, 0, at, stencil) || along_axis(level, 1, at, stencil) ||
           nearest_leaf(level, at, stencil);
}

void lk_lbm_convert_moments(const lk_lbm_units *units, lk_lbm_moments moments,
                            double values[PROBE_COLUMNS])
{
    const double speed = lk_lbm_speed_unit(units);
    values[PRESSURE] = (moments.density - 1) / 3 * units->density * speed * speed;
    values[VELOCITY_X] = moments.ux * speed;
    values[VELOCITY_Y] = moments.uy * speed;
}

static lk_lbm_box box_round(const lbm_stencil *stencil)
{
    lk_lbm_box box = {INT32_MAX, INT32_MAX, 0, 0};
    for (int i = 0; i < stencil->count; i++) {
        const int x = stencil->cells[i].x, y = stencil->cells[i].y;
        box = (lk_lbm_box){x < box.x0 ? x : box.x0, y < box.y0 ? y : box.y0,
                           x < box.x1 ? box.x1 : x + 1, y < box.y1 ? box.y1 : y + 1};
    }
    return box;
}

lk_status lk_lbm_sample(const lbm_flow *flow, const lbm_stencil *stencil,
                        double values[PROBE_COLUMNS], lk_error *err)
{
    /* Two lines that extrapolate from opposite sides span the most cells. */
    lk_lbm_moments cells[2 * STENCIL_CELLS], sum = {1, 0, 0};
    const lk_lbm_box box = box_round(stencil);
    LK_TRY(lk_lbm_read_moments(flow->solver, stencil->level, box, cells, err));
    for (int i = 0; i < stencil->count; i++) {
        const double weight = stencil->cells[i].weight;
        const lk_lbm_moments cell = cells[(stencil->cells[i].y - box.y0) * (box.x1 - box.x0) +
                                          stencil->cells[i].x - box.x0];
        sum.density += weight * (cell.density - 1);
        sum.ux += weight * cell.ux;
        sum.uy += weight * cell.uy;
    }
    lk_lbm_convert_moments(&flow->units, sum, values);
    return LK_OK;
}

lk_status lk_lbm_sample_dp(const lbm_flow *flow, double *dp, lk_error *err)
{
    double front[PROBE_COLUMNS], back[PROBE_COLUMNS];
    LK_TRY(lk_lbm_sample(flow, &flow->front, front, err));
    LK_TRY(lk_lbm_sample(flow, &flow->back, back, err));
    *dp = front[PRESSURE] - back[PRESSURE];
    return LK_OK;
}
