#include <lockstep/lbm_model.h>

#include <math.h>

int lk_lbm_level_count(const lk_lbm_case *setup)
{
    return setup->refined ? 2 : 1;
}

lk_lbm_box lk_lbm_extent(const lk_lbm_case *setup, int index)
{
    const lk_lbm_box patch = setup->patch;
    if (index == 0)
        return (lk_lbm_box){0, 0, setup->nx, setup->ny};
    return (lk_lbm_box){0, 0, 2 * (patch.x1 - patch.x0 + LK_LBM_GHOSTS),
                        2 * (patch.y1 - patch.y0 + LK_LBM_GHOSTS)};
}

size_t lk_lbm_cell_count(const lk_lbm_case *setup)
{
    size_t cells = 0;
    for (int level = 0; level < lk_lbm_level_count(setup); level++)
        cells += lk_lbm_area(lk_lbm_extent(setup, level));
    return cells;
}

double lk_lbm_updates_per_step(const lk_lbm_case *setup)
{
    const int rows = setup->boundary == LK_LBM_PERIODIC ? setup->ny : setup->ny - 2;
    const double covered = setup->refined ? (double)lk_lbm_area(setup->patch) : 0;
    return (double)rows * setup->nx - covered + 2 * 4 * covered;
}

static lk_lbm_factors factors_of(const lk_lbm_case *setup, int index)
{
    const double tau = index ? 2 * setup->tau - 0.5 : setup->tau;
    const double fx = setup->force[0] / (1 + index), fy = setup->force[1] / (1 + index);
    /* A wall slips in proportion to (tau - 1/2) (1 / flux - 1/2), less 3/16. With a fixed rate that
     * grows with the viscosity, so past tau = 1.5 the product is held at 1/3. */
    double energy = 1.1, flux = tau <= 1.5 ? 1.2 : 1 / (0.5 + 1 / (3 * (tau - 0.5)));
    if (setup->collision == LK_LBM_BGK) {
        energy = flux = 1 / tau;
    } else if (setup->rates == LK_LBM_RATES_MAGIC) {
        energy = 1.2;
        flux = 1 / (0.5 + 0.1875 / (tau - 0.5));
    } else if (setup->rates == LK_LBM_RATES_GIVEN) {
        energy = setup->energy_rate;
        flux = setup->flux_rate;
    }
    lk_lbm_factors factors = {.f64 = {[LK_LBM_ENERGY] = energy / 36,
                                      [LK_LBM_ENERGY_SQUARED] = energy / 12,
                                      [LK_LBM_AXIS_FLUX] = flux / 6,
                                      [LK_LBM_DIAGONAL_FLUX] = -flux / 12,
                                      [LK_LBM_STRESS] = 1 / (4 * tau),
                                      [LK_LBM_HALF_FORCE_X] = fx / 2,
                                      [LK_LBM_HALF_FORCE_Y] = fy / 2,
                                      [LK_LBM_PUSH_E] = fx / 3,
                                      [LK_LBM_PUSH_N] = fy / 3,
                                      [LK_LBM_PUSH_NE] = (fy + fx) / 12,
                                      [LK_LBM_PUSH_NW] = (fy - fx) / 12}};
    for (int i = 0; i < LK_LBM_FACTORS; i++)
        factors.f32[i] = (float)factors.f64[i];
    return factors;
}

int lk_lbm_body_level(const lk_lbm_case *setup, const lk_lbm_body *body)
{
    if (!setup->refined)
        return 0;
    /* On the patch, the two cells of each link's stencil must be its leaves. */
    const lk_lbm_box patch = setup->patch;
    const double r = body->radius;
    if (!body->container && body->x - r >= patch.x0 + 0.25 && body->x + r <= patch.x1 - 1.25 &&
        body->y - r >= patch.y0 + 0.25 && body->y + r <= patch.y1 - 1.25)
        return 1;

    /* On the root level, no cell of the two rings round the patch may be solid or have a link. */
    const lk_lbm_box near = lk_lbm_grow(patch, 3);
    const double left = near.x0 - body->x, right = body->x - (near.x1 - 1);
    const double below = near.y0 - body->y, above = body->y - (near.y1 - 1);
    if (body->container) {
        const double dx = fmin(left, right), dy = fmin(below, above);
        return dx * dx + dy * dy <= r * r ? 0 : -1;
    }
    const double dx = fmax(0, fmax(left, right)), dy = fmax(0, fmax(below, above));
    return dx * dx + dy * dy >= r * r ? 0 : -1;
}

void lk_lbm_level_of(const lk_lbm_case *setup, int index, lk_lbm_level *level)
{
    const lk_lbm_box extent = lk_lbm_extent(setup, index);
    *level = (lk_lbm_level){.index = index,
                            .nx = extent.x1,
                            .ny = extent.y1,
                            .fluid = index ? lk_lbm_grow(extent, -LK_LBM_GHOSTS) : extent,
                            .factors = factors_of(setup, index),
                            .velocity = {setup->velocity[0], setup->velocity[1]},
                            .noise = setup->noise,
                            .seed = setup->seed};
    if (index == 0 && setup->boundary != LK_LBM_PERIODIC) {
        level->fluid.y0++;
        level->fluid.y1--;
    }
    if (index == 0 && setup->refined)
        level->covered = setup->patch;

    for (int id = 0; id < setup->body_count; id++) {
        lk_lbm_body body = setup->bodies[id];
        if (lk_lbm_body_level(setup, &body) != index)
            continue;
        if (index) {
            body.x = 2 * (body.x - setup->patch.x0) + LK_LBM_GHOSTS + 0.5;
            body.y = 2 * (body.y - setup->patch.y0) + LK_LBM_GHOSTS + 0.5;
            body.radius *= 2;
        }
        level->body_ids[level->body_count] = id;
        level->bodies[level->body_count++] = body;
    }
}

/* sin(pi x) for 0 <= x <= 1, by its Taylor series: libm's last bit differs between machines. */
static double sine_of_half_turns(double x)
{
    const double angle = M_PI * fmin(x, 1 - x);
    double series = 1;
    for (int n = 22; n > 0; n -= 2)
        series = 1 - series * angle * angle / (n * (n + 1));
    return angle * series;
}

double lk_lbm_inflow_at(const lk_lbm_case *setup, uint64_t step)
{
    if (setup->inflow == LK_LBM_STEADY)
        return 1;
    /* A population meets the inlet half-way through the step. */
    const double phase = ((double)step + 0.5) / setup->inflow_steps;
    if (phase >= 1)
        return setup->inflow == LK_LBM_RAMP;
    if (setup->inflow == LK_LBM_HALF_SINE)
        return sine_of_half_turns(phase);
    const double root = sine_of_half_turns(phase / 2);
    return root * root;
}

/* The share of the link along q from (x, y) that lies before the body's surface. */
static double fraction_to(const lk_lbm_body *body, int x, int y, int q)
{
    const double ex = lk_lbm_ex(q), ey = lk_lbm_ey(q), dx = x - body->x, dy = y - body->y;
    const double a = ex * ex + ey * ey, b = dx * ex + dy * ey;
    const double c = dx * dx + dy * dy - body->radius * body->radius;
    const double root = sqrt(fmax(0, b * b - a * c));
    return fmin(1, fmax(0, ((body->container ? root : -root) - b) / a));
}

lk_lbm_link lk_lbm_link_at(const lk_lbm_level *level, int x, int y, int q, bool fluid_behind)
{
    const int ex = lk_lbm_ex(q), ey = lk_lbm_ey(q);
    lk_lbm_link link = {.q = q};
    double d = 2;
    for (int i = 0; i < level->body_count; i++)
        if (lk_lbm_solid(&level->bodies[i], x + ex, y + ey) &&
            fraction_to(&level->bodies[i], x, y, q) < d) {
            d = fraction_to(&level->bodies[i], x, y, q);
            link.body = i;
        }
    if (d < 0.5 && !fluid_behind)
        d = 0.5;

    /* The arm is the same at every point of the link, and so is the wall's speed along it. */
    const lk_lbm_body *body = &level->bodies[link.body];
    link.arm = (x - body->x) * ey - (y - body->y) * ex;
    link.behind = d < 0.5;
    link.leaving = link.behind ? 2 * d : 1 / (2 * d);
    link.other = 1 - link.leaving;
    link.motion = -6 * lk_lbm_weight(q) * body->spin * link.arm / body->radius;
    if (!link.behind)
        link.motion *= link.leaving;
    return link;
}

lk_lbm_force lk_lbm_force_of_substeps(lk_lbm_force first, lk_lbm_force second)
{
    return (lk_lbm_force){(first.x + second.x) / 4, (first.y + second.y) / 4,
                          (first.torque + second.torque) / 8};
}
