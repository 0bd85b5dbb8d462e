/* The fused schedule has the oracle's bits in every leaf and force, and really takes deep passes.
 */
#include "suite.h"

#include <lockstep/random.h>

static lk_lbm_case fused_case(lk_dtype precision, int nx, int ny, lk_lbm_boundary boundary)
{
    lk_lbm_case setup = example_case(precision, root_tiles[0]);
    setup.nx = nx;
    setup.ny = ny;
    setup.schedule = LK_LBM_FUSED;
    setup.refined = false;
    setup.tile_count = 0;
    set_boundary(&setup, boundary);
    return setup;
}

static int between(lk_random *random, int least, int most)
{
    return least + (int)lk_random_below(random, (uint64_t)most - (uint64_t)least + 1);
}

/* Adds the first of several random bodies that the case has room for. */
static void try_body(lk_random *random, lk_lbm_case *setup, lk_lbm_box within)
{
    lk_lbm_body *body = &setup->bodies[setup->body_count++];
    for (int attempt = 0; attempt < 30; attempt++) {
        body->x = lk_random_uniform(random, within.x0, within.x1);
        body->y = lk_random_uniform(random, within.y0, within.y1);
        body->container = setup->body_count == 1 && between(random, 0, 5) == 0;
        body->radius =
            lk_random_uniform(random, body->container ? 4 : 0.75, body->container ? 20 : 5);
        body->spin = lk_random_uniform(random, -0.01, 0.01);
        if (lk_lbm_case_check(setup, NULL) == LK_OK)
            return;
    }
    setup->body_count--;
}

/* From one cell to several strips. Every eighth has room for deep passes beside its patch. */
static lk_lbm_case seeded_case(lk_dtype precision, uint64_t seed)
{
    lk_random random = {seed};
    const lk_lbm_boundary boundary = (lk_lbm_boundary)(seed % BOUNDARIES);
    const bool roomy = seed % 8 == 0, tiny = seed % 8 >= 6;
    const int nx = roomy ? between(&random, 125, 130) : between(&random, 1, tiny ? 9 : 120);
    const int ny =
        roomy ? 72 : between(&random, boundary == LK_LBM_PERIODIC ? 1 : 3, tiny ? 11 : 56);
    lk_lbm_case setup = fused_case(precision, nx, ny, boundary);
    setup.seed = seed;
    setup.collision = (lk_lbm_collision)between(&random, 0, 1);
    setup.explosion = (lk_lbm_explosion)between(&random, 0, 1);
    setup.refined = roomy || (seed % 8 <= 2 && nx >= 10 && ny >= 12);
    if (setup.refined) {
        const int margin = roomy ? 8 : 3, width = between(&random, 1, roomy ? 5 : 4),
                  height = between(&random, 1, 4);
        const int x0 = between(&random, margin - !roomy, nx - margin - width),
                  y0 = between(&random, margin, ny - margin - height);
        setup.patch = (lk_lbm_box){x0, y0, x0 + width, y0 + height};
        try_body(&random, &setup, setup.patch);
        try_body(&random, &setup, lk_lbm_grow(setup.patch, 8));
    }
    for (int bodies = between(&random, 0, 2); bodies > 0; bodies--)
        try_body(&random, &setup, lk_lbm_extent(&setup, 0));
    return setup;
}

/* Steps both in strides, and compares the force of every step as well. */
static lk_status compare_histories(lk_lbm_case setup, const lk_lbm_case *for_oracle,
                                   lk_parity_plan steps, lk_error *err)
{
    lk_lbm_case same = *for_oracle;
    setup.history_steps = same.history_steps = steps.steps - 1;
    lk_lbm *solver = new_solver(&setup, NULL), *oracle = new_oracle(&same);
    lk_status status = step_both(solver, oracle, steps, NULL, err);
    lk_arrays got = {0}, want = {0};
    if (status == LK_OK && setup.body_count) {
        const size_t shape[] = {setup.history_steps, (size_t)setup.body_count, 3};
        lk_array *history = NULL;
        lk_assert_ok(lk_arrays_add(&got, "history", LK_FLOAT64, 3, shape, &history, LK_ERR));
        lk_assert_ok(lk_lbm_read_history(solver, shape[0], history->data, LK_ERR));
        lk_assert_ok(lk_arrays_add(&want, "history", LK_FLOAT64, 3, shape, &history, LK_ERR));
        lk_assert_ok(lk_lbm_read_history(oracle, shape[0], history->data, LK_ERR));
        status = lk_compare_sets(&got, &want, NULL, NULL, err);
    }
    lk_arrays_free(&got);
    lk_arrays_free(&want);
    lk_lbm_destroy(solver);
    lk_lbm_destroy(oracle);
    return status;
}

void fused_equals_the_oracle_on_seeded_cases(void **state)
{
    const lk_dtype precision = *(const lk_dtype *)*state;
    const uint64_t first = precision == LK_FLOAT32 ? 0 : 1000, count = lk_gate_on_gpu() ? 400 : 40;
    for (uint64_t seed = first; seed < first + count; seed++) {
        const lk_lbm_case setup = seeded_case(precision, seed);
        lk_error fault;
        lk_assert(compare_histories(setup, &setup, (lk_parity_plan){9, 5 + seed % 3 * 2}, &fault) ==
                      LK_OK,
                  "seed %" PRIu64 " (%d x %d, %s, %d bodies%s): %s", seed, setup.ny, setup.nx,
                  boundary_names[setup.boundary], setup.body_count,
                  setup.refined ? ", refined" : "", fault.message);
    }
    /* A march takes an odd last row with code of its own, whose results a boundary would replace.
     */
    for (uint64_t steps = 4; steps <= 6; steps += 2) {
        const lk_lbm_case setup = fused_case(precision, 70, 21, LK_LBM_PERIODIC);
        lk_assert_ok(compare_histories(setup, &setup, (lk_parity_plan){steps, steps}, LK_ERR));
    }
    lk_gate_note("seeds %" PRIu64 " to %" PRIu64
                 ": sizes from one cell, every boundary, patches and bodies",
                 first, first + count - 1);
}

void fused_graphs_keep_every_force(void **state)
{
    (void)state;
    lk_lbm_case setup = fused_case(LK_FLOAT32, 32, 24, LK_LBM_CHANNEL);
    set_bodies(&setup, SEVERAL_BODIES);
    /* A graph from each buffer, a ramp that ends inside one, and a history that wraps. */
    const lk_parity_plan steps = {134, 67};
    lk_assert_ok(compare_histories(setup, &setup, steps, LK_ERR));
    setup.refined = true;
    lk_assert_ok(compare_histories(setup, &setup, (lk_parity_plan){130, 65}, LK_ERR));

    lk_lbm_case other = setup;
    other.inflow_steps++;
    lk_assert_fails(compare_histories(setup, &other, (lk_parity_plan){4, 4}, LK_ERR), LK_ERR_CHECK,
                    "step 4: level0");
    lk_gate_note("%" PRIu64 " steps uniform and 130 refined, with a changing inflow", steps.steps);
}

/* Takes a step and reads its force again and again, with a longer stride now and then. */
static lk_status compare_readings(const lk_lbm_case *setup, const lk_lbm_case *for_oracle,
                                  lk_error *err)
{
    static const uint64_t strides[] = {1, 1, 1, 4, 1, 1};
    lk_lbm *both[] = {new_solver(setup, NULL), new_oracle(for_oracle)};
    lk_lbm_force forces[2][LK_COUNT(strides)][LK_LBM_MAX_BODIES] = {0};
    lk_array views[2];
    for (int side = 0; side < 2; side++) {
        for (size_t turn = 0; turn < LK_COUNT(strides); turn++) {
            lk_assert_ok(lk_lbm_step(both[side], strides[turn], LK_ERR));
            lk_assert_ok(lk_lbm_read_force(both[side], forces[side][turn], LK_ERR));
        }
        views[side] =
            lk_array_view("force", LK_FLOAT64, 3,
                          (size_t[]){LK_COUNT(strides), LK_LBM_MAX_BODIES, 3}, forces[side]);
        lk_lbm_destroy(both[side]);
    }
    return lk_compare(&views[0], &views[1], NULL, NULL, err);
}

/* For such a caller, a kernel of its own forms the force ahead of the step. */
void fused_force_may_be_read_after_every_step(void **state)
{
    (void)state;
    int cases = 0;
    for (uint64_t seed = 0; seed < (lk_gate_on_gpu() ? 300 : 11); seed++) {
        const lk_lbm_case setup = seeded_case(seed % 3 ? LK_FLOAT32 : LK_FLOAT64, seed);
        if (!setup.body_count)
            continue;
        lk_assert(compare_readings(&setup, &setup, LK_ERR) == LK_OK, "seed %" PRIu64 ": %s", seed,
                  LK_ERR->message);
        cases++;
    }
    lk_lbm_case setup = fused_case(LK_FLOAT32, 32, 24, LK_LBM_CHANNEL);
    set_bodies(&setup, SEVERAL_BODIES);
    lk_lbm_case other = setup;
    other.bodies[0].spin += 1e-4;
    lk_assert_fails(compare_readings(&setup, &other, LK_ERR), LK_ERR_CHECK, "force");
    lk_gate_note("%d seeded cases with bodies", cases);
}

static void record_fused(const lk_lbm_case *setup, uint64_t steps)
{
    lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_lbm *solver = new_solver(setup, NULL);
    lk_gate_mock()->forget_ops();
    lk_assert_ok(lk_lbm_step(solver, steps, LK_ERR));
    lk_lbm_destroy(solver);
    lk_assert_one_stream(lk_gate_mock());
}

void fused_runs_its_deep_kernels(void **state)
{
    (void)state;
    const lk_mock *mock = lk_gate_mock();
    const char *const march = "lk_lbm_march_kernel", *const fixup = "lk_lbm_fixup_kernel",
                      *const single = "lk_lbm_single_kernel";
    const char *const enter = "lk_lbm_enter_kernel", *const leave = "lk_lbm_leave_kernel";
    const char *const cached = "lk_lbm_cached_march_kernel";
    lk_lbm_case setup = fused_case(LK_FLOAT32, 32, 24, LK_LBM_PERIODIC);
    record_fused(&setup, 11);
    lk_assert_launch_order(mock, cached, march, single);

    setup.precision = LK_FLOAT64;
    record_fused(&setup, 9);
    lk_assert_launch_order(mock, march, march, single);
    lk_assert_swapped(mock, march, 0, 1);

    const char *batch[12];
    for (size_t i = 0; i < LK_COUNT(batch); i++)
        batch[i] = march;
    record_fused(&setup, 48);
    lk_assert_launch_list(mock, batch, LK_COUNT(batch));

    /* Negative control: three steps are too few for a deep pass. */
    record_fused(&setup, 3);
    lk_assert_fails(lk_contract_launch_order(LK_RECORD(mock), &march, 1, LK_ERR), LK_ERR_CHECK,
                    single);

    setup = fused_case(LK_FLOAT64, 32, 24, LK_LBM_CHANNEL);
    set_bodies(&setup, SEVERAL_BODIES);
    record_fused(&setup, 4);
    lk_assert_launch_order(mock, march, fixup);

    setup = seeded_case(LK_FLOAT32, 8);
    record_fused(&setup, 4);
    lk_assert_launch_order(mock, march, fixup, enter, leave, enter, leave, enter, leave, enter,
                           leave);
    lk_gate_note("four or six steps a launch: periodic, in a graph, in a channel with bodies, and "
                 "beside a patch");
}

/* The longest march is only for a level that is larger than the device's cache: 50 MiB on the mock.
 */
void fused_equals_the_oracle_past_the_cache(void **state)
{
    (void)state;
    const lk_lbm_case setup = fused_case(LK_FLOAT32, 1200, 1217, LK_LBM_PERIODIC);
    if (!lk_gate_on_gpu())
        lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_lbm *both[] = {new_solver(&setup, NULL), new_oracle(&setup)};
    lk_arrays leaves[2] = {0};
    for (int side = 0; side < 2; side++) {
        if (side == 0 && !lk_gate_on_gpu())
            lk_gate_mock()->forget_ops();
        lk_assert_ok(lk_lbm_step(both[side], 8, LK_ERR));
        if (side == 0 && !lk_gate_on_gpu())
            lk_assert_launch_order(lk_gate_mock(), "lk_lbm_long_march_kernel");
        lk_assert_ok(lk_lbm_download(both[side], &leaves[side], LK_ERR));
        lk_lbm_destroy(both[side]);
    }
    lk_assert_parity(&leaves[0], &leaves[1]);
    lk_arrays_free(&leaves[0]);
    lk_arrays_free(&leaves[1]);
    lk_gate_note("eight steps of %d x %d cells", setup.ny, setup.nx);
}

void fused_equals_the_oracle_on_large_grids(void **state)
{
    (void)state;
    static const lk_lbm_boundary boundaries[] = {LK_LBM_CHANNEL, LK_LBM_PERIODIC, LK_LBM_CHANNEL,
                                                 LK_LBM_SLOT};
    for (int number = 0; number < 7; number++) {
        lk_lbm_case setup = fused_case(number % 2 ? LK_FLOAT64 : LK_FLOAT32, 1900 + number / 2,
                                       1111, boundaries[number / 2]);
        setup.refined = number == 0 || number == 3;
        setup.patch = (lk_lbm_box){200, 300, 400, 420};
        setup.bodies[setup.body_count++] = (lk_lbm_body){290.3, 361.1, 30, 0.002, false};
        setup.bodies[setup.body_count++] = (lk_lbm_body){1200.4, 600.7, 210, 0, false};
        lk_assert_ok(compare_histories(setup, &setup, (lk_parity_plan){69, 69}, LK_ERR));
    }
    lk_gate_note("seven cases of two million cells, 69 steps each");
}

enum { HUGE_SIDE = 16384, WINDOW = 64, HUGE_STEPS = 5 };

static lk_array read_window(lk_lbm *lbm, lk_lbm_box box, float *values)
{
    lk_lbm_engine *engine = (lk_lbm_engine *)lk_lbm_engine_of(lbm);
    lk_assert_ok(engine->read(engine, 0, box, true, values, LK_ERR));
    return lk_array_view("window", LK_FLOAT32, 3,
                         (size_t[]){(size_t)(box.y1 - box.y0), (size_t)(box.x1 - box.x0), LK_LBM_Q},
                         values);
}

/* The oracle steps a copy of the last cells, whose slots lie past 2^31. Within that window, the
 * cells that its edge cannot reach must agree. */
void fused_works_past_2_31_values(void **state)
{
    (void)state;
    static float got[WINDOW * WINDOW * LK_LBM_Q], want[WINDOW * WINDOW * LK_LBM_Q];
    const lk_lbm_case setup = fused_case(LK_FLOAT32, HUGE_SIDE, HUGE_SIDE, LK_LBM_PERIODIC);
    const lk_lbm_case small = fused_case(LK_FLOAT32, WINDOW, WINDOW, LK_LBM_PERIODIC);
    const lk_lbm_box window = {HUGE_SIDE - WINDOW, HUGE_SIDE - WINDOW, HUGE_SIDE, HUGE_SIDE};
    lk_lbm *solver = NULL, *oracle = new_oracle(&small);
    lk_error cause;
    if (lk_lbm_create(&setup, &solver, &cause) == LK_ERR_MEMORY)
        lk_gate_skip("%s", cause.message);
    lk_assert(solver, "%s", cause.message);
    lk_assert_ok(lk_lbm_initialize(solver, NULL, LK_ERR));

    lk_arrays snapshot = {0};
    lk_assert_ok(lk_lbm_snapshot(oracle, &snapshot, LK_ERR));
    read_window(solver, window, snapshot.items[0].data);
    lk_assert_ok(lk_lbm_restore(oracle, &snapshot, LK_ERR));
    lk_assert_ok(lk_lbm_step(solver, HUGE_STEPS, LK_ERR));
    lk_assert_ok(lk_lbm_step(oracle, HUGE_STEPS, LK_ERR));
    const lk_array on_device = read_window(solver, lk_lbm_grow(window, -HUGE_STEPS), got);
    const lk_array on_host =
        read_window(oracle, lk_lbm_grow(lk_lbm_extent(&small, 0), -HUGE_STEPS), want);
    lk_assert_same_array(&on_device, &on_host);
    lk_assert_ok(lk_lbm_check_health(solver, LK_ERR));
    lk_arrays_free(&snapshot);
    lk_lbm_destroy(solver);
    lk_lbm_destroy(oracle);
    lk_gate_note("%.2g values in each buffer", 9.0 * HUGE_SIDE * HUGE_SIDE);
}
