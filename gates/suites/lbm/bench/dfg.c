/* What a refined patch saves on the DFG cylinder, and what reading forces costs. */
#include "trial.h"

enum { A, B, C, E, E_PRIME, F };

static const double REYNOLDS = 100, LATTICE_SPEED = 0.025, RAMP_TIMES = 10;

static const lbm_loop loops[] = {
    [A] = {"A", "refined", "step(1), then read the last base step's force", 1, LK_LBM_READ_LAST},
    [B] = {"B", "refined", "step(1), no reads", 1, LK_LBM_READ_NOTHING},
    [C] = {"C", "refined", "one step(N)", 0, LK_LBM_READ_NOTHING},
    [E] = {"E", "uniform", "up to 100 steps, then read the force averaged since the last read", 100,
           LK_LBM_READ_MEAN},
    [E_PRIME] = {"E'", "uniform", "one run of 2N steps", 0, LK_LBM_READ_NOTHING},
    [F] = {"F", "refined", "one step(N), then read the force of every step", 0,
           LK_LBM_READ_HISTORY}};

/* Benchmark 2D-2 with `d` root cells across the cylinder. */
static lk_lbm_case cylinder(int32_t d, bool refined)
{
    lk_lbm_case setup =
        lk_lbm_case_default(22 * d, 41 * d / 10 + 2, 0.5 + 3 * LATTICE_SPEED * d / REYNOLDS);
    setup.boundary = LK_LBM_CHANNEL;
    setup.speed = LATTICE_SPEED;
    setup.inflow = LK_LBM_RAMP;
    setup.inflow_steps = RAMP_TIMES * d / LATTICE_SPEED;
    setup.body_count = 1;
    setup.bodies[0] = (lk_lbm_body){.x = 2 * d - 0.5, .y = 2 * d + 0.5, .radius = d / 2.0};
    setup.refined = refined;
    if (refined)
        setup.patch = (lk_lbm_box){d, d + 1, 5 * d, 3 * d + 1};
    return setup;
}

static void summarise(const lk_bench_plan *plan, lk_bench_record *record)
{
    static const char difference[] = "measured difference of medians, in seconds; not a cause";
    static const char ratio[] = "measured ratio of medians; not a cause";
    const lk_lbm_bench *bench = plan->self;
    double median[LK_COUNT(loops)] = {0};
    for (size_t i = 0; i < plan->variant_count; i++) {
        const lk_lbm_trial *trial = &bench->trials[i];
        const double steps = (double)trial->steps, diameter = 2 * trial->setup.bodies[0].radius;
        median[i] = lk_bench_wall(record, i).median;
        lk_bench_add_figure(record, median[i] / (steps * LATTICE_SPEED / diameter),
                            "wall seconds for the flow to pass one diameter",
                            "%s.seconds_per_tstar", loops[i].name);
        lk_bench_add_figure(record, 1e6 * median[i] / steps,
                            trial->setup.refined ? "for each base step" : "for each uniform step",
                            "%s.microseconds_per_step", loops[i].name);
    }
    lk_bench_add_figure(record, median[A] - median[B], difference, "A-B");
    lk_bench_add_figure(record, median[B] - median[C], difference, "B-C");
    lk_bench_add_figure(record, median[A] / median[E], ratio, "A/E");
    lk_bench_add_figure(record, median[C] / median[E_PRIME], ratio, "C/E'");
    if (plan->variant_count > F)
        lk_bench_add_figure(record, median[F] / median[C], ratio, "F/C");
}

lk_status lk_lbm_bench_dfg(const lk_lbm_bench_options *options, bool with_history,
                           lk_lbm_bench *bench, lk_error *err)
{
    if (options->size < 10 || options->size > 1000 || options->size % 10 != 0)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "the diameter is %d cells; it must be a multiple of 10, up to 1000",
                       options->size);
    lk_lbm_bench_begin(bench, "dfg", options);
    lk_lbm_bench_note(bench, "base_steps", (double)options->steps);
    lk_lbm_bench_note(bench, "warmup_base_steps", (double)options->warm_up_steps);
    lk_lbm_bench_note(bench, "diameter", options->size);
    lk_lbm_bench_note(bench, "lattice_speed", LATTICE_SPEED);
    lk_lbm_bench_note(bench, "reynolds", REYNOLDS);
    bench->plan.summarise = summarise;
    for (int i = A; i <= (with_history ? F : E_PRIME); i++) {
        const int32_t finer = i == E || i == E_PRIME ? 2 : 1;
        const lk_lbm_case setup = cylinder(finer * options->size, finer == 1);
        LK_TRY(lk_lbm_bench_add(bench, options, &setup, (uint64_t)finer, loops[i], err));
        /* These grids fit a GPU's cache, so the copy ceiling does not bound them. */
        bench->variants[i].bytes = 0;
    }
    return LK_OK;
}
