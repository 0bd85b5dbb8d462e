/* Times any solver's case, through its descriptor alone. */
#include "case_file.h"

#include <internal/bench_job.h>
#include <lockstep/compare.h>

#include <string.h>
#include <unistd.h>

enum { USUAL_STEPS = 400, MOCK_STEPS = 2, WARM_UP_SHARE = 2 };

static int64_t steps = -1, warm_up_steps = -1, repeats = 3;

static const lk_option options[] = {
    {"--steps", "N", OPTION_INTEGER, &steps,
     "timed steps (default: 400, or fewer for a short case; on the mock 2)", 1, 1e9},
    {"--warmup-steps", "N", OPTION_INTEGER, &warm_up_steps,
     "steps before the clock starts (default: half as many)", 0, 1e9},
    {"--repeats", "N", OPTION_INTEGER, &repeats, "of the whole case (default 3)", 1, 1000},
    {0}};

typedef struct {
    const lk_solver *solver;
    lk_case wanted;
    lk_device *device; /* NULL on the oracle */
    uint64_t steps, warm_up_steps, done;
    lk_simulation simulation;
    lk_bench_variant variant;
} case_bench;

static lk_status construct(void *self, lk_bench_event *event, lk_error *err)
{
    (void)event;
    case_bench *bench = self;
    bench->done = 0;
    lk_device_lend(bench->device);
    const lk_status status =
        bench->solver->open(&bench->wanted, !bench->device, &bench->simulation, err);
    lk_device_lend(NULL);
    return status;
}

/* As a run takes them: with their histories, and a health check at the case's interval. */
static lk_status take_steps(case_bench *bench, uint64_t count, const lk_bench_event *event,
                            lk_error *err)
{
    lk_simulation *run = &bench->simulation;
    const uint64_t every = run->settings.check_every, end = bench->done + count;
    while (bench->done < end) {
        const uint64_t to_check = every - bench->done % every;
        const uint64_t batch = to_check < end - bench->done ? to_check : end - bench->done;
        LK_TRY(run->advance ? run->advance(run->self, bench->done, batch, run->histories, err)
                            : run->step(run->self, batch, err));
        bench->done += batch;
        if (batch == to_check)
            LK_TRY(run->health(run->self, err));
        LK_TRY(lk_bench_in_time(event, err));
    }
    return LK_OK;
}

static lk_status warm_up(void *self, lk_bench_event *event, lk_error *err)
{
    return take_steps(self, ((case_bench *)self)->warm_up_steps, event, err);
}

static lk_status window(void *self, lk_bench_event *event, lk_error *err)
{
    case_bench *bench = self;
    const double before = lk_simulation_updates(&bench->simulation, bench->done);
    LK_TRY(take_steps(bench, bench->steps, event, err));
    bench->variant.work = lk_simulation_updates(&bench->simulation, bench->done) - before;
    bench->variant.bytes = bench->variant.work * bench->simulation.update_bytes;
    return LK_OK;
}

static lk_status inspect(void *self, lk_bench_event *event, lk_error *err)
{
    const lk_simulation *run = &((case_bench *)self)->simulation;
    LK_TRY(run->health(run->self, err));
    if (!event->after_window)
        return LK_OK;
    lk_arrays state = {0};
    const lk_status status = run->save(run->self, &state, err);
    event->checksum = status == LK_OK ? lk_checksum_set(&state) : 0;
    lk_arrays_free(&state);
    return status;
}

static void release(void *self)
{
    lk_simulation_free(&((case_bench *)self)->simulation);
}

static void summarise(const lk_bench_plan *plan, lk_bench_record *record)
{
    const case_bench *bench = plan->self;
    const double seconds = lk_bench_wall(record, 0).median;
    lk_bench_add_figure(record, 1e3 * seconds / (double)bench->steps,
                        "wall time, with histories and health checks", "ms_per_step");
    lk_bench_add_figure(record, 1e-9 * bench->variant.work / seconds, "10^9 cell updates a second",
                        "glups");
}

/* For a case that is not there, which may be a benchmark's name, mistyped. */
static lk_status refuse_name(const char *name, lk_error *err)
{
    char known[160] = "";
    for (const lk_solver *const *solver = lk_solvers; *solver; solver++)
        for (size_t i = 0; i < LK_COUNT((*solver)->benchmarks) && (*solver)->benchmarks[i]; i++)
            snprintf(known + strlen(known), sizeof known - strlen(known), "%s%s", *known ? "," : "",
                     strchr((*solver)->benchmarks[i]->name, ' '));
    return lk_fail(err, LK_ERR_ARGUMENT, "'%s' is neither a case file nor one of%s", name, known);
}

static lk_status measure(case_bench *bench, bench_job *job, lk_invocation *call, lk_error *err)
{
    LK_TRY(bench->solver->read_case(&bench->wanted, err));
    LK_TRY(bench_begin(job, call, err));
    const uint64_t length = bench->wanted.steps;
    bench->device = job->device;
    bench->steps =
        bench_count(job, steps, length && length < USUAL_STEPS ? length : USUAL_STEPS, MOCK_STEPS);
    const uint64_t usual_warm_up = (bench->steps + WARM_UP_SHARE - 1) / WARM_UP_SHARE;
    bench->warm_up_steps = bench_count(job, warm_up_steps, usual_warm_up, usual_warm_up);
    bench->variant = (lk_bench_variant){.name = bench->solver->name,
                                        .loop = "step the case as a run does, but write nothing",
                                        .work = bench->wanted.cell_updates * (double)bench->steps,
                                        .on_host = job->on_cpu,
                                        .self = bench,
                                        .construct = construct,
                                        .warm_up = warm_up,
                                        .window = window,
                                        .inspect = inspect,
                                        .release = release};
    const lk_bench_setting settings[] = {{"steps", (double)bench->steps},
                                         {"warmup_steps", (double)bench->warm_up_steps}};
    const char *slash = strrchr(bench->wanted.path, '/');
    const lk_bench_plan plan = {.workload = slash ? slash + 1 : bench->wanted.path,
                                .unit = "cell updates",
                                .repeats = (size_t)repeats,
                                .variants = &bench->variant,
                                .variant_count = 1,
                                .settings = settings,
                                .setting_count = LK_COUNT(settings),
                                .summarise = summarise,
                                .self = bench};
    return bench_execute(job, &plan, err);
}

static lk_status run(lk_invocation *call, lk_error *err)
{
    case_bench bench = {.wanted = {.path = call->operands[0]}};
    if (!strpbrk(bench.wanted.path, "./") && access(bench.wanted.path, F_OK) != 0)
        return refuse_name(bench.wanted.path, err);
    LK_TRY(lk_solver_of_case(bench.wanted.path, &bench.solver, err));
    bench_job job = {.allow_cpu = true, .gpu_wall_seconds = 600};
    const lk_status status = measure(&bench, &job, call, err);
    bench_end(&job);
    bench.solver->free_setup(bench.wanted.setup);
    return status;
}

const lk_command lk_command_bench = {
    .name = "bench",
    .operands = "CASE.json",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Time a case of any solver",
    .details =
        "Each repeat starts the case afresh and steps it as `run` does, with its histories and\n"
        "health checks but no files. A time counts only if every repeat is healthy and all end in\n"
        "the same bits. On a GPU the limit is 600 seconds unless you give another.",
    .example = "lockstep bench fixtures/cases/euler-blast.json --device gpu",
    .options = options,
    .shared_options = bench_options,
    .run = run};
