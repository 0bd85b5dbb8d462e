/* Boxes with sides, as case files give them: the device against the oracle, and exact solutions. */
#include "suite.h"

#include <lockstep/euler_case.h>
#include <lockstep/parity.h>
#include <lockstep/random.h>

enum { REGIONS = 4 };

typedef struct {
    lk_euler_case setup;
    lk_euler_region regions[REGIONS];
} gas_case;

static lk_euler_region everywhere(lk_euler_gas gas)
{
    return (lk_euler_region){gas, {-1e9, -1e9, -1e9}, {1e9, 1e9, 1e9}, .radius = (double)INFINITY};
}

/* Any sides, sizes from one cell to more than a block's tile, and gas that moves against them. */
static void seed_case(uint64_t seed, int longest, gas_case *made)
{
    lk_random random = {seed};
    const int dims = 2 + (int)(seed % 2);
    *made = (gas_case){.setup = {.box = {dims,
                                         seed / 2 % 2 ? LK_FLOAT32 : LK_FLOAT64,
                                         {1, 1, 1},
                                         .spacing = 1,
                                         .time_step = 0.4,
                                         .cfl = 0.9},
                                 .axes = dims,
                                 .regions = made->regions,
                                 .region_count = REGIONS}};
    lk_euler_box *box = &made->setup.box;
    box->patch_size = seed % 3 ? 0 : 1 + (int)lk_random_below(&random, 9);
    for (int axis = 0; axis < dims; axis++) {
        box->cells[axis] =
            1 + (int)lk_random_below(&random,
                                     (uint64_t)(dims == 2 && axis == 0 ? 20 * longest : longest));
        const bool periodic = lk_random_below(&random, 3) == 0;
        for (int end = 0; end < 2 && !periodic; end++)
            box->sides[axis][end] =
                lk_random_below(&random, 2) ? LK_EULER_OUTFLOW : LK_EULER_REFLECTING;
    }
    for (int index = 0; index < REGIONS; index++) {
        lk_euler_region *region = &made->regions[index];
        *region = everywhere((lk_euler_gas){.density = lk_random_uniform(&random, 0.5, 2),
                                            .pressure = lk_random_uniform(&random, 0.2, 3)});
        for (int axis = 0; axis < dims; axis++) {
            const double cut = (double)lk_random_below(&random, (uint64_t)box->cells[axis]);
            region->gas.velocity[axis] = lk_random_uniform(&random, -1, 1);
            if (index > 0 && lk_random_below(&random, 2))
                region->low[axis] = cut;
            else if (index > 0)
                region->high[axis] = cut + 1;
        }
    }
}

static lk_status compare_cases(const lk_euler_case *for_device, const lk_euler_case *for_oracle,
                               lk_parity_outcome *outcome, lk_error *err)
{
    lk_simulation sides[2];
    lk_assert_ok(lk_euler_simulation(for_device, lk_euler_box_open, &sides[0], LK_ERR));
    lk_assert_ok(lk_euler_simulation(for_oracle, lk_euler_oracle_box_create, &sides[1], LK_ERR));
    const lk_stepper device = lk_simulation_stepper(&sides[0]),
                     oracle = lk_simulation_stepper(&sides[1]);
    const lk_status status = lk_parity_run(&device, &oracle, (lk_parity_plan){3, 2}, outcome, err);
    lk_simulation_free(&sides[0]);
    lk_simulation_free(&sides[1]);
    return status;
}

/* The compiler gives the march's first and last slice code of their own, in each of its four
 * builds. Each must meet every kind of side. */
static void compare_thin_boxes(void)
{
    enum { BUILDS = 4, MOST_SLICES = 3 };
    static const lk_euler_boundary kinds[] = {LK_EULER_REFLECTING, LK_EULER_OUTFLOW,
                                              LK_EULER_PERIODIC};
    for (uint64_t seed = 0; seed < BUILDS * MOST_SLICES * LK_COUNT(kinds); seed++) {
        const int slices = 1 + (int)(seed / BUILDS % MOST_SLICES);
        gas_case made;
        seed_case(seed, slices, &made);
        lk_euler_box *box = &made.setup.box;
        for (int axis = 0; axis < (box->dims == 2 ? 2 : 3); axis++) {
            box->cells[axis] = axis == box->dims - 1 ? slices : box->cells[axis] + 1;
            box->sides[axis][0] = box->sides[axis][1] = kinds[seed / BUILDS / MOST_SLICES];
        }
        lk_assert(compare_cases(&made.setup, &made.setup, NULL, LK_ERR) == LK_OK, "thin box %d: %s",
                  (int)seed, LK_ERR->message);
    }
}

void boxes_with_sides_equal_oracle(void **state)
{
    (void)state;
    enum { EVERYWHERE = 12, ON_A_GPU = 100 };
    const uint64_t seeds = lk_gate_on_gpu() ? ON_A_GPU : EVERYWHERE;
    lk_device *device = open_device(true); /* keeps the context between the cases */
    uint64_t checksum = 0;
    gas_case made, altered;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        lk_parity_outcome outcome;
        seed_case(seed, seed < EVERYWHERE ? 18 : 70, &made);
        lk_assert(compare_cases(&made.setup, &made.setup, &outcome, LK_ERR) == LK_OK, "seed %d: %s",
                  (int)seed, LK_ERR->message);
        checksum = seed < EVERYWHERE ? 31 * checksum + outcome.checksum : checksum;
    }
    lk_gate_golden("boxes_with_sides", checksum);
    compare_thin_boxes();
    lk_gate_note("%d seeded boxes and 36 thin ones, with every kind of side", (int)seeds);

    seed_case(0, 4, &made);
    seed_case(0, 4, &altered);
    made.setup.box.sides[0][0] = made.setup.box.sides[0][1] = altered.setup.box.sides[0][0] =
        LK_EULER_OUTFLOW;
    altered.setup.box.sides[0][1] = LK_EULER_REFLECTING;
    lk_assert_fails(compare_cases(&altered.setup, &made.setup, NULL, LK_ERR), LK_ERR_CHECK,
                    "step 2: state");
    lk_device_close(device);
}

/* Two gases that meet in the middle of a tube of length 1, or one that meets a wall there. */
typedef struct {
    const char *name;
    lk_gas left, right;
    double time;
    bool wall;
} tube;

/* The mean error of the density, over the mean density. The whole time is one step. */
static double tube_error(const tube *test, int cells, double clock_rate)
{
    const int simulated = test->wall ? cells / 2 : cells;
    lk_euler_region regions[] = {
        everywhere(
            (lk_euler_gas){test->right.density, {test->right.velocity}, test->right.pressure}),
        everywhere((lk_euler_gas){test->left.density, {test->left.velocity}, test->left.pressure})};
    regions[1].high[0] = 0.5;
    const lk_euler_case setup = {
        .box = {2,
                LK_FLOAT64,
                {simulated, 1, 1},
                0,
                {{LK_EULER_OUTFLOW, test->wall ? LK_EULER_REFLECTING : LK_EULER_OUTFLOW}},
                1.0 / cells,
                clock_rate * test->time,
                0.9},
        .axes = 1,
        .regions = regions,
        .region_count = 2};
    lk_simulation run;
    lk_riemann exact;
    lk_arrays state = {0};
    lk_assert_ok(lk_riemann_solve(test->left, test->right, &exact, LK_ERR));
    lk_assert_ok(lk_euler_simulation(
        &setup, lk_gate_on_gpu() ? lk_euler_box_open : lk_euler_oracle_box_create, &run, LK_ERR));
    lk_assert_ok(run.step(run.self, 1, LK_ERR));
    lk_assert_ok(run.read(run.self, &state, LK_ERR));
    double error = 0, mass = 0;
    for (int cell = 0; cell < simulated; cell++) {
        const double density =
            lk_riemann_sample(&exact, ((cell + 0.5) / cells - 0.5) / test->time).density;
        error += fabs(lk_euler_gas_at(&state.items[0], (size_t)cell).density - density);
        mass += density;
    }
    lk_arrays_free(&state);
    lk_simulation_free(&run);
    return error / mass;
}

/* A first-order scheme smears a contact over the root of the number of cells, which is order 1/2.
 */
static lk_status judge_tube(const tube *test, double clock_rate, double *error, lk_error *err)
{
    const double coarse = tube_error(test, 200, clock_rate);
    *error = tube_error(test, 800, clock_rate);
    if (log2(coarse / *error) / 2 >= 0.45)
        return LK_OK;
    return lk_fail(err, LK_ERR_CHECK, "%s: the error falls only from %.3g to %.3g", test->name,
                   coarse, *error);
}

void tubes_converge_at_any_time_step(void **state)
{
    (void)state;
    static const tube tubes[] = {
        {"Sod", {1, 0, 1}, {0.125, 0, 0.1}, 0.2, false},
        {"sonic rarefaction", {1, 0.75, 1}, {0.125, 0, 0.1}, 0.2, false},
        {"near vacuum", {1, -2, 0.4}, {1, 2, 0.4}, 0.15, false},
        {"pressure ratio 100000", {1, 0, 1000}, {1, 0, 0.01}, 0.012, false},
        {"shock off a wall", {1, 3, 1}, {1, -3, 1}, 0.3, true}};
    double error = 0;
    for (size_t i = 0; i < LK_COUNT(tubes); i++) {
        lk_assert_ok(judge_tube(&tubes[i], 1, &error, LK_ERR));
        lk_gate_note("%s %.2g", tubes[i].name, error);
    }
    lk_assert_fails(judge_tube(&tubes[0], 1.1, &error, LK_ERR), LK_ERR_CHECK, "falls only");
}
