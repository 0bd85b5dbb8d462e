#include "mock_options.h"

#include <lockstep/clock.h>
#include <lockstep/faults.h>

#include <string.h>
#include <unistd.h>

static lk_words only;
static bool releases;
static int64_t parallel, fold = 2;

static const lk_option options[] = {
    {"--only", "CALLS", OPTION_TEXTS, &only,
     .help = "alloc, copy, launch, create, sync, release or a function; may be a list"},
    {"--releases", NULL, OPTION_FLAG, &releases, .help = "also fail frees and destructions"},
    {"--fold", "N", OPTION_INTEGER, &fold,
     "fail only the first N calls of one call stack (default 2; 0: all)", 0, 1e9},
    {"-j", "N", OPTION_INTEGER, &parallel, "runs at once (default: one for each processor)", 1,
     1024},
    {"--jobs", "N", OPTION_INTEGER, &parallel, "the same", 1, 1024},
    {0}};

/* One line that is rewritten on a terminal; in a log, a line every few seconds. */
static void show_progress(void *context, size_t done, size_t total, size_t bad)
{
    double *shown_at = context;
    const bool terminal = isatty(STDERR_FILENO);
    if (done > 0 && done < total && lk_clock_seconds() - *shown_at < (terminal ? 0.1 : 5))
        return;
    *shown_at = lk_clock_seconds();
    fprintf(stderr, "lockstep faults: %zu/%zu runs, %zu bad%s", done, total, bad,
            terminal && done < total ? "\r" : "\n");
}

static void print_verdict(lk_result *result)
{
    size_t clean = 0, recovered = 0, bad = 0;
    LK_EACH_CHECK (check, result) {
        const bool failed = check.status == LK_FAIL;
        clean += strcmp(check.outcome, "clean exit") == 0;
        recovered += strcmp(check.outcome, "recovered") == 0;
        bad += failed && *check.outcome;
        if (check.status != LK_PASS)
            printf("%s  %s: %s\n", failed ? "FAIL" : "skip", check.name, check.message);
        if (failed)
            printf("      %s\n", check.repeat);
    }
    if (clean + recovered + bad)
        printf("%zu runs with a failed call: %zu clean exits, %zu recoveries, %zu bad\n",
               clean + recovered + bad, clean, recovered, bad);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    double shown_at = 0;
    lk_faults faults = {.releases = releases,
                        .parallel = (size_t)parallel,
                        .progress = show_progress,
                        .context = &shown_at};
    LK_TRY(lk_mock_program_from(call, &faults.program, err));
    faults.program.mock.fold = (unsigned)fold;
    lk_text calls = {0};
    faults.only = lk_words_joined(&only, &calls);
    const lk_status status = lk_faults_run(&faults, call->result, err);
    lk_text_free(&calls);
    print_verdict(call->result);
    return status;
}

const lk_command lk_command_faults = {
    .name = "faults",
    .operands = "-- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Fail each CUDA call of a program in turn, and judge how it copes",
    .details =
        "The program runs on the mock: twice clean, then for each fallible call with that call\n"
        "failing once, and from then on. A clean exit passes, and so does a recovery, which gives\n"
        "the clean runs' result. A leak, a double free, a crash, a hang or success in spite of an\n"
        "ignored error fails, with the command that repeats it. Runs share the working folder.",
    .example = "lockstep faults --only alloc -- ./heat_test --steps 2",
    .options = options,
    .shared_options = lk_mock_shared_options,
    .takes_program = true,
    .run = run};
