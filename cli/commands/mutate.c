#include "mock_options.h"

#include <lockstep/clock.h>
#include <lockstep/mutate.h>

#include <math.h>
#include <string.h>
#include <unistd.h>

static lk_words only, within;
static const char *shard;
static double min_score;
static int64_t parallel, sample = 300, seed = 1;

static const lk_option options[] = {
    {"--min-score", "X", OPTION_NUMBER, &min_score,
     "fail if a smaller share of the mutants is caught, from 0 to 1", 0, 1},
    {"--sample", "N", OPTION_INTEGER, &sample, "run at most N mutants (default 300; 0: all)", 0,
     1e9},
    {"--seed", "N", OPTION_INTEGER, &seed, "chooses the sample (default 1)", 0, 9e18},
    {"--shard", "I/N", OPTION_TEXT, &shard,
     .help = "only the Ith of N parts of the sample, from 1"},
    {"--only", "KINDS", OPTION_TEXTS, &only,
     .help = "kernels, calls, a kind of mutant or one's id; may be a list"},
    {"--in", "PATTERN", OPTION_TEXTS, &within,
     .help = "only in source files or functions that match, as in 'flux*.cu'; may be a list"},
    {"-j", "N", OPTION_INTEGER, &parallel, "runs at once (default: one for each processor)", 1,
     1024},
    {"--jobs", "N", OPTION_INTEGER, &parallel, "the same", 1, 1024},
    {0}};

static void show_progress(void *context, size_t done, size_t total, size_t survived)
{
    double *shown_at = context;
    const bool rewrites = isatty(STDERR_FILENO) && done < total;
    if (done == 0 || done == total || lk_clock_seconds() - *shown_at > (rewrites ? 0.1 : 5)) {
        *shown_at = lk_clock_seconds();
        fprintf(stderr, "lockstep mutate: %zu/%zu mutants, %zu survived%c", done, total, survived,
                rewrites ? '\r' : '\n');
    }
}

static void print_verdict(lk_result *result)
{
    LK_EACH_FINDING (finding, result)
        if (strcmp(finding.kind, "survivor") == 0)
            printf("survivor  %s\n          %s\n", finding.message, finding.repeat);
    if (!isnan(lk_result_get_metric(result, "mutants")))
        printf("%.0f of %.0f mutants were run: %.0f caught by the program, %.0f only by the mock, "
               "%.0f endless, %.0f survived, %.0f changed no written byte\n",
               lk_result_get_metric(result, "mutants"),
               lk_result_get_metric(result, "possible_mutants"),
               lk_result_get_metric(result, "caught_by_program"),
               lk_result_get_metric(result, "caught_by_mock"),
               lk_result_get_metric(result, "endless"), lk_result_get_metric(result, "survived"),
               lk_result_get_metric(result, "unchanged"));
    lk_result_print(result, stdout);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    double shown_at = 0;
    lk_mutate mutate = {.sample = (size_t)sample,
                        .seed = (uint64_t)seed,
                        .shard = shard,
                        .min_score = min_score,
                        .parallel = (size_t)parallel,
                        .progress = show_progress,
                        .context = &shown_at};
    LK_TRY(lk_mock_program_from(call, &mutate.program, err));
    lk_text kinds = {0}, patterns = {0};
    mutate.only = lk_words_joined(&only, &kinds);
    mutate.within = lk_words_joined(&within, &patterns);
    const lk_status status = lk_mutate_run(&mutate, call->result, err);
    lk_text_free(&kinds);
    lk_text_free(&patterns);
    print_verdict(call->result);
    return status;
}

const lk_command lk_command_mutate = {
    .name = "mutate",
    .operands = "-- PROGRAM [ARGS...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Plant one bug at a time in a program, and measure how many its test catches",
    .details =
        "The program runs on the mock, with no rebuild, once for each mutant of the code that it\n"
        "ran. A kernel's mutant has another operator, comparison, constant or index, or lacks a\n"
        "store or barrier. A call's lacks a wait, copy or memset, or has other buffers or another\n"
        "stream. A mutant is caught if the program fails or the mock has a finding; one that\n"
        "changes no written byte does not count. Each survivor is shown with its source line and\n"
        "the command that repeats it. Runs share the working folder.",
    .example = "lockstep mutate --min-score 0.9 -- ./heat_test --steps 2",
    .options = options,
    .shared_options = lk_mock_shared_options,
    .takes_program = true,
    .run = run};
