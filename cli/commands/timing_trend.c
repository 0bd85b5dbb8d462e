#include "findings.h"

#include <internal/command.h>
#include <lockstep/timing_trend.h>

static double threshold = 5;
static lk_trend_options chosen;

static const lk_option options[] = {
    {"--threshold", "PERCENT", OPTION_NUMBER, &threshold, "the slowdown that fails (5)", 0, 1e6},
    {"--accepted", "FILE", OPTION_TEXT, &chosen.accepted, .help = "changes that start a new level"},
    {"--metric", "NAME", OPTION_TEXT, &chosen.choice.metric, .help = "which time to follow"},
    {"--group", "COLUMN,...", OPTION_TEXT, &chosen.choice.group,
     .help = "the CSV columns that name the benchmark"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    chosen.threshold = threshold / 100;
    chosen.charts = call->keeps_result;
    const lk_status status = lk_timing_trend((const char *const *)call->operands, call->count,
                                             &chosen, call->result, err);
    lk_result_print(call->result, stdout);
    lk_print_findings(call->result);
    return status;
}

const lk_command lk_command_timing_trend = {
    .name = "timing trend",
    .operands = "FILE|DIR...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Find steps and slow drift in a history of nightly timings",
    .details =
        "Each file is a night, in any form that 'timing compare' reads; a CSV with a date\n"
        "column may hold many. Each benchmark is judged on each hardware, and fails if its\n"
        "present level is slower than an earlier one by more than the threshold, or if it\n"
        "has vanished. Files of 'mock --cost' are exact, and each night counts at once. The file\n"
        "of accepted changes is like this, with a commit, date or file:\n\n"
        "  {\"accepted\": [{\"benchmark\": \"BM_flux*\", \"commit\": \"3f2a9c1\"}]}",
    .example = "lockstep timing trend history --accepted accepted.json --out results/trend",
    .options = options,
    .run = run};
