/* What a failure leaves behind. */
#include "suite.h"

/* Steps, and returns LK_ERR_CHECK if a failure leaves the solver looking usable. */
static lk_status step_watched(lk_lbm *solver, uint64_t steps, lk_error *err)
{
    const uint64_t clock = lk_lbm_step_count(solver);
    const int current = lk_lbm_engine_of(solver)->current[0];
    const lk_status status = lk_lbm_step(solver, steps, err);
    if (status == LK_OK)
        return LK_OK;
    if (lk_lbm_step_count(solver) != clock || lk_lbm_engine_of(solver)->current[0] != current)
        return lk_fail(err, LK_ERR_CHECK,
                       "a failed step was counted, or swapped the root's buffers");
    lk_arrays out = {0};
    lk_lbm_force forces[3];
    const bool refuses = lk_lbm_step(solver, 1, NULL) == LK_ERR_STATE &&
                         lk_lbm_download(solver, &out, NULL) == LK_ERR_STATE &&
                         lk_lbm_download_raw(solver, &out, NULL) == LK_ERR_STATE &&
                         lk_lbm_read_force(solver, forces, NULL) == LK_ERR_STATE;
    lk_arrays_free(&out);
    return refuses ? status : lk_fail(err, LK_ERR_CHECK, "the solver goes on after a failed step");
}

static lk_status use(lk_lbm *solver, lk_arrays *fields, lk_error *err)
{
    lk_lbm_force forces[3];
    LK_TRY(lk_lbm_initialize(solver, NULL, err));
    LK_TRY(lk_lbm_download(solver, fields, err));
    LK_TRY(lk_lbm_initialize(solver, fields, err));
    /* Each call is one pass, or one graph. */
    if (lk_lbm_case_of(solver)->schedule == LK_LBM_FUSED)
        LK_TRY(step_watched(solver, lk_lbm_case_of(solver)->refined ? 4 : 48, err));
    LK_TRY(step_watched(solver, 1, err));
    LK_TRY(step_watched(solver, 1, err));
    lk_lbm_survey survey;
    LK_TRY(lk_lbm_take_survey(solver, &survey, err));
    return lk_lbm_read_force(solver, forces, err);
}

static lk_status live(void *setup, lk_error *err)
{
    lk_lbm *solver = NULL;
    lk_arrays fields = {0};
    lk_status status = lk_lbm_create(setup, &solver, err);
    if (status != LK_OK && solver)
        return lk_fail(err, LK_ERR_CHECK, "a solver that could not be made was handed out");
    if (status == LK_OK)
        status = use(solver, &fields, err);
    lk_arrays_free(&fields);
    lk_lbm_destroy(solver);
    return status;
}

static lk_lbm *forgotten;

/* The planted defect: an early return that skips the cleanup. */
static lk_status live_carelessly(void *setup, lk_error *err)
{
    LK_TRY(lk_lbm_create(setup, &forgotten, err));
    LK_TRY(lk_lbm_initialize(forgotten, NULL, err));
    lk_lbm_destroy(forgotten);
    forgotten = NULL;
    return LK_OK;
}

void every_failure_is_reported_and_cleaned_up(void **state)
{
    lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[1]);
    set_bodies(&setup, SEVERAL_BODIES);
    setup.schedule = *(const lk_lbm_schedule *)*state;
    if (setup.schedule == LK_LBM_FUSED) {
        /* Large enough for deep passes beside the patch. */
        setup.nx = setup.ny = 144;
        setup.tile_count = 0;
        setup.patch.y0 = 8;
    }
    set_boundary(&setup, LK_LBM_CHANNEL);

    lk_sweep sweep = {live_carelessly, &setup, .classes = 1U << LK_CALL_LAUNCH, .skip_host = true,
                      .no_exec = true};
    lk_assert_fails(lk_sweep_run(lk_gate_mock(), &sweep, NULL, LK_ERR), LK_ERR_CHECK, "leak");
    lk_lbm_destroy(forgotten);

    lk_sweep_totals totals;
    sweep = (lk_sweep){live, &setup, .no_exec = true};
    lk_assert_sweep(lk_gate_mock(), &sweep, &totals);
    lk_gate_note("%s", totals.summary);
    if (setup.schedule == LK_LBM_FUSED) {
        /* And a graph, of the fewest launches that one can have. */
        setup = lk_lbm_case_default(8, 8, 0.6);
        setup.schedule = LK_LBM_FUSED;
        lk_assert_sweep(lk_gate_mock(), &sweep, NULL);
    }
}

void failed_stage_damages_the_solver(void **state)
{
    (void)state;
    lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[1]);
    set_bodies(&setup, SPINNING_BODY);
    for (int stage = 1; stage <= 10; stage++) {
        lk_lbm *solver = new_solver(&setup, NULL);
        char fail[32];
        snprintf(fail, sizeof fail, "launch:%d", 10 + stage);
        lk_assert_ok(lk_gate_mock()->inject(fail, LK_ERR));
        lk_assert_ok(step_watched(solver, 1, LK_ERR));
        lk_assert_fails(step_watched(solver, 1, LK_ERR), LK_ERR_DEVICE, "launching lk_lbm_");
        assert_int_equal(lk_lbm_step_count(solver), 1);
        assert_int_equal(lk_lbm_engine_of(solver)->current[0], 1);
        lk_assert_fails(lk_lbm_initialize(solver, NULL, LK_ERR), LK_ERR_STATE, "after step 1");
        lk_lbm_destroy(solver);
    }
    lk_gate_note("each of the ten launches of the second step, with kernels running");
}
