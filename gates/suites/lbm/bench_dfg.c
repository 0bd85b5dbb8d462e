#include <internal/bench_job.h>

#include <lockstep/lbm_bench.h>

static int64_t base_steps = -1, warm_up_steps = -1, repeats = 3, diameter = 40;
static int schedule = LK_LBM_FUSED;
static bool with_history;

static const lk_option options[] = {
    {"--base-steps", "N", OPTION_INTEGER, &base_steps,
     "timed steps of the refined case (default 2000; on the mock 2)", 1, 20000},
    {"--warmup-base-steps", "N", OPTION_INTEGER, &warm_up_steps,
     "steps before the clock starts (default 200; on the mock 1)", 0, 20000},
    {"--repeats", "N", OPTION_INTEGER, &repeats, "of each variant (default 3)", 1, 1000},
    {"--diameter", "D", OPTION_INTEGER, &diameter,
     "root cells across the cylinder, a multiple of 10 (default 40)", 10, 1000},
    {"--schedule", "staged|fused", OPTION_CHOICE, &schedule, .help = "(default fused)"},
    {"--with-history", NULL, OPTION_FLAG, &with_history,
     .help = "add variant F: C with the force of every step"},
    {0}};

static lk_status measure(bench_job *job, lk_error *err)
{
    const lk_lbm_bench_options settings = {.size = (int32_t)diameter,
                                           .steps = bench_count(job, base_steps, 2000, 2),
                                           .warm_up_steps = bench_count(job, warm_up_steps, 200, 1),
                                           .repeats = (size_t)repeats,
                                           .schedule = (lk_lbm_schedule)schedule,
                                           .device = job->device,
                                           .on_oracle = job->on_cpu};
    static lk_lbm_bench bench;
    LK_TRY(lk_lbm_bench_dfg(&settings, with_history, &bench, err));
    return bench_execute(job, &bench.plan, err);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    return bench_with_job(&(bench_job){.allow_cpu = true}, call, measure, err);
}

const lk_command lk_command_bench_dfg = {
    .name = "bench dfg",
    .summary = "Time the DFG cylinder with a refined patch against a uniform grid as fine",
    .details = "Both cover the same simulated time, so one base step is two uniform steps.\n"
               "  A   refined  step(1), then read the last base step's force\n"
               "  B   refined  step(1), no reads\n"
               "  C   refined  one step(N)\n"
               "  E   uniform  up to 100 steps, then read their mean force\n"
               "  E'  uniform  one run of 2N steps",
    .example = "lockstep bench dfg --device gpu --max-wall-seconds 120 --out timings",
    .options = options,
    .shared_options = bench_options,
    .run = run};
