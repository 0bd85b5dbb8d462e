#include "mock_options.h"

#include "control/short_name.h"

#include <internal/diff.h>
#include <string.h>

static const char *trace, *expect, *cost, *coverage;
static lk_words failures;
static bool update, quiet, values;
static int64_t schedules, seed;
static int64_t clean_calls;

static const lk_option options[] = {
    {"--trace", "FILE", OPTION_OUTPUT, &trace,
     .help = "store the trace; gzipped if it ends in .gz"},
    {"--expect", "FILE", OPTION_TEXT, &expect, .help = "fail if the trace differs from this one"},
    {"--update", NULL, OPTION_FLAG, &update,
     .help = "replace the --expect file, if the run passes otherwise"},
    {"--values", NULL, OPTION_FLAG, &values,
     .help = "add to the trace a checksum of what each launch wrote"},
    {"--schedules", "N", OPTION_INTEGER, &schedules,
     "run again in N orders of blocks, warps and streams, and compare the bits", 1, 1e6},
    {"--seed", "S", OPTION_INTEGER, &seed, "of the first of those orders (default 1)", 1, 9e18},
    {"--cost", "FILE", OPTION_OUTPUT, &cost,
     .help = "store exact counts of what makes it slow, for 'timing compare'"},
    {"--coverage", "FILE", OPTION_OUTPUT, &coverage,
     .help = "add the kernels' lines and branches to this file, in lcov's format"},
    {"--fail", "CALL:N", OPTION_TEXTS, &failures,
     .help = "fail the Nth such call, or with N+ all from then on"},
    {"--clean-calls", "N", OPTION_INTEGER, &clean_calls,
     "with --fail: success needs N calls of that class, as in a clean run", 1, 9e18},
    {"--quiet", NULL, OPTION_FLAG, &quiet, .help = "print nothing unless the run fails"},
    {0}};

/* Says which kernels may give other bits on a GPU. */
static void print_labels(lk_result *result)
{
    enum { MOST_SHOWN = 10 };
    size_t inexact = 0;
    const char *label;
    for (size_t row = 0; (label = lk_result_get_cell(result, "Kernels", row, 2)); row++)
        if (*label && strcmp(label, "exact") != 0 && inexact++ < MOST_SHOWN) {
            lk_text name = {0};
            lk_short_name(&name, lk_result_get_cell(result, "Kernels", row, 0));
            fprintf(stderr, "note  kernel %s is %s: a GPU may give other bits\n",
                    lk_text_string(&name), label);
            lk_text_free(&name);
        }
    if (inexact > MOST_SHOWN)
        fprintf(stderr, "note  so may %zu more kernels; --json lists them\n", inexact - MOST_SHOWN);
}

/* Errors that the program may well have meant, and so are no findings. */
static void print_errors(lk_result *result)
{
    const char *first = lk_result_get_context(result, "first_error");
    if (*first)
        fprintf(stderr, "note  %.0f of the calls failed; first, %s\n",
                lk_result_get_metric(result, "errors"), first);
    char code[32];
    if (sscanf(first, "%*s returned %31s", code) == 1 &&
        (strcmp(code, "cudaErrorInvalidDevice") == 0 ||
         strcmp(code, "CUDA_ERROR_INVALID_DEVICE") == 0))
        fprintf(stderr, "note  if the program needs more GPUs, give --devices N\n");
}

/* The verdict has only the gravest finding in full. */
static void print_other_findings(lk_result *result)
{
    enum { MOST_SHOWN = 10 };
    LK_EACH_FINDING (finding, result)
        if (finding.index > 0 && finding.index <= MOST_SHOWN && *finding.host_code &&
            !*finding.source)
            fprintf(stderr, "also  %s: %s\n%s\n", finding.kind, finding.message, finding.host_code);
    if (lk_result_get_finding(result, MOST_SHOWN + 1).kind)
        fprintf(stderr, "also  further findings; --json lists them\n");
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    lk_mock_run job = {.trace = trace,
                       .expect = expect,
                       .update = update,
                       .cost = cost,
                       .coverage = coverage,
                       .timeline = call->keeps_result,
                       .clean_calls = (uint64_t)clean_calls};
    LK_TRY(lk_mock_program_from(call, &job.program, err));
    if (seed && !schedules)
        return lk_fail(err, LK_ERR_ARGUMENT, "--seed needs --schedules N");
    if (schedules && failures.count)
        return lk_fail(err, LK_ERR_ARGUMENT, "--schedules and --fail cannot be used together");
    if ((values || schedules || job.program.mock.nan) && job.program.mock.no_exec)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--values, --schedules and --nan need kernels to run, so drop --no-exec");
    job.program.mock.values = values;
    lk_text fail = {0};
    job.program.mock.fail = lk_words_joined(&failures, &fail);
    lk_status status = lk_mock_run_program(&job, call->result, err);
    if (status == LK_OK && schedules)
        status = lk_schedules_run(&job.program, seed ? (uint64_t)seed : 1, (uint64_t)schedules,
                                  call->result, err);
    lk_text_free(&fail);
    if (status == LK_OK && (!quiet || lk_result_count(call->result, LK_FAIL))) {
        print_labels(call->result);
        print_errors(call->result);
        lk_result_print(call->result, stderr);
        print_other_findings(call->result);
    }
    return status;
}

const lk_command lk_command_mock = {
    .name = "mock",
    .operands = "-- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Run any CUDA program on the mock driver, with no GPU, and judge the run",
    .details =
        "Kernels run from their PTX, so results are real. Build the program as usual; -lineinfo\n"
        "and -g add the lines of kernels and of host code to findings. Its output passes\n"
        "through, and the verdict goes to standard error.\n\n"
        "KIND is leak, handle-leak, double-free, use-after-free, out-of-bounds, uninitialized,\n"
        "stream-race, host-race, shared-race, global-race, ignored-error, contract,\n"
        "divergence or nan.\n"
        "CALL is a function such as cudaMalloc, or alloc, copy, launch, create, sync, release or\n"
        "any. CALL:N@P holds for the Pth process alone. With --fail the run passes if the\n"
        "program copes, whatever code it exits with.",
    .example = "lockstep mock --expect heat.trace -- ./heat_test --steps 10",
    .options = options,
    .shared_options = lk_mock_shared_options,
    .takes_program = true,
    .run = run};
