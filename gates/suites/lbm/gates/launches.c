/* What the staged schedule asks of the driver. */
#include "suite.h"

#include <lockstep/process.h>

#include <string.h>

#define KERNEL(name) "lk_lbm_" #name "_kernel"

enum { LAUNCHES = 10, FIRST_FINE_STEP = 3, SECOND_FINE_STEP = 6, ROOT_STEP = 9 };

static const char *const base_step[LAUNCHES] = {
    KERNEL(explode), KERNEL(halo), KERNEL(curved), KERNEL(step),     KERNEL(halo),
    KERNEL(curved),  KERNEL(step), KERNEL(halo),   KERNEL(coalesce), KERNEL(step)};

static lk_lbm_case slot_case(void)
{
    lk_lbm_case setup = example_case(LK_FLOAT32, root_tiles[1]);
    set_boundary(&setup, LK_LBM_SLOT);
    set_bodies(&setup, SPINNING_BODY);
    return setup;
}

/* Leaves `steps` base steps in the record, and with `set_up` what came before them. If `from` and
 * `to` differ, the stage at `from` is moved there. */
static lk_lbm *record_steps(uint64_t steps, bool set_up, size_t from, size_t to)
{
    lk_gate_mock_reset((lk_mock_options){.record = true});
    const lk_lbm_case setup = slot_case();
    lk_lbm_plan plan;
    lk_assert_ok(lk_lbm_plan_make(&setup, &plan, LK_ERR));
    move_stage(&plan, from, to);
    lk_lbm *solver = new_solver(&setup, from == to ? NULL : &plan);
    lk_lbm_plan_free(&plan);
    if (!set_up)
        lk_gate_mock()->forget_ops();
    lk_assert_ok(lk_lbm_step(solver, steps, LK_ERR));
    return solver;
}

void base_step_is_ten_launches_on_one_stream(void **state)
{
    (void)state;
    const lk_mock *mock = lk_gate_mock();
    lk_lbm *solver = record_steps(1, false, 0, 0);
    lk_assert_launch_list(mock, base_step, LAUNCHES);
    assert_int_equal(mock->record().op_count, LAUNCHES);
    lk_lbm_destroy(solver);

    solver = record_steps(2, true, 0, 0);
    checksum_of(solver);
    lk_assert_one_stream(mock);
    lk_assert(lk_record_launch(LK_RECORD(mock), 0)->stream != LK_MOCK_LEGACY_STREAM,
              "the solver uses the legacy stream");

    /* Negative controls: a second solver's stream, and the root's halo copy after the coalescence.
     */
    const lk_lbm_case setup = slot_case();
    lk_lbm_destroy(new_solver(&setup, NULL));
    lk_assert_fails(lk_contract_one_stream(LK_RECORD(mock), LK_ERR), LK_ERR_CHECK, "stream");
    lk_lbm_destroy(solver);
    solver = record_steps(1, false, 7, 8);
    lk_assert_fails(lk_contract_launch_order(LK_RECORD(mock), base_step, LAUNCHES, LK_ERR),
                    LK_ERR_CHECK, KERNEL(coalesce));
    lk_lbm_destroy(solver);
    lk_gate_note("explode, 2 x (halo, curved, step), halo, coalesce, step");
}

/* The buffers that the first two pointers of each launch must be, in two base steps. */
static lk_status check_buffers(const lk_mock_record *record, lk_error *err)
{
    const unsigned fine = lk_record_buffer(record, FIRST_FINE_STEP, 0),
                   half_way = lk_record_buffer(record, FIRST_FINE_STEP, 1);
    const unsigned roots[2] = {lk_record_buffer(record, ROOT_STEP, 0),
                               lk_record_buffer(record, ROOT_STEP, 1)};
    for (size_t step = 0; step < 2; step++) {
        const unsigned root = roots[step], next = roots[1 - step];
        const unsigned wanted[LAUNCHES][2] = {
            {root, fine}, {fine},           {fine}, {fine, half_way}, {half_way},
            {half_way},   {half_way, fine}, {root}, {fine, root},     {root, next}};
        for (size_t launch = 0; launch < LAUNCHES; launch++)
            for (size_t pointer = 0; pointer < 2 && wanted[launch][pointer]; pointer++)
                LK_TRY(lk_contract_buffer(record, step * LAUNCHES + launch, pointer,
                                          wanted[launch][pointer], err));
    }
    LK_TRY(lk_contract_swapped_between(record, FIRST_FINE_STEP, SECOND_FINE_STEP, 0, 1, err));
    return lk_contract_swapped_between(record, ROOT_STEP, LAUNCHES + ROOT_STEP, 0, 1, err);
}

void launches_get_their_buffers_and_swap_them(void **state)
{
    (void)state;
    const lk_mock *mock = lk_gate_mock();
    lk_lbm *solver = record_steps(3, false, 0, 0);
    lk_assert_ok(check_buffers(LK_RECORD(mock), LK_ERR));
    for (size_t launch = 0; launch < LAUNCHES; launch++)
        lk_assert_buffer(mock, 2 * (size_t)LAUNCHES + launch, 0,
                         lk_record_buffer(LK_RECORD(mock), launch, 0));
    lk_lbm_destroy(solver);

    /* Negative control: the second halo copy before the first swap gets the wrong buffer. */
    solver = record_steps(2, false, 4, 2);
    lk_assert_fails(check_buffers(LK_RECORD(mock), LK_ERR), LK_ERR_CHECK, "launch");
    lk_lbm_destroy(solver);
    lk_gate_note("four buffers, each where it belongs, and back after two steps");
}

void walls_are_uploaded_once_and_act_on_the_root(void **state)
{
    (void)state;
    const lk_mock *mock = lk_gate_mock();
    lk_lbm *solver = record_steps(2, true, 0, 0);
    struct {
        uint32_t width, height, slot;
        float speed;
    } walls = {32, 24, 8, 0.001F};
    lk_assert_uploaded_once(mock, "lk_lbm_walls", &walls, sizeof walls);
    walls.slot++;
    lk_assert_fails(
        lk_contract_uploaded_once(LK_RECORD(mock), "lk_lbm_walls", &walls, sizeof walls, LK_ERR),
        LK_ERR_CHECK, "lk_lbm_walls");

    mock->forget_ops();
    lk_assert_ok(lk_lbm_step(solver, 1, LK_ERR));
    enum { BOUNDARY_ARGUMENT = 5 };
    for (size_t launch = FIRST_FINE_STEP; launch < LAUNCHES; launch += 3) {
        const lk_mock_op *op = lk_record_launch(LK_RECORD(mock), launch);
        assert_string_equal(op->name, KERNEL(step));
        assert_int_equal(op->args[BOUNDARY_ARGUMENT].integer,
                         launch == ROOT_STEP ? LK_LBM_SLOT : LK_LBM_PERIODIC);
    }
    lk_lbm_destroy(solver);
    lk_gate_note("32, 24, 8 and 0.001, once; the patch's steps are given no boundary");
}

/* Runs `lockstep parity` on the example for so many steps, under `lockstep mock --expect`. */
static void expect_trace(const char *steps, int exit_code, const char *words)
{
    const char *lockstep = lk_gate_installed("bin/lockstep");
    const char *const argv[] = {lockstep,
                                "mock",
                                "--strict",
                                "--expect",
                                lk_gate_fixture("golden/lbm-staged.trace"),
                                "--",
                                lockstep,
                                "parity",
                                lk_gate_fixture("cases/refined-cylinder.json"),
                                "--device",
                                "mock",
                                "--steps",
                                steps,
                                "--stride",
                                steps,
                                NULL};
    lk_process_outcome outcome;
    lk_assert_ok(lk_process_run(&(lk_process){.argv = argv}, &outcome, LK_ERR));
    lk_assert(outcome.exit_code == exit_code && strstr(outcome.err, words), "%s steps %s: %s",
              steps, outcome.ending, outcome.err);
    lk_process_outcome_free(&outcome);
}

void launches_equal_the_stored_trace(void **state)
{
    (void)state;
    expect_trace("2", 0, "");
    expect_trace("3", 1, KERNEL(explode));
    lk_gate_note(
        "a solver's life of two base steps, with the buffers that each launch read and wrote");
}
