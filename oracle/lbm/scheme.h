/* One base step, in the precision of the file that includes this. A level streams into its other
 * buffer as if it were periodic; walls, bodies and the patch then replace what arrived; and last
 * its leaves collide. */
#pragma once

#include "oracle.h"

#include <lockstep/lbm_arithmetic.h>

/* Below this many cells, starting threads costs more than they save. */
enum { THREADED_CELLS = 30000 };

/* A level with the state before its step, and the one after. */
typedef struct {
    const oracle_level *level;
    lk_real *before, *after;
} grid;

#define AT(values, g, q, x, y) (g).values[(size_t)(q) * (g).level->cells + cell_at((g).level, x, y)]

static grid grid_of(const lbm_oracle *oracle, int index)
{
    const oracle_level *level = &oracle->levels[index];
    const int current = oracle->engine.current[index];
    return (grid){level, level->buffers[current], level->buffers[1 - current]};
}

static void copy_cell(grid g, int x, int y, lk_real f[LK_LBM_Q])
{
    for (int q = 0; q < LK_LBM_Q; q++)
        f[q] = AT(before, g, q, x, y);
}

static void stream(grid g)
{
    const int nx = g.level->model.nx, ny = g.level->model.ny;
#pragma omp parallel for if (g.level->cells > THREADED_CELLS)
    for (int y = 0; y < ny; y++)
        for (int q = 0; q < LK_LBM_Q; q++) {
            const int ex = lk_lbm_ex(q);
            const lk_real *restrict from = &AT(before, g, q, 0, (y - lk_lbm_ey(q) + ny) % ny);
            lk_real *restrict to = &AT(after, g, q, 0, y);
            for (int x = 1; x < nx - 1; x++)
                to[x] = from[x - ex];
            to[0] = from[(nx - ex) % nx];
            to[nx - 1] = from[(2 * nx - 1 - ex) % nx];
        }
}

/* What the root cell (x, y) receives along q, given the outer boundaries. */
static lk_real through_boundary(const lbm_oracle *oracle, grid g, lk_real mean_inflow, int x, int y,
                                int q)
{
    const lk_lbm_case *setup = oracle->setup;
    const int from_x = x - lk_lbm_ex(q), from_y = y - lk_lbm_ey(q), rows = setup->ny - 2;
    const bool has_sides = setup->boundary == LK_LBM_CAVITY || setup->boundary == LK_LBM_CHANNEL;
    const bool from_side = has_sides && (from_x < 0 || from_x >= setup->nx);
    const bool from_floor = from_y == 0, from_ceiling = from_y == setup->ny - 1;
    if (!from_side && !from_floor && !from_ceiling)
        return AT(after, g, q, x, y);

    const lk_real leaving = AT(before, g, lk_lbm_opposite(q), x, y), speed = (float)setup->speed;
    const int slot_start = (setup->nx - setup->slot) / 2;
    lk_real f[LK_LBM_Q];
    switch (setup->boundary) {
    case LK_LBM_CHANNEL:
        if (from_floor || from_ceiling)
            return leaving;
        if (from_x < 0)
            return lk_lbm_moving_wall(q, leaving,
                                      lk_lbm_inlet_speed(mean_inflow, y + from_y - 1, rows), 0);
        copy_cell(g, x, from_y, f);
        return lk_lbm_outlet(q, f, lk_lbm_inlet_speed(mean_inflow, 2 * from_y - 1, rows));
    case LK_LBM_SLOT:
        if (from_floor)
            return x >= slot_start && x < slot_start + setup->slot
                       ? lk_lbm_moving_wall(q, leaving, 0, speed)
                       : leaving;
        copy_cell(g, x, y, f);
        return lk_lbm_reservoir(q, f);
    default:
        return from_ceiling && !from_side ? lk_lbm_moving_wall(q, leaving, speed, 0) : leaving;
    }
}

static void apply_boundaries(const lbm_oracle *oracle, grid g)
{
    const lk_lbm_case *setup = oracle->setup;
    const lk_real mean_inflow =
        (lk_real)((float)setup->speed * lk_lbm_inflow_at(setup, oracle->engine.clock));
    for (int y = 1; y < setup->ny - 1; y++) {
        /* Between the first and the last fluid row, only the two ends of a row can be affected. */
        const int stride = y == 1 || y == setup->ny - 2 || setup->nx == 1 ? 1 : setup->nx - 1;
        for (int x = 0; x < setup->nx; x += stride)
            for (int q = 1; q < LK_LBM_Q; q++)
                AT(after, g, q, x, y) = through_boundary(oracle, g, mean_inflow, x, y, q);
    }
}

/* Returns the populations that meet one of the level's bodies, and gives their force on it. */
static lk_lbm_force apply_body(grid g, int body)
{
    lk_lbm_force lanes[LK_LBM_FORCE_LANES] = {0};
    for (size_t i = 0; i < g.level->link_count; i++) {
        const lk_lbm_link *rule = &g.level->links[i].rule;
        const int x = g.level->links[i].x, y = g.level->links[i].y;
        const int q = rule->q, back = lk_lbm_opposite(q);
        if (rule->body != body)
            continue;
        const lk_real leaving = AT(before, g, q, x, y);
        const lk_real other = rule->behind ? AT(before, g, q, x - lk_lbm_ex(q), y - lk_lbm_ey(q))
                                           : AT(before, g, back, x, y);
        AT(after, g, back, x, y) = lk_lbm_returning(rule, leaving, other);
        lk_lbm_force_add(&lanes[i % LK_LBM_FORCE_LANES], rule, leaving + AT(after, g, back, x, y));
    }
    for (int half = LK_LBM_FORCE_LANES / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) {
            lanes[i].x += lanes[i + half].x;
            lanes[i].y += lanes[i + half].y;
            lanes[i].torque += lanes[i + half].torque;
        }
    return lanes[0];
}

/* What the ghost cell (i, j) of the patch takes from its parent along q. */
static lk_real exploded(const lk_lbm_case *setup, grid coarse, int i, int j, int q)
{
    const lk_lbm_box patch = setup->patch;
    const int x = patch.x0 - 2 + i / 2, y = patch.y0 - 2 + j / 2;
    const lk_real parent = AT(before, coarse, q, x, y);
    if (setup->explosion == LK_LBM_PLAIN)
        return parent;
    if (lk_lbm_in_box(patch, x, y + lk_lbm_ey(q)))
        return lk_lbm_tangential(q, parent, AT(before, coarse, q, x + 1, y),
                                 AT(before, coarse, q, x - 1, y), i % 2, j % 2);
    if (lk_lbm_in_box(patch, x + lk_lbm_ex(q), y))
        return lk_lbm_tangential(q, parent, AT(before, coarse, q, x, y + 1),
                                 AT(before, coarse, q, x, y - 1), j % 2, i % 2);
    return parent;
}

static void explode(const lk_lbm_case *setup, grid coarse, grid fine)
{
    const lk_lbm_level *model = &fine.level->model;
    for (int j = 0; j < model->ny; j++)
        for (int i = 0; i < model->nx; i++)
            for (int q = 0; q < LK_LBM_Q && !lk_lbm_in_box(model->fluid, i, j); q++)
                AT(before, fine, q, i, j) = exploded(setup, coarse, i, j, q);
}

/* Whether something that reaches a child of the cell at (i, j) along q has crossed the patch. */
static bool has_crossed(lk_lbm_box fluid, int i, int j, int q)
{
    for (int child = 0; child < 4; child++)
        for (int back = 1; back <= 2; back++)
            if (lk_lbm_in_box(fluid, i + child % 2 - back * lk_lbm_ex(q),
                              j + child / 2 - back * lk_lbm_ey(q)))
                return true;
    return false;
}

/* `fine` has taken its two steps. */
static void coalesce(const lk_lbm_case *setup, grid coarse, grid fine)
{
    const lk_lbm_box patch = setup->patch;
    for (int y = patch.y0 - 1; y <= patch.y1; y++)
        for (int x = patch.x0 - 1; x <= patch.x1; x++) {
            const int i = 2 * (x - patch.x0 + 2), j = 2 * (y - patch.y0 + 2);
            for (int q = 1; q < LK_LBM_Q && !lk_lbm_in_box(patch, x, y); q++)
                if (has_crossed(fine.level->model.fluid, i, j, q))
                    AT(after, coarse, q, x, y) = lk_lbm_coalesced(
                        AT(before, fine, q, i, j), AT(before, fine, q, i + 1, j),
                        AT(before, fine, q, i, j + 1), AT(before, fine, q, i + 1, j + 1));
        }
}

LK_CPU_CLONES static void collide_run(lk_real *first, size_t plane, size_t count,
                                      lk_lbm_factors factors)
{
#pragma GCC ivdep
    for (size_t x = 0; x < count; x++) {
        lk_real f[LK_LBM_Q];
        LK_UNROLL
        for (size_t q = 0; q < LK_LBM_Q; q++)
            f[q] = first[q * plane + x];
        lk_lbm_collide(f, LK_FACTORS(factors));
        LK_UNROLL
        for (size_t q = 0; q < LK_LBM_Q; q++)
            first[q * plane + x] = f[q];
    }
}

/* Leaves collide, ghosts keep what arrived, and the rest becomes NaN. */
static void collide(grid g)
{
    const int nx = g.level->model.nx;
#pragma omp parallel for if (g.level->cells > THREADED_CELLS)
    for (int y = 0; y < g.level->model.ny; y++) {
        const uint8_t *roles = &g.level->roles[cell_at(g.level, 0, y)];
        for (int start = 0, end = 0; start < nx; start = end) {
            while (end < nx && roles[end] == roles[start])
                end++;
            if (roles[start] == CELL_LEAF)
                collide_run(&AT(after, g, 0, start, y), g.level->cells, (size_t)(end - start),
                            g.level->model.factors);
            for (int q = 0; q < LK_LBM_Q && roles[start] == CELL_UNUSED; q++)
                for (int x = start; x < end; x++)
                    AT(after, g, q, x, y) = NAN;
        }
    }
}

/* Steps one level, and writes the forces on its bodies to their places in `forces`. */
static void step_level(lbm_oracle *oracle, int index, lk_lbm_force *forces)
{
    const grid g = grid_of(oracle, index);
    stream(g);
    if (index == 0 && oracle->setup->boundary != LK_LBM_PERIODIC)
        apply_boundaries(oracle, g);
    for (int body = 0; body < g.level->model.body_count; body++)
        forces[g.level->model.body_ids[body]] = apply_body(g, body);
    if (index == 0 && oracle->setup->refined)
        coalesce(oracle->setup, g, grid_of(oracle, 1));
    collide(g);
    oracle->engine.current[index] ^= 1;
}

static void base_step(lbm_oracle *oracle)
{
    const lk_lbm_case *setup = oracle->setup;
    lk_lbm_force *forces =
        &oracle->history[oracle->engine.clock % setup->history_steps * (size_t)setup->body_count];
    if (setup->refined) {
        const lk_lbm_level *fine = &oracle->levels[1].model;
        lk_lbm_force first[LK_LBM_MAX_BODIES] = {0};
        explode(setup, grid_of(oracle, 0), grid_of(oracle, 1));
        step_level(oracle, 1, first);
        step_level(oracle, 1, forces);
        for (int body = 0; body < fine->body_count; body++) {
            const int id = fine->body_ids[body];
            forces[id] = lk_lbm_force_of_substeps(first[id], forces[id]);
        }
    }
    step_level(oracle, 0, forces);
    oracle->engine.clock++;
}
