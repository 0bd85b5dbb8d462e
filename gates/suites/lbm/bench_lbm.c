#include <internal/bench_job.h>

#include <lockstep/lbm_bench.h>

enum { FP32, FP64, BOTH };

static int64_t size = -1, steps = -1, warm_up_steps = -1, repeats = 3;
static int precision = BOTH, schedule = LK_LBM_FUSED;

static const lk_option options[] = {
    {"--size", "N", OPTION_INTEGER, &size,
     "cells along a side (default 8192; on the oracle 512, on the mock 128)", 16, 44000},
    {"--steps", "N", OPTION_INTEGER, &steps,
     "timed steps (default 256; on a GPU below 4096 cells a side 4800; on the mock 8)", 1, 1e6},
    {"--warmup-steps", "N", OPTION_INTEGER, &warm_up_steps,
     "steps before the clock starts (default 64; on the mock 4)", 0, 1e6},
    {"--repeats", "N", OPTION_INTEGER, &repeats, "of each variant (default 3)", 1, 1000},
    {"--precision", "fp32|fp64|both", OPTION_CHOICE, &precision, .help = "(default both)"},
    {"--schedule", "staged|fused", OPTION_CHOICE, &schedule, .help = "(default fused)"},
    {0}};

static lk_status measure(bench_job *job, lk_error *err)
{
    static const lk_dtype precisions[] = {[FP32] = LK_FLOAT32, [FP64] = LK_FLOAT64};
    /* The harness's own callbacks take 0.2 ms, which is a tenth of 256 steps of a million cells. */
    const bool small_on_gpu = !job->on_cpu && size >= 0 && size < 4096;
    const lk_lbm_bench_options settings = {
        .size = (int32_t)bench_count(job, size, job->on_cpu ? 512 : 8192, 128),
        .steps = bench_count(job, steps, small_on_gpu ? 4800 : 256, 8),
        .warm_up_steps = bench_count(job, warm_up_steps, 64, 4),
        .repeats = (size_t)repeats,
        .schedule = (lk_lbm_schedule)schedule,
        .device = job->device,
        .on_oracle = job->on_cpu};
    static lk_lbm_bench bench;
    LK_TRY(lk_lbm_bench_throughput(&settings, &precisions[precision == FP64],
                                   precision == BOTH ? 2 : 1, &bench, err));
    return bench_execute(job, &bench.plan, err);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    return bench_with_job(&(bench_job){.allow_cpu = true}, call, measure, err);
}

const lk_command lk_command_bench_lbm = {
    .name = "bench lbm",
    .summary = "Time the lattice Boltzmann solver against the device's copy ceiling",
    .details =
        "The ceiling is the copy rate, measured in the same run, over 18 values a cell: the\n"
        "most that a kernel with one step a pass can reach.\n"
        "  periodic  a periodic square, all steps in one call\n"
        "  one-step  the same, a step at a time; it must end in the same bits\n"
        "  channel   walls, inlet, outlet and a cylinder, with the force of every step",
    .example = "lockstep bench lbm --device gpu --max-wall-seconds 120 --out timings",
    .options = options,
    .shared_options = bench_options,
    .run = run};
