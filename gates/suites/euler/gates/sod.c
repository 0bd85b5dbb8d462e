/* Sod's shock tube against the exact solution at t = 0.2.
 *
 * The tube is the first half of a periodic box of length 2, whose second half is its mirror image.
 * No wave reaches either end by then. */
#include "suite.h"

#include <math.h>

static const lk_gas left = {1, 0, 1}, right = {0.125, 0, 0.1};
static const double end_time = 0.2;

typedef struct {
    lk_euler_shape shape;
    int axis;
    int cells; /* along the tube: a multiple of the patch size */
    lk_euler_variant variant;
    double clock_error; /* the planted defect: each dt is longer than it should be by this share */
} tube;

typedef struct {
    double density_error; /* L1 */
    lk_gas plateau[2];    /* midway between the waves, left and right of the contact */
} findings;

static lk_riemann exact_solution(void)
{
    lk_riemann exact;
    lk_assert_ok(lk_riemann_solve(left, right, &exact, LK_ERR));
    return exact;
}

/* The distance in values between neighbours along the tube. */
static size_t stride_along(const tube *t, const lk_array *state)
{
    size_t stride = 1;
    for (int index = 3; index > 2 - t->axis; index--)
        stride *= state->shape[index];
    return stride;
}

static void fill(const tube *t, lk_array *state)
{
    const size_t cells = (size_t)t->cells, unknowns = state->shape[3];
    for (size_t i = 0; i < lk_array_count(state); i++) {
        const size_t cell = i / stride_along(t, state) % (2 * cells), k = i % unknowns;
        const lk_gas gas = cell < cells / 2 || cell >= 2 * cells - cells / 2 ? left : right;
        lk_euler_set(state, i, k == 0 ? gas.density : k == unknowns - 1 ? gas.pressure / 0.4 : 0);
    }
}

static lk_gas gas_at(const tube *t, const lk_array *state, int cell)
{
    const size_t at = (size_t)cell * stride_along(t, state);
    const double density = lk_euler_get(state, at);
    const double velocity = lk_euler_get(state, at + 1 + (size_t)t->axis) / density;
    const double energy = lk_euler_get(state, at + state->shape[3] - 1);
    return (lk_gas){density, velocity, 0.4 * (energy - density * velocity * velocity / 2)};
}

/* Leaves the state at the end time in `end`. */
static const lk_array *simulate(const tube *t, lk_device *device, lk_arrays *end)
{
    /* No wave is faster than 2.2, so this is a CFL number of 0.88. */
    const int steps = t->cells / 2, size = t->shape.patch_size;
    lk_euler_grid grid = {
        t->shape, {1, 1, 1}, {end_time / steps * (1 + t->clock_error), (double)size / t->cells}};
    grid.tiles[t->axis] = 2 * t->cells / size;
    lk_arrays storage = {0};
    lk_array *start = NULL;
    lk_assert_ok(lk_euler_grid_state(&grid, NULL, &storage, &start, LK_ERR));
    fill(t, start);
    lk_stepper box;
    lk_assert_ok(lk_euler_domain_create(&grid, start, t->variant, device, &box, NULL, LK_ERR));
    lk_assert_ok(box.step(box.self, (uint64_t)steps, LK_ERR));
    lk_assert_ok(box.read(box.self, end, LK_ERR));
    box.destroy(box.self);
    lk_arrays_free(&storage);
    return lk_arrays_find(end, "state");
}

static double exact_density(const lk_riemann *exact, const tube *t, int cell)
{
    return lk_riemann_sample(exact, ((cell + 0.5) / t->cells - 0.5) / end_time).density;
}

static findings examine(const tube *t, const lk_array *state)
{
    const lk_riemann exact = exact_solution();
    findings found = {
        0, {gas_at(t, state, t->cells * 585 / 1000), gas_at(t, state, t->cells * 770 / 1000)}};
    for (int cell = 0; cell < t->cells; cell++)
        found.density_error +=
            fabs(gas_at(t, state, cell).density - exact_density(&exact, t, cell)) / t->cells;
    return found;
}

static void exhibit(const tube *t, const lk_array *state)
{
    const lk_riemann exact = exact_solution();
    double points[t->cells][3];
    for (int cell = 0; cell < t->cells; cell++) {
        points[cell][0] = (cell + 0.5) / t->cells;
        points[cell][1] = gas_at(t, state, cell).density;
        points[cell][2] = exact_density(&exact, t, cell);
    }
    const size_t count = (size_t)t->cells;
    lk_exhibit *series = lk_result_series(lk_gate_result(), "Sod's shock tube: density at t = 0.2",
                                          "x", *points, count, 3);
    lk_exhibit_line(series, "Rusanov", *points + 1, count, 3);
    lk_exhibit_line(series, "exact", *points + 2, count, 3);
}

static findings run_tube(tube t, lk_device *device, bool show)
{
    lk_arrays end = {0};
    const lk_array *state = simulate(&t, device, &end);
    const findings found = examine(&t, state);
    if (show)
        exhibit(&t, state);
    lk_arrays_free(&end);
    return found;
}

static lk_status check_plateaus(findings found, double bound, lk_error *err)
{
    const lk_riemann exact = exact_solution();
    for (int side = 0; side < 2; side++) {
        const lk_gas got = found.plateau[side], want = side ? exact.star_right : exact.star_left;
        if (!(fabs(got.density / want.density - 1) <= bound &&
              fabs(got.velocity / want.velocity - 1) <= bound &&
              fabs(got.pressure / want.pressure - 1) <= bound))
            return lk_fail(err, LK_ERR_CHECK,
                           "density, velocity and pressure %s of the contact are %g, %g and %g; "
                           "expected %g, %g and %g within %g%%",
                           side ? "right" : "left", got.density, got.velocity, got.pressure,
                           want.density, want.velocity, want.pressure, 100 * bound);
    }
    return LK_OK;
}

/* A first-order scheme smears a contact over the root of the cell size, so the error falls at an
 * order between 1/2 and 1. Starts from `t.cells`, and doubles that twice. */
static lk_status check_convergence(tube t, lk_device *device, bool show, findings *finest,
                                   lk_error *err)
{
    *finest = run_tube(t, device, false);
    for (int level = 1; level <= 2; level++) {
        const double coarser = finest->density_error;
        t.cells *= 2;
        *finest = run_tube(t, device, show && level == 2);
        const double order = log2(coarser / finest->density_error);
        if (!(order >= 0.5))
            return lk_fail(err, LK_ERR_CHECK,
                           "the L1 error of the density goes from %g to %g at %d cells: order "
                           "%.2f, not at least 0.5",
                           coarser, finest->density_error, t.cells, order);
    }
    return LK_OK;
}

static const tube reference = {
    {2, 2, 0, LK_FLOAT64}, .cells = 100, .variant = {.engine = LK_EULER_HOST_INLINE}};

void sod_converges(void **state)
{
    (void)state;
    findings finest;
    lk_assert_ok(check_convergence(reference, NULL, true, &finest, LK_ERR));
    lk_assert_ok(check_plateaus(finest, 0.01, LK_ERR));
    lk_result_metric(lk_gate_result(), "density_l1_error", finest.density_error);
    lk_gate_note("L1 error of the density %.3g at %d cells", finest.density_error,
                 4 * reference.cells);

    /* The tube is the same along every axis, in 3D and in FP32. */
    const double along_x = run_tube(reference, NULL, false).density_error;
    for (int i = 0; i < 5; i++) {
        tube turned = reference;
        turned.shape = (lk_euler_shape){i < 2 ? 2 : 3, 2, 0, i == 0 ? LK_FLOAT32 : LK_FLOAT64};
        turned.axis = i < 2 ? i : i - 2;
        const double error = run_tube(turned, NULL, false).density_error;
        lk_assert(fabs(error - along_x) <= (i == 0 ? 1e-6 : 1e-14),
                  "the error is %.17g along axis %d in %dD, but %.17g along x in 2D", error,
                  turned.axis, turned.shape.dims, along_x);
    }
}

/* The mock takes one coarse tube, which must equal the host's. A GPU takes the fine ones too. */
void sod_on_the_device(void **state)
{
    (void)state;
    lk_device *device = open_device(true);
    tube t = {{2, 8, 0, LK_FLOAT64}, .cells = 48, .variant = reference.variant};
    const double on_the_host = run_tube(t, NULL, false).density_error;
    t.variant = (lk_euler_variant){.engine = LK_EULER_DEVICE, .order = LK_EULER_PATCHWISE};
    findings found = run_tube(t, device, false);
    lk_assert_same_bits(1, &found.density_error, &on_the_host);
    if (lk_gate_on_gpu()) {
        t.cells = 200;
        lk_assert_ok(check_convergence(t, device, false, &found, LK_ERR));
        t.cells *= 4;
    }
    lk_assert_ok(check_plateaus(found, lk_gate_on_gpu() ? 0.01 : 0.1, LK_ERR));
    lk_device_close(device);
    lk_gate_note("L1 error of the density %.3g at %d cells", found.density_error, t.cells);
}

/* Every wave is then a tenth too far on, which no refinement cures. */
void sod_rejects_a_fast_clock(void **state)
{
    (void)state;
    tube t = reference;
    t.clock_error = 0.1;
    findings finest;
    lk_assert_fails(check_convergence(t, NULL, false, &finest, LK_ERR), LK_ERR_CHECK,
                    "not at least 0.5");
    t.clock_error = -0.5;
    lk_assert_fails(check_plateaus(run_tube(t, NULL, false), 0.01, LK_ERR), LK_ERR_CHECK,
                    "of the contact are");
}
