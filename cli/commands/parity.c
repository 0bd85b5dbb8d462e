#include "case_file.h"
#include "program_parity.h"

#include <lockstep/device_choice.h>
#include <lockstep/host.h>

#include <string.h>

static const char *device;
static int64_t steps, stride;
static int precision = -1, schedule = -1;

static const lk_option options[] = {
    {"--device", "auto|gpu|mock", OPTION_TEXT, &device,
     .help = "auto takes a GPU if there is one, else the mock"},
    {"--steps", "N", OPTION_INTEGER, &steps,
     "steps to take (default 20, or fewer if they are costly)", 1, 1e12},
    {"--precision", "fp32|fp64", OPTION_CHOICE, &precision, .help = "in place of the case's"},
    {"--schedule", "staged|fused", OPTION_CHOICE, &schedule,
     .help = "in place of the case's, or of staged if it names none"},
    {"--stride", "N", OPTION_INTEGER, &stride,
     "steps between comparisons (default 1; fused 11, deep passes and single steps)", 1, 1e12},
    {0}};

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

static lk_status compare(const lk_solver *solver, lk_case *wanted, lk_simulation sides[2],
                         lk_result *result, lk_error *err)
{
    LK_TRY(solver->read_case(wanted, err));
    LK_TRY(choose_device(wanted->solver_bytes, wanted->state_bytes, result, err));
    LK_TRY(solver->open(wanted, false, &sides[0], err));
    LK_TRY(solver->open(wanted, true, &sides[1], err));
    const lk_parity_plan plan = {steps ? (uint64_t)steps : wanted->parity.steps,
                                 stride ? (uint64_t)stride : wanted->parity.stride};
    const lk_stepper steppers[] = {lk_simulation_stepper(&sides[0]),
                                   lk_simulation_stepper(&sides[1])};
    LK_TRY(lk_parity_check(&steppers[0], &steppers[1], plan, result, err));
    lk_result_print(result, stdout);
    return LK_OK;
}

static lk_status run_case(lk_invocation *call, lk_error *err)
{
    static const char *const precisions[] = {NULL, "fp32", "fp64"};
    static const char *const schedules[] = {NULL, "staged", "fused"};
    lk_case wanted = {call->operands[0], true, precisions[precision + 1],
                      .schedule = schedules[schedule + 1], .parity = {20, 1}};
    const lk_solver *solver;
    LK_TRY(lk_solver_of_case(wanted.path, &solver, err));
    lk_simulation sides[2] = {0};
    const lk_status status = compare(solver, &wanted, sides, call->result, err);
    lk_simulation_free(&sides[0]);
    lk_simulation_free(&sides[1]);
    solver->free_setup(wanted.setup);
    return status;
}

static bool is_json(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".json") == 0;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    if (call->has_dashes && !is_json(call->operands[0])) {
        if (steps || stride || precision >= 0 || schedule >= 0 ||
            (device && strcasecmp(device, "gpu") != 0))
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "a program runs on a GPU, as it is: --device, --steps, --precision, "
                           "--schedule and --stride are for a case");
        return lk_program_parity(call, err);
    }
    if (call->count > 1)
        return lk_fail(err, LK_ERR_ARGUMENT, "unexpected argument '%s'; put -- before a program",
                       call->operands[1]);
    if (lk_program_parity_has_options())
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "a case takes only --device, --steps, --precision, --schedule and --stride; "
                       "put -- before a program");
    return run_case(call, err);
}

const lk_command lk_command_parity = {
    .name = "parity",
    .operands = "CASE.json | -- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Compare every bit with the CPU's: of a shipped solver, or of any program on a GPU",
    .details =
        "A case is stepped on the solver and on its oracle. A failure names the first step, "
        "level,\n"
        "cell and direction that differ, with both values and their bits. A flow that stops being\n"
        "finite fails, even on both sides. The first five options are for a case.\n\n"
        "A program runs on a GPU, and each launch is repeated on the CPU from the GPU's own "
        "inputs,\n"
        "with the mock's checks. A kernel labelled exact must give the same bits. Any other is "
        "held\n"
        "to what its label permits, or to the tolerance if one is given. NAME is a part of a\n"
        "kernel's name, in which * is any text. What cannot be judged, or no GPU, is exit 3.",
    .example = "lockstep parity --every 100 -- ./solver input.cfg",
    .options = options,
    .shared_options = lk_program_parity_options,
    .takes_tolerances = true,
    .run = run};
