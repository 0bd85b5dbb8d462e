/* What the solver asks of the driver, and what it does when the driver or the host says no. */
#include "suite.h"

#include <stdlib.h>

enum { LAUNCH_LIMIT = 250 };

typedef struct {
    const char *names[4 * LAUNCH_LIMIT];
    size_t count;
} schedule;

static void append(schedule *launches, const char *const *names)
{
    for (; *names; names++) {
        assert_true(launches->count < LK_COUNT(launches->names));
        launches->names[launches->count++] = *names;
    }
}

#define APPEND(launches, ...) append(launches, (const char *const[]){__VA_ARGS__, NULL})

/* An advance whose solve needs no coarse grid. */
static void list_advance(schedule *launches, int sub_steps, int iterations)
{
    for (int stage = 0; stage < 2 * sub_steps; stage++)
        APPEND(launches, "*_advect", "*_total");
    APPEND(launches, "*_pose_diffusion", "*_invert", "*_residual", "*_total");
    for (int iteration = 0; iteration < iterations; iteration++) {
        if (iteration == 0)
            APPEND(launches, "*_begin", "*_total");
        else
            APPEND(launches, "*_direction");
        APPEND(launches, "*_sweep", "*_sweep", "*_sweep", "*_product", "*_total");
        APPEND(launches, "*_halfway");
        APPEND(launches, "*_sweep", "*_sweep", "*_sweep", "*_product", "*_total");
        APPEND(launches, "*_update", "*_total");
    }
    APPEND(launches, "*_residual", "*_total");
    APPEND(launches, "*_finish_diffusion", "*_total");
}

/* Only totals come back to the host: no field moves, and no memory changes hands. */
static lk_status judge_traffic(const lk_mock_record *record, lk_error *err)
{
    for (const lk_mock_op *op = record->ops; op < record->ops + record->op_count; op++)
        if (op->kind != LK_OP_LAUNCH && op->kind != LK_OP_SYNC &&
            !(op->kind == LK_OP_DOWNLOAD && op->bytes <= 64))
            return lk_fail(err, LK_ERR_CHECK, "an advance must not do this: %s", op->line);
    return LK_OK;
}

static lk_status judge_advance(const bed *opened, lk_error *err)
{
    schedule expected = {0};
    list_advance(&expected, bed_census(opened).advection.sub_steps,
                 bed_budget(opened, "c").krylov.iterations);
    const lk_mock_record record = lk_gate_mock()->record();
    LK_TRY(judge_traffic(&record, err));
    LK_TRY(lk_contract_launch_order(&record, expected.names, expected.count, err));
    return lk_contract_one_stream(&record, err);
}

static void record_advance(const bed *opened)
{
    lk_gate_mock()->forget_ops();
    lk_assert_ok(lk_scalar_advance(opened->solver, LK_ERR));
}

/* With the benchmark's D dt / h^2 of 1. */
static lk_scalar_case small_case(int cells, lk_scalar_sphere *sphere)
{
    *sphere = sphere_filling(0.3);
    lk_scalar_case setup = sphere_case(cells, sphere);
    setup.force[0] = 30.0;
    setup.scalars[setup.scalar_count++] =
        (lk_scalar_description){.name = "c",
                                .diffusivity = 100.0 / (cells * cells),
                                .wall = {.kind = LK_SCALAR_DIRICHLET},
                                .initial = 1.0};
    return setup;
}

void advance_keeps_its_contract(void **state)
{
    (void)state;
    const lk_mock *mock = lk_gate_mock();
    lk_gate_mock_reset((lk_mock_options){.record = true});
    lk_scalar_sphere sphere;
    lk_scalar_case setup = small_case(8, &sphere);
    bed opened = open_bed(&setup, true);
    lk_assert_ok(lk_scalar_step(opened.solver, LK_ERR));

    record_advance(&opened);
    lk_assert_ok(judge_advance(&opened, LK_ERR));
    const size_t launches = lk_record_launch_count(LK_RECORD(mock));
    lk_assert(launches <= LAUNCH_LIMIT, "%zu launches in one advance", launches);
    lk_gate_note("%zu launches for %d iterations, on one stream, with no allocation or bulk copy",
                 launches, bed_budget(&opened, "c").krylov.iterations);
    lk_assert_ok(lk_scalar_advance(opened.solver, LK_ERR));
    /* Its last three pointers are the field, the new field and the partial totals. */
    const lk_mock_record record = mock->record();
    const size_t last = lk_record_launch_count(&record) - 2;
    const size_t pointers = lk_record_launch(&record, last)->passed.count;
    lk_assert_swapped(mock, "lk_scalar_finish_diffusion", pointers - 3, pointers - 2);

    record_advance(&opened);
    free(bed_field(&opened, "c"));
    lk_assert_fails(judge_advance(&opened, LK_ERR), LK_ERR_CHECK, "must not do this");
    setup.numerics.multigrid_above = 0.5;
    lk_assert_ok(lk_scalar_set_numerics(opened.solver, &setup.numerics, LK_ERR));
    lk_assert_ok(lk_scalar_advance(opened.solver, LK_ERR));
    record_advance(&opened);
    lk_assert_fails(judge_advance(&opened, LK_ERR), LK_ERR_CHECK, "lk_scalar_coarsen");
    close_bed(&opened);
}

/* A tiny grid, and solves that end after one iteration: each point reruns all before it. */
enum { SWEPT_SIDE = 3, SWEPT_CELLS = SWEPT_SIDE * SWEPT_SIDE * SWEPT_SIDE };

typedef struct {
    lk_scalar_sphere sphere;
    lk_scalar_case setup;
    bed opened;
    double before[SWEPT_CELLS], after[SWEPT_CELLS]; /* the field, around a step that went well */
    bool careless; /* the negative control: goes on as if nothing had failed */
} trial;

static void prepare(trial *run)
{
    run->setup = small_case(SWEPT_SIDE, &run->sphere);
    run->setup.numerics.tolerance = run->setup.numerics.divergence_tolerance = 0.1;
}

static void assert_sweep(lk_status (*scenario)(void *, lk_error *), trial *run)
{
    lk_sweep_totals totals;
    const lk_sweep sweep = {.scenario = scenario, .context = run};
    lk_assert_sweep(lk_gate_mock(), &sweep, &totals);
    lk_gate_note("%s", totals.summary);
    run->careless = true;
    lk_assert_fails(lk_sweep_run(lk_gate_mock(), &sweep, NULL, LK_ERR), LK_ERR_CHECK,
                    "did not reach the caller");
}

/* A device releases at its closing what a solver forgot, so the mock alone would not see that. */
static lk_status finish(lk_device *device, lk_scalar_solver *solver, lk_status status,
                        lk_error *err)
{
    lk_scalar_destroy(solver);
    const size_t left = lk_device_allocated(device);
    lk_device_close(device);
    return left ? lk_fail(err, LK_ERR_CHECK, "the solver left %zu bytes allocated", left) : status;
}

static lk_status set_up(void *context, lk_error *err)
{
    const trial *run = context;
    lk_device *device = NULL;
    lk_scalar_solver *solver = NULL;
    LK_TRY(lk_device_open(0, &device, err));
    lk_status status = lk_scalar_create(device, &run->setup.grid, &solver, err);
    if (status == LK_OK)
        status = lk_scalar_case_apply(&run->setup, solver, NULL, err);
    /* Or the release would wait for the last upload, and have nobody to tell if that failed. */
    if (status == LK_OK)
        status = lk_device_sync(device, err);
    return finish(device, solver, run->careless ? LK_OK : status, err);
}

void every_failure_in_set_up_is_clean(void **state)
{
    (void)state;
    trial run = {0};
    prepare(&run);
    assert_sweep(set_up, &run);
}

static lk_status expect_field(const trial *run, const double *wanted, const char *complaint,
                              lk_error *err)
{
    double field[SWEPT_CELLS];
    LK_TRY(lk_scalar_get_field(run->opened.solver, "c", field, err));
    const size_t count = SWEPT_CELLS;
    const lk_array got = lk_array_view("c", LK_FLOAT64, 1, &count, field);
    const lk_array want = lk_array_view("c", LK_FLOAT64, 1, &count, (void *)wanted);
    const lk_status status = lk_compare(&got, &want, NULL, NULL, err);
    if (status != LK_OK)
        lk_error_prefix(err, "%s", complaint);
    return status;
}

static lk_status step_once(const trial *run, lk_error *err)
{
    lk_scalar_solver *solver = run->opened.solver;
    LK_TRY(lk_scalar_reset_flow(solver, err));
    LK_TRY(lk_scalar_set_field(solver, "c", run->before, err));
    const lk_status status = lk_scalar_step(solver, err);
    if (status == LK_OK)
        return expect_field(run, run->after, "an earlier failure left a trace", err);
    LK_TRY(lk_gate_mock()->inject(NULL, err));
    LK_TRY(expect_field(run, run->before, "a failed step changed the field", err));
    return status;
}

static lk_status step(void *context, lk_error *err)
{
    const trial *run = context;
    const lk_status status = step_once(run, err);
    return run->careless ? LK_OK : status;
}

/* One solver lives through all the failures, and must give the same bits at the end. */
void every_failure_in_a_step_is_clean(void **state)
{
    (void)state;
    trial run = {0};
    prepare(&run);
    run.opened = open_bed(&run.setup, true);
    lk_assert_ok(lk_scalar_get_field(run.opened.solver, "c", run.before, LK_ERR));
    lk_assert_ok(lk_scalar_step(run.opened.solver, LK_ERR));
    lk_assert_ok(lk_scalar_get_field(run.opened.solver, "c", run.after, LK_ERR));
    const lk_scalar_flow_census flow = bed_census(&run.opened).flow;
    assert_true(flow.viscous_iterations[0] > 0 && flow.pressure_iterations > 0);
    assert_true(bed_budget(&run.opened, "c").krylov.iterations > 0);

    lk_gate_mock_reset((lk_mock_options){0});
    assert_sweep(step, &run);
    lk_gate_mock_reset((lk_mock_options){0});
    lk_assert_ok(step_once(&run, LK_ERR));
    close_bed(&run.opened);
}
