/* Cell updates a second on large grids, and the device memory that they take. */
#include "trial.h"

static const double TAU = 0.6, SPEED = 0.025;

enum { PERIODIC, ONE_STEP, CHANNEL, LOOPS };

static const char ONE_CALL[] = "one step(N)", STEP_BY_STEP[] = "step(1), so one step a pass";
static const char WITH_HISTORY[] = "one step(N), then read the force of every step";

static const lbm_loop fp32_loops[LOOPS] = {
    {"periodic-fp32", "periodic-fp32", ONE_CALL, 0, LK_LBM_READ_NOTHING},
    {"one-step-fp32", "periodic-fp32", STEP_BY_STEP, 1, LK_LBM_READ_NOTHING},
    {"channel-fp32", "channel-fp32", WITH_HISTORY, 0, LK_LBM_READ_HISTORY}};
static const lbm_loop fp64_loops[LOOPS] = {
    {"periodic-fp64", "periodic-fp64", ONE_CALL, 0, LK_LBM_READ_NOTHING},
    {"one-step-fp64", "periodic-fp64", STEP_BY_STEP, 1, LK_LBM_READ_NOTHING},
    {"channel-fp64", "channel-fp64", WITH_HISTORY, 0, LK_LBM_READ_HISTORY}};

static lk_lbm_case square(int32_t side, lk_dtype precision, bool channel)
{
    lk_lbm_case setup = lk_lbm_case_default(side, side, TAU);
    setup.precision = precision;
    setup.velocity[0] = SPEED;
    if (!channel)
        return setup;
    setup.boundary = LK_LBM_CHANNEL;
    setup.speed = SPEED;
    setup.body_count = 1;
    setup.bodies[0] = (lk_lbm_body){.x = side / 4.0, .y = side / 2.0, .radius = side / 16.0};
    return setup;
}

static void summarise(const lk_bench_plan *plan, lk_bench_record *record)
{
    const lk_lbm_bench *bench = plan->self;
    for (size_t i = 0; i < plan->variant_count; i++)
        lk_bench_add_figure(record, 1e-9 * plan->variants[i].work / lk_bench_wall(record, i).median,
                            "10^9 cell updates a second", "%s.glups", plan->variants[i].name);
    for (size_t i = 0; i < plan->variant_count; i++) {
        const lk_lbm_case *setup = &bench->trials[i].setup;
        const size_t copy =
            lk_lbm_area(lk_lbm_extent(setup, 0)) * LK_LBM_Q * lk_dtype_size(setup->precision);
        if (bench->trials[i].device_bytes)
            lk_bench_add_figure(record, (double)bench->trials[i].device_bytes / (2 * (double)copy),
                                "device memory over two copies of the populations",
                                "%s.memory_ratio", plan->variants[i].name);
    }
}

lk_status lk_lbm_bench_throughput(const lk_lbm_bench_options *options, const lk_dtype *precisions,
                                  size_t precision_count, lk_lbm_bench *bench, lk_error *err)
{
    if (precision_count * LOOPS > LK_LBM_BENCH_MAX_VARIANTS)
        return lk_fail(err, LK_ERR_ARGUMENT, "there are only two precisions");
    lk_lbm_bench_begin(bench, "lbm", options);
    lk_lbm_bench_note(bench, "size", options->size);
    lk_lbm_bench_note(bench, "steps", (double)options->steps);
    lk_lbm_bench_note(bench, "warmup_steps", (double)options->warm_up_steps);
    bench->plan.summarise = summarise;
    for (size_t i = 0; i < precision_count; i++)
        for (int loop = 0; loop < LOOPS; loop++) {
            const lk_lbm_case setup = square(options->size, precisions[i], loop == CHANNEL);
            const lbm_loop *loops = precisions[i] == LK_FLOAT32 ? fp32_loops : fp64_loops;
            LK_TRY(lk_lbm_bench_add(bench, options, &setup, 1, loops[loop], err));
        }
    return LK_OK;
}
