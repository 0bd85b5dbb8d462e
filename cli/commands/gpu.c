#include <internal/command.h>

#include <lockstep/device_choice.h>
#include <lockstep/process.h>

static double timeout_seconds;
static bool required;

static const lk_option options[] = {
    {"--required", NULL, OPTION_FLAG, &required,
     .help = "no GPU is an error, which a report does not pass over"},
    {"--timeout", "S", OPTION_NUMBER, &timeout_seconds,
     "seconds after which the program has hung (default: none)", 0.001, 1e7},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    const char *program = call->operands[0];
    lk_device_choice gpu;
    if (lk_resolve_device(LK_TARGET_GPU, &gpu, err) != LK_OK) {
        if (required)
            return err->status;
        lk_result_allow_skip(call->result);
        lk_result_check(call->result, program, LK_SKIP, "%s", err->message);
        lk_result_print(call->result, stderr);
        return LK_OK;
    }
    lk_result_device(call->result, &gpu);

    const lk_process process = {.argv = (const char *const *)call->operands,
                                .timeout_seconds = timeout_seconds,
                                .output = LK_OUTPUT_INHERIT};
    lk_process_outcome outcome;
    const lk_status status = lk_process_run(&process, &outcome, err);
    if (status == LK_OK) {
        lk_result_check(call->result, program, outcome.exit_code == 0 ? LK_PASS : LK_FAIL,
                        "%s on %s", outcome.ending, gpu.description);
        lk_result_metric(call->result, "total_seconds", outcome.seconds);
        lk_result_print(call->result, stderr);
    }
    lk_process_outcome_free(&outcome);
    return status;
}

const lk_command lk_command_gpu = {
    .name = "gpu",
    .operands = "-- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Run a self-checking program where there is a real GPU, and record its verdict",
    .details =
        "The program passes by exiting with 0. With no GPU, or with the mock on the library\n"
        "path, it is not started: the result is a skip with the reason, and exit 3.",
    .example = "lockstep gpu --out results/heat -- ./heat_check",
    .options = options,
    .takes_program = true,
    .run = run};
