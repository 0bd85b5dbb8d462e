#include <internal/bench_job.h>

#include <lockstep/scalar_bench.h>

static int64_t cells, advances = 3, repeats = 1;

static const lk_option options[] = {
    {"--cells", "N", OPTION_INTEGER, &cells,
     .help = "cells along each axis (default 128; on the oracle 48, on the mock 16)", .least = 4,
     .most = 1024},
    {"--advances", "N", OPTION_INTEGER, &advances,
     .help = "timed advances (default 3); 0 gives the baseline for `profile diff`", .least = 0,
     .most = 1e6},
    {"--repeats", "N", OPTION_INTEGER, &repeats,
     .help = "runs of the whole case, of which the median counts (default 1)", .least = 1,
     .most = 1000},
    {0}};

static lk_status measure(bench_job *job, lk_error *err)
{
    const int usual_cells = job->on_mock ? 16 : job->on_cpu ? 48 : 128;
    lk_scalar_bench bench = {.device = job->device,
                             .cells = cells ? (int)cells : usual_cells,
                             .advances = (int)advances,
                             .repeats = (size_t)repeats,
                             .on_oracle = job->on_cpu};
    const lk_bench_plan plan = lk_scalar_bench_plan(&bench);
    LK_TRY(bench_execute(job, &plan, err));
    if (job->record.valid)
        printf("advance_scalars %.1f ms/step, its %d%s\n",
               lk_scalar_bench_milliseconds(&bench, &job->record), bench.budget.krylov.iterations,
               job->on_mock ? " (mock time)" : "");
    return LK_OK;
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    bench_job job = {.allow_cpu = true};
    return bench_with_job(&job, call, measure, err);
}

const lk_command lk_command_bench_scalar = {
    .name = "bench scalar",
    .operands = "",
    .summary = "Time the advance of a scalar through a bed of spheres",
    .details = "The bed is a periodic cube with one sphere. After three flow steps, one combined\n"
               "step and one untimed advance, the advances are timed in the frozen flow, and a\n"
               "CUDA profiler's range covers just them. A kernel table covers the whole case, so\n"
               "the difference between one with --advances 0 and one with k is the cost of k.",
    .example = "lockstep bench scalar --device gpu --max-wall-seconds 30",
    .options = options,
    .shared_options = bench_options,
    .run = run};
