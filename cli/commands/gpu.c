#include "gpu_search.h"

#include <internal/gpu_run.h>

#include <lockstep/process.h>

static lk_gpu_run job;
static bool required;

static const lk_option options[] = {
    {"--trace", "FILE", OPTION_OUTPUT, &job.run.trace,
     .help = "store the trace; gzipped if it ends in .gz"},
    {"--expect", "FILE", OPTION_TEXT, &job.run.expect,
     .help = "fail if the trace differs from this one, which may be the mock's"},
    {"--update", NULL, OPTION_FLAG, &job.run.update,
     .help = "replace the --expect file, if the run passes otherwise"},
    {"--values", NULL, OPTION_FLAG, &job.run.program.mock.values,
     .help = "add to the trace a checksum of what each launch wrote"},
    {"--kernel-table", "FILE", OPTION_OUTPUT, &job.kernel_table,
     .help = "store the time and the launches of each kernel"},
    {"--required", NULL, OPTION_FLAG, &required,
     .help = "no GPU is an error, which a report does not pass over"},
    {"--timeout", "S", OPTION_NUMBER, &job.run.program.timeout_seconds,
     "seconds after which the program has hung (default: none)", 0.001, 1e7},
    {0}};

static lk_status run_alone(const lk_device_choice *gpu, lk_result *result, lk_error *err)
{
    const lk_mock_program *program = &job.run.program;
    const lk_process process = {.argv = program->argv,
                                .timeout_seconds = program->timeout_seconds,
                                .output = LK_OUTPUT_INHERIT};
    lk_process_outcome outcome;
    const lk_status status = lk_process_run(&process, &outcome, err);
    if (status == LK_OK) {
        lk_result_check(result, program->argv[0], outcome.exit_code == 0 ? LK_PASS : LK_FAIL,
                        "%s on %s", outcome.ending, gpu->description);
        lk_result_metric(result, "total_seconds", outcome.seconds);
    }
    lk_process_outcome_free(&outcome);
    return status;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    job.run.program.argv = (const char *const *)call->operands;
    LK_TRY(lk_gpu_run_check(&job, err));
    static lk_device_choice gpu;
    LK_TRY(lk_find_gpu(required, call, &gpu, err));
    job.device = gpu.name;
    const bool records =
        job.run.trace || job.run.expect || job.run.program.mock.values || job.kernel_table;
    const lk_status status = !*gpu.name ? LK_OK
                             : records  ? lk_gpu_run_program(&job, call->result, err)
                                        : run_alone(&gpu, call->result, err);
    lk_result_print(call->result, stderr);
    return status;
}

const lk_command lk_command_gpu = {
    .name = "gpu",
    .operands = "-- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary =
        "Run a program on a real GPU, and record its verdict, its trace or its kernels' times",
    .details =
        "The program passes by exiting with 0. With no GPU, or with the mock on the library\n"
        "path, it is not started: the result is a skip with the reason, and exit 3.\n\n"
        "A trace or a kernel table needs NVIDIA's CUPTI, and no change to the program. One\n"
        "expected trace holds both here and on the mock.",
    .example = "lockstep gpu --expect heat.trace --out results/heat -- ./heat_test --steps 10",
    .options = options,
    .takes_program = true,
    .run = run};
