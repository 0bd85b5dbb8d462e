/* Conservation across the edge of the patch, and the health check. */
#include "suite.h"

#include <math.h>

typedef struct {
    long double mass, x, y;
} totals;

/* A leaf of the patch is a quarter of a root cell. */
static totals totals_of(lk_lbm *lbm)
{
    lk_arrays fields = {0};
    totals sum = {0};
    lk_assert_ok(lk_lbm_check_finite(lbm, LK_ERR));
    lk_assert_ok(lk_lbm_download(lbm, &fields, LK_ERR));
    for (size_t level = 0; level < fields.count; level++)
        for (size_t i = 0; i < lk_array_count(&fields.items[level]); i++) {
            const double f = ((const double *)fields.items[level].data)[i] / (level ? 4 : 1);
            if (isnan(f))
                continue;
            sum.mass += f;
            sum.x += lk_lbm_ex((int)(i % LK_LBM_Q)) * f;
            sum.y += lk_lbm_ey((int)(i % LK_LBM_Q)) * f;
        }
    lk_arrays_free(&fields);
    return sum;
}

/* The largest change of mass or momentum, over the mass. Destroys the solver. */
static double drift(lk_lbm *lbm, uint64_t steps)
{
    const totals before = totals_of(lbm);
    lk_assert_ok(lk_lbm_step(lbm, steps, LK_ERR));
    const totals after = totals_of(lbm);
    lk_lbm_destroy(lbm);
    return (double)(fmaxl(fabsl(after.mass - before.mass),
                          fmaxl(fabsl(after.x - before.x), fabsl(after.y - before.y))) /
                    before.mass);
}

/* The mock takes the first of the steps; by parity the oracle stands for it in the rest. */
static uint64_t steps_on(bool on_oracle, uint64_t steps)
{
    return on_oracle || lk_gate_on_gpu() ? steps : 50;
}

void mass_and_momentum_are_conserved(void **state)
{
    const bool on_oracle = *(const bool *)*state;
    const uint64_t steps[2] = {steps_on(on_oracle, 10000), steps_on(on_oracle, 1000)};
    const double limits[2] = {1e-7, 1e-13};
    double worst[2] = {0};
    for (int number = 0; number < 4; number++) {
        const int fp64 = number / 2;
        lk_lbm_case setup = example_case(fp64 ? LK_FLOAT64 : LK_FLOAT32, root_tiles[1]);
        setup.explosion = number % 2 ? LK_LBM_PLAIN : LK_LBM_TANGENTIAL;
        const double found =
            drift(on_oracle ? new_oracle(&setup) : new_solver(&setup, NULL), steps[fp64]);
        lk_assert(found <= limits[fp64], "%s drifts by %.2g; the limit is %g",
                  lk_dtype_name(setup.precision), found, limits[fp64]);
        worst[fp64] = fmax(worst[fp64], found);
    }
    if (!on_oracle) {
        const lk_lbm_case setup = example_case(LK_FLOAT64, root_tiles[1]);
        lk_lbm_plan plan;
        lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
        drop_grazing_rows(&plan);
        const double found = drift(new_solver(&setup, &plan), steps[1]);
        lk_assert(found > 1e-8, "without the grazing rows the drift is only %.2g", found);
        lk_lbm_plan_free(&plan);
    }
    lk_gate_note("drift %.1e in %" PRIu64 " FP32 steps, %.1e in %" PRIu64 " FP64 steps", worst[0],
                 steps[0], worst[1], steps[1]);
}

static double largest_change(lk_lbm *lbm, uint64_t steps)
{
    lk_arrays before = {0}, after = {0};
    lk_assert_ok(lk_lbm_download(lbm, &before, LK_ERR));
    lk_assert_ok(lk_lbm_step(lbm, steps, LK_ERR));
    lk_assert_ok(lk_lbm_download(lbm, &after, LK_ERR));
    double largest = 0;
    for (size_t level = 0; level < before.count; level++) {
        lk_difference difference;
        lk_assert_ok(lk_compare(&after.items[level], &before.items[level],
                                &(lk_tolerance){.atol = 1}, &difference, LK_ERR));
        largest = fmax(largest, difference.max_absolute);
    }
    lk_arrays_free(&before);
    lk_arrays_free(&after);
    lk_lbm_destroy(lbm);
    return largest;
}

void uniform_flow_stays_uniform(void **state)
{
    const bool on_oracle = *(const bool *)*state;
    const uint64_t steps = steps_on(on_oracle, 300);
    lk_lbm_case setup = example_case(LK_FLOAT64, root_tiles[1]);
    setup.noise = 0;
    const double change =
        largest_change(on_oracle ? new_oracle(&setup) : new_solver(&setup, NULL), steps);
    lk_assert(change <= 1e-13, "a population changed by %.2g; the limit is 1e-13", change);
    setup.force[0] = 1e-11;
    const double pushed =
        largest_change(on_oracle ? new_oracle(&setup) : new_solver(&setup, NULL), 1);
    lk_assert(pushed > 1e-13, "a force of 1e-11 went unseen");
    lk_gate_note("largest change %.1e in %" PRIu64 " steps", change, steps);
}

/* The example, with the patch's cell (20, 9) in another state. */
static lk_status health_with(lk_lbm *lbm, double density, double speed, lk_error *err)
{
    lk_arrays fields = {0};
    lk_assert_ok(lk_lbm_initialize(lbm, NULL, LK_ERR));
    lk_assert_ok(lk_lbm_download(lbm, &fields, LK_ERR));
    double *cell = (double *)fields.items[1].data + (size_t)(9 * 40 + 20) * LK_LBM_Q;
    for (int q = 0; q < LK_LBM_Q; q++)
        cell[q] = lk_lbm_weight(q) + lk_lbm_equilibrium(q, density - 1, 0, speed);
    lk_assert_ok(lk_lbm_initialize(lbm, &fields, LK_ERR));
    lk_arrays_free(&fields);
    return lk_lbm_check_health(lbm, err);
}

/* The survey of each level, from which the limits are judged. */
static void assert_same_tallies(lk_lbm *solver, lk_lbm *oracle)
{
    lk_lbm_engine *both[] = {(lk_lbm_engine *)lk_lbm_engine_of(solver),
                             (lk_lbm_engine *)lk_lbm_engine_of(oracle)};
    for (int level = 0; level < 2; level++) {
        lk_lbm_tally tallies[2] = {0};
        for (int side = 0; side < 2; side++)
            lk_assert_ok(both[side]->tally(both[side], level, &tallies[side], LK_ERR));
        assert_memory_equal(&tallies[0], &tallies[1], sizeof *tallies);
    }
}

void health_check_finds_the_cell(void **state)
{
    (void)state;
    const struct {
        double density, speed;
        const char *words;
    } cells[] = {{0.51, 0.11, NULL},
                 {1.49, -0.11, NULL},
                 {0.49, 0, "level 1, cell (20, 9): the density is 0.49"},
                 {1.51, 0, "level 1, cell (20, 9): the density is 1.51"},
                 {1, -0.12, "level 1, cell (20, 9): the Mach number is 0.207"},
                 {NAN, 0, "level 1, cell (20, 9): a population is not finite"},
                 {INFINITY, 0, "level 1, cell (20, 9): a population is not finite"}};
    for (int wide = 0; wide < 2; wide++) {
        lk_lbm_case setup = example_case(wide ? LK_FLOAT64 : LK_FLOAT32, root_tiles[1]);
        lk_lbm *engines[3] = {new_oracle(&setup), new_solver(&setup, NULL)};
        setup.schedule = LK_LBM_FUSED;
        engines[2] = new_solver(&setup, NULL);
        for (size_t i = 0; i < LK_COUNT(cells); i++)
            for (size_t engine = 0; engine < LK_COUNT(engines); engine++) {
                lk_assert_fails(
                    health_with(engines[engine], cells[i].density, cells[i].speed, LK_ERR),
                    cells[i].words ? LK_ERR_CHECK : LK_OK, cells[i].words ? cells[i].words : "");
                if (engine > 0 && isfinite(cells[i].density))
                    assert_same_tallies(engines[engine], engines[0]);
            }
        for (size_t engine = 0; engine < LK_COUNT(engines); engine++)
            lk_lbm_destroy(engines[engine]);
    }
    lk_gate_note("each limit from both sides, on the oracle, staged and fused, in both precisions");
}
