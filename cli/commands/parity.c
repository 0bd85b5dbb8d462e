#include "command.h"

#include <lockstep/device_choice.h>
#include <lockstep/host.h>
#include <lockstep/lbm.h>
#include <lockstep/lbm_oracle.h>
#include <lockstep/parity.h>
#include <lockstep/scalar_case.h>
#include <lockstep/scalar_device.h>
#include <lockstep/scalar_oracle.h>

static const char *device;
static int64_t steps, stride;
static int precision = -1, schedule = -1;

static const lk_option options[] = {
    {"--device", "auto|gpu|mock", OPTION_TEXT, &device,
     .help = "auto takes a GPU if there is one, else the mock"},
    {"--steps", "N", OPTION_INTEGER, &steps, "steps to take (default 20; for a scalar case 2)", 1,
     1e12},
    {"--precision", "fp32|fp64", OPTION_CHOICE, &precision, .help = "in place of the case's"},
    {"--schedule", "staged|fused", OPTION_CHOICE, &schedule,
     .help = "in place of the case's, or of staged if it names none"},
    {"--stride", "N", OPTION_INTEGER, &stride,
     "steps between comparisons (default 1; fused 5, a deep pass and a single step)", 1, 1e12},
    {0}};

/* A solver and its oracle, and how they are compared unless the user says otherwise. */
typedef struct {
    lk_stepper solver, oracle;
    lk_parity_plan plan;
} pair;

/* After the case is read, so that a bad one is refused before any driver call. The host holds the
 * oracle and a reading of each side, and on the mock the solver too. */
static lk_status choose_device(double solver_bytes, double reading_bytes, lk_result *result,
                               lk_error *err)
{
    lk_target wanted;
    lk_device_choice choice;
    LK_TRY(lk_target_parse(device, false, &wanted, err));
    LK_TRY(lk_choose_device(wanted, &choice, err));
    printf("%s\n", choice.description);
    lk_result_device(result, &choice);
    const double solvers = choice.target == LK_TARGET_MOCK ? 2 : 1;
    return lk_require_host_memory(solvers * solver_bytes + 2 * reading_bytes, "parity on this case",
                                  err);
}

static lk_status prepare_lbm(const char *path, pair *both, lk_result *result, lk_error *err)
{
    lk_lbm_case setup;
    LK_TRY(lk_lbm_case_read(path, schedule < 0 ? LK_LBM_STAGED : (lk_lbm_schedule)schedule, &setup,
                            err));
    if (schedule >= 0)
        setup.schedule = (lk_lbm_schedule)schedule;
    if (precision >= 0)
        setup.precision = precision ? LK_FLOAT64 : LK_FLOAT32;
    LK_TRY(lk_lbm_case_check(&setup, err));
    both->plan = (lk_parity_plan){20, setup.schedule == LK_LBM_FUSED ? 5 : 1};
    const double state =
        (double)(lk_lbm_cell_count(&setup) * LK_LBM_Q * lk_dtype_size(setup.precision));
    LK_TRY(choose_device(2 * state, state, result, err));

    lk_lbm *solver = NULL, *oracle = NULL;
    LK_TRY(lk_lbm_create(&setup, &solver, err));
    both->solver = lk_lbm_stepper(solver);
    LK_TRY(lk_lbm_create_with(&setup, lk_lbm_oracle, &oracle, err));
    both->oracle = lk_lbm_stepper(oracle);
    LK_TRY(lk_lbm_initialize(solver, NULL, err));
    return lk_lbm_initialize(oracle, NULL, err);
}

static lk_status start_scalar(const lk_scalar_case *setup, pair *both, lk_result *result,
                              lk_error *err)
{
    both->plan = (lk_parity_plan){2, 1};
    const double array = (double)lk_scalar_cell_count(&setup->grid) * sizeof(double);
    LK_TRY(
        choose_device(LK_SCALAR_LEAST_ARRAYS * array, LK_SCALAR_ARRAY_COUNT * array, result, err));
    LK_TRY(lk_scalar_stepper(setup, lk_scalar_open, &both->solver, err));
    return lk_scalar_stepper(setup, lk_scalar_oracle_create, &both->oracle, err);
}

static lk_status prepare_scalar(const char *path, pair *both, lk_result *result, lk_error *err)
{
    if (precision == 0 || schedule >= 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "%s is a scalar case: that solver has one schedule, and is fp64 alone",
                       path);
    lk_scalar_case setup;
    LK_TRY(lk_scalar_case_read(path, &setup, err));
    const lk_status status = start_scalar(&setup, both, result, err);
    lk_scalar_case_free(&setup);
    return status;
}

static lk_status compare(const char *path, pair *both, lk_result *result, lk_error *err)
{
    lk_json_file file;
    const bool scalar =
        lk_json_choice(lk_json_get(lk_json_open(&file, path), "solver"), "lbm, scalar", 0);
    LK_TRY(lk_json_close(&file, err));
    LK_TRY((scalar ? prepare_scalar : prepare_lbm)(path, both, result, err));

    const lk_parity_plan plan = {steps ? (uint64_t)steps : both->plan.steps,
                                 stride ? (uint64_t)stride : both->plan.stride};
    LK_TRY(lk_parity_check(&both->solver, &both->oracle, plan, result, err));
    lk_result_print(result, stdout);
    return LK_OK;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    LK_TRY(lk_invocation_announce(call, err));
    pair both = {0};
    const lk_status status = compare(call->operands[0], &both, call->result, err);
    if (both.solver.destroy)
        both.solver.destroy(both.solver.self);
    if (both.oracle.destroy)
        both.oracle.destroy(both.oracle.self);
    return status;
}

const lk_command lk_command_parity = {
    .name = "parity",
    .operands = "CASE.json",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Step a case on the solver and on its oracle, and compare every bit",
    .details = "A failure names the first step, level, cell and direction that differ, with both\n"
               "values and their bits. A flow that stops being finite fails, even on both sides.",
    .example = "lockstep parity fixtures/cases/refined-cylinder.json --steps 50 --precision fp64",
    .options = options,
    .run = run};
