#include <internal/bench_job.h>

#include <lockstep/device_choice.h>

#include <math.h>

static const char *device_text, *kernel_table_path;
static bool wants_plan;
static double max_wall_seconds;

const lk_option bench_options[] = {
    {"--device", "D", OPTION_TEXT, &device_text,
     .help = "auto (default), gpu, mock, or cpu for the host alone"},
    {"--plan", NULL, OPTION_QUERY, &wants_plan,
     .help = "print the schedule as JSON; use no device"},
    {"--max-wall-seconds", "S", OPTION_NUMBER, &max_wall_seconds,
     .help = "fail if the timing takes longer; a GPU needs a limit", .least = 1e-9, .most = 1e9},
    {"--kernel-table", "FILE", OPTION_OUTPUT, &kernel_table_path,
     .help = "write time and calls per kernel, from one further pass"},
    {0}};

static lk_status open_device(bench_job *job, lk_target wanted, lk_error *err)
{
    lk_device_choice choice;
    LK_TRY(lk_choose_device(wanted, &choice, err));
    if (!job->silent)
        fprintf(stderr, "%s\n", choice.description);
    job->on_mock = choice.target == LK_TARGET_MOCK;

    LK_TRY(lk_device_open(0, &job->device, err));
    const int ordinal = job->local_rank % lk_device_describe(job->device)->device_count;
    if (job->by_rank && ordinal != 0) {
        lk_device_close(job->device);
        LK_TRY(lk_device_open(ordinal, &job->device, err));
    }
    job->target = lk_bench_target_of(job->device, job->on_mock ? LK_BENCH_MOCK : LK_BENCH_GPU);
    snprintf(job->target.name, sizeof job->target.name, "%s", choice.name);
    if (job->by_rank)
        job->target.selected_gpus = 1;
    if (*choice.driver)
        lk_result_context(job->call->result, "driver", "%s", choice.driver);
    return LK_OK;
}

lk_status bench_begin(bench_job *job, lk_invocation *call, lk_error *err)
{
    job->call = call;
    job->plan_only = wants_plan;
    if (wants_plan || job->silent)
        call->out = NULL;
    call->guards_out = true;
    if (call->out)
        LK_TRY(lk_bench_prepare_folder(call->out, err));
    lk_target wanted;
    LK_TRY(lk_target_parse(device_text, job->allow_cpu, &wanted, err));
    job->on_mock = wanted == LK_TARGET_MOCK;
    job->on_cpu = wanted == LK_TARGET_CPU;
    if (wants_plan)
        return LK_OK;

    job->target = (lk_bench_target){.kind = LK_BENCH_CPU, .name = "host CPU"};
    if (wanted != LK_TARGET_CPU && !job->host_only)
        LK_TRY(open_device(job, wanted, err));
    else if (kernel_table_path)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--kernel-table needs a variant that runs on a device");
    lk_result_context(call->result, "device", "%s", job->target.name);
    return LK_OK;
}

static lk_status report(bench_job *job, const lk_bench_plan *plan, lk_error *err)
{
    if (!job->own_output) {
        lk_bench_print(plan, &job->record, stdout);
        lk_result_print(job->call->result, stdout);
    }
    return job->call->out ? lk_bench_write(plan, &job->record, job->call->out, err) : LK_OK;
}

lk_status bench_execute(bench_job *job, const lk_bench_plan *plan, lk_error *err)
{
    lk_bench_plan limited = *plan;
    if (max_wall_seconds == 0 && job->target.kind == LK_BENCH_GPU)
        max_wall_seconds = job->gpu_wall_seconds;
    limited.max_wall_seconds = max_wall_seconds;
    if (job->plan_only) {
        job->call->no_verdict = true;
        return job->silent ? LK_OK : lk_bench_print_plan(&limited, stdout, err);
    }
    LK_TRY(lk_bench_validate(&limited, &job->target, err));
    if (job->device)
        LK_TRY(lk_bench_measure_ceiling(&job->target, err));
    LK_TRY(lk_bench_run(&limited, &job->target, job->silent || job->own_output ? NULL : stdout,
                        &job->record, job->call->result, err));
    if (job->silent)
        return LK_OK;
    LK_TRY(report(job, &limited, err));
    if (!kernel_table_path || !job->record.valid)
        return LK_OK;
    const double deadline = max_wall_seconds > 0 ? job->record.origin + max_wall_seconds : INFINITY;
    return lk_bench_kernel_table(&limited, &job->target, deadline, kernel_table_path, err);
}

uint64_t bench_count(const bench_job *job, int64_t given, uint64_t usual, uint64_t on_mock)
{
    if (given >= 0)
        return (uint64_t)given;
    return job->on_mock ? on_mock : usual;
}

void bench_end(bench_job *job)
{
    lk_bench_record_free(&job->record);
    lk_device_close(job->device);
    job->device = NULL;
}

lk_status bench_with_job(bench_job *job, lk_invocation *call,
                         lk_status (*measure)(bench_job *, lk_error *), lk_error *err)
{
    lk_status status = bench_begin(job, call, err);
    if (status == LK_OK)
        status = measure(job, err);
    bench_end(job);
    return status;
}
