#include "findings.h"
#include <internal/command.h>

#include <lockstep/timing_compare.h>

static double threshold = 5;
static lk_benchmark_choice choice;

static const lk_option options[] = {
    {"--threshold", "PERCENT", OPTION_NUMBER, &threshold, "the slowdown that fails (5)", 0, 1e6},
    {"--metric", "NAME", OPTION_TEXT, &choice.metric, .help = "which time to compare"},
    {"--group", "COLUMN,...", OPTION_TEXT, &choice.group,
     .help = "the CSV columns that name the benchmark"},
    {0}};

static lk_status run(lk_invocation *call, lk_error *err)
{
    const lk_status status = lk_timing_compare(call->operands[0], call->operands[1],
                                               threshold / 100, choice, call->result, err);
    lk_result_print(call->result, stdout);
    lk_print_findings(call->result);
    return status;
}

const lk_command lk_command_timing_compare = {
    .name = "timing compare",
    .operands = "BASE NEW",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "Gate new timings against a baseline",
    .details = "Fails on a slowdown that is past the threshold and statistically clear, and on a\n"
               "benchmark that vanished. Timings too noisy to rule out twice the threshold give "
               "exit 3.\n\n"
               "  files                     --metric (default first)\n"
               "  timing CSV                runtime_s, or any column of seconds\n"
               "  Google Benchmark JSON     real_time, cpu_time\n"
               "  NVBench JSON              gpu, cpu, batch\n"
               "  pytest-benchmark JSON     mean, median, min\n"
               "  hyperfine JSON            mean, median, min, user, system\n"
               "  nsys cuda_gpu_trace CSV   the duration of each launch\n"
               "  CelerisLab timing.json    seconds\n"
               "  timing.json, or a folder  wall_seconds, gpu_seconds\n"
               "  result.json               its timings, or one of its metrics\n"
               "  lockstep mock --cost      every count, or one of its keys",
    .example = "lockstep timing compare baseline/timing.json tonight/timing.json --threshold 3",
    .options = options,
    .run = run};
