/* A periodic box tiled with patches: it equals the oracle's dense box, and it conserves. */
#include "suite.h"

#include <lockstep/parity.h>
#include <lockstep/random.h>

#include <float.h>
#include <math.h>

enum { STEPS = 6 };

/* No two axes have the same number of tiles, and one patch is its own neighbour. */
static const lk_euler_grid grids[] = {{{2, 5, 1, LK_FLOAT64}, {3, 2, 1}, {0.02, 1}},
                                      {{2, 8, 0, LK_FLOAT32}, {2, 3, 1}, {0.015, 1}},
                                      {{3, 4, 0, LK_FLOAT64}, {2, 1, 3}, {0.02, 1}}};

/* Between them, the grids take each order and both layouts. */
static lk_euler_variant variant_for(size_t grid, const lk_device *device)
{
    return (lk_euler_variant){.engine = device ? LK_EULER_DEVICE : LK_EULER_HOST_INLINE,
                              .order = (lk_euler_order)((grid + 2) % 3),
                              .layout = (lk_euler_layout)(grid % 2)};
}

static const lk_array *rough_gas(const lk_euler_grid *grid, lk_arrays *set)
{
    lk_array *gas = NULL;
    lk_assert_ok(lk_euler_grid_state(grid, NULL, set, &gas, LK_ERR));
    lk_random random = {SEED};
    for (size_t i = 0; i < lk_array_count(gas); i++) {
        const size_t k = i % gas->shape[3];
        const double mean = k == 0 ? 1 : k == (size_t)grid->shape.dims + 1 ? 3 : 0.1;
        lk_euler_set(gas, i, mean + lk_random_uniform(&random, -0.3, 0.3));
    }
    return gas;
}

void tiled_box_equals_dense_box(void **state)
{
    lk_device *device = open_device(*(const bool *)*state);
    uint64_t checksum = 0;
    for (size_t i = 0; i < LK_COUNT(grids); i++) {
        lk_arrays storage = {0};
        const lk_array *start = rough_gas(&grids[i], &storage);
        lk_stepper tiled, dense;
        lk_assert_ok(lk_euler_domain_create(&grids[i], start, variant_for(i, device), device,
                                            &tiled, NULL, LK_ERR));
        lk_assert_ok(lk_euler_oracle_domain_create(&grids[i], start, &dense, LK_ERR));
        lk_parity_outcome outcome;
        lk_assert_ok(
            lk_parity_run(&tiled, &dense, (lk_parity_plan){.steps = STEPS}, &outcome, LK_ERR));
        checksum = 31 * checksum + outcome.checksum;
        tiled.destroy(tiled.self);
        dense.destroy(dense.self);
        lk_arrays_free(&storage);
    }
    lk_device_close(device);
    lk_gate_golden("boxes", checksum);
}

/* Both sides of a face compute the same bits, so only the roundings of each update are lost. They
 * do not line up: a total moves by less than one epsilon of its terms' magnitude. */
static lk_status check_totals(const lk_array *before, const lk_array *after, double *worst,
                              lk_error *err)
{
    const double epsilon = before->dtype == LK_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    const size_t unknowns = before->shape[3];
    long double moved = 0;
    for (size_t k = 0; k < unknowns; k++) {
        long double change = 0, magnitude = 0;
        for (size_t i = k; i < lk_array_count(before); i += unknowns) {
            const long double step = (long double)lk_euler_get(after, i) - lk_euler_get(before, i);
            change += step;
            moved = fmaxl(moved, fabsl(step));
            magnitude += fabs(lk_euler_get(before, i));
        }
        const double drift = (double)(fabsl(change) / magnitude);
        if (!(drift <= epsilon))
            return lk_fail(
                err, LK_ERR_CHECK,
                "the total of unknown %zu changed by %.3g of its magnitude; the limit is %.3g", k,
                drift, epsilon);
        *worst = fmax(*worst, drift / epsilon);
    }
    return moved > 0.1 ? LK_OK : lk_fail(err, LK_ERR_CHECK, "the gas hardly moved");
}

/* `stretch` multiplies the first patch's dt. */
static lk_status run_box(size_t grid, lk_device *device, double stretch, double *worst,
                         lk_error *err)
{
    lk_arrays storage = {0}, end = {0};
    const lk_array *start = rough_gas(&grids[grid], &storage);
    lk_stepper box;
    lk_euler_batch *batch = NULL;
    lk_assert_ok(lk_euler_domain_create(&grids[grid], start, variant_for(grid, device), device,
                                        &box, &batch, LK_ERR));
    batch->patches[0].dt *= stretch;
    lk_assert_ok(box.step(box.self, STEPS, LK_ERR));
    lk_assert_ok(box.read(box.self, &end, LK_ERR));
    const lk_status status = check_totals(start, lk_arrays_find(&end, "state"), worst, err);
    box.destroy(box.self);
    lk_arrays_free(&storage);
    lk_arrays_free(&end);
    return status;
}

void tiled_box_conserves(void **state)
{
    lk_device *device = open_device(*(const bool *)*state);
    double worst = 0;
    for (size_t i = 0; i < LK_COUNT(grids); i++)
        lk_assert_ok(run_box(i, device, 1, &worst, LK_ERR));
    lk_device_close(device);
    lk_gate_note("mass, momentum and energy drift by at most %.2g epsilon in %d steps", worst,
                 STEPS);
}

/* What leaves a patch no longer equals what enters its neighbour. */
void conservation_rejects_unequal_steps(void **state)
{
    (void)state;
    lk_device *device = open_device(true);
    double worst = 0;
    lk_assert_fails(run_box(0, device, 1 + 1e-10, &worst, LK_ERR), LK_ERR_CHECK,
                    "the total of unknown 0 changed");
    lk_device_close(device);
}
