#include "bench_session.h"

#include <lockstep/device_choice.h>

#include <math.h>

static const char *device_text, *kernel_table_path;
static bool wants_plan;
static double max_wall_seconds;

const lk_option bench_options[] = {
    {"--device", "D", OPTION_TEXT, &device_text,
     .help = "auto (default), gpu, mock, or cpu for the host alone"},
    {"--plan", NULL, OPTION_FLAG, &wants_plan, .help = "print the schedule as JSON; use no device"},
    {"--max-wall-seconds", "S", OPTION_NUMBER, &max_wall_seconds,
     .help = "fail if the timing takes longer; a GPU needs a limit", .least = 1e-9, .most = 1e9},
    {"--kernel-table", "FILE", OPTION_TEXT, &kernel_table_path,
     .help = "write time and calls per kernel, from one further pass"},
    {0}};

static lk_status open_device(bench_session *session, lk_target wanted, lk_error *err)
{
    lk_device_choice choice;
    LK_TRY(lk_choose_device(wanted, &choice, err));
    if (!session->silent)
        fprintf(stderr, "%s\n", choice.description);
    session->on_mock = choice.target == LK_TARGET_MOCK;

    LK_TRY(lk_device_open(0, &session->device, err));
    const int ordinal = session->local_rank % lk_device_describe(session->device)->device_count;
    if (session->by_rank && ordinal != 0) {
        lk_device_close(session->device);
        LK_TRY(lk_device_open(ordinal, &session->device, err));
    }
    session->target =
        lk_bench_target_of(session->device, session->on_mock ? LK_BENCH_MOCK : LK_BENCH_GPU);
    snprintf(session->target.name, sizeof session->target.name, "%s", choice.name);
    if (session->by_rank)
        session->target.selected_gpus = 1;
    if (*choice.driver)
        lk_result_context(session->call->result, "driver", "%s", choice.driver);
    return LK_OK;
}

lk_status bench_begin(bench_session *session, lk_invocation *call, lk_error *err)
{
    session->call = call;
    session->plan_only = wants_plan;
    if (wants_plan || session->silent)
        call->out = NULL;
    call->guards_out = true;
    if (call->out)
        LK_TRY(lk_bench_prepare_folder(call->out, err));
    lk_target wanted;
    LK_TRY(lk_target_parse(device_text, session->allow_cpu, &wanted, err));
    session->on_mock = wanted == LK_TARGET_MOCK;
    session->on_cpu = wanted == LK_TARGET_CPU;
    if (wants_plan)
        return LK_OK;

    session->target = (lk_bench_target){.kind = LK_BENCH_CPU, .name = "host CPU"};
    if (wanted != LK_TARGET_CPU && !session->host_only)
        LK_TRY(open_device(session, wanted, err));
    else if (kernel_table_path)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--kernel-table needs a variant that runs on a device");
    lk_result_context(call->result, "device", "%s", session->target.name);
    return LK_OK;
}

static lk_status report(bench_session *session, const lk_bench_plan *plan, lk_error *err)
{
    if (!session->own_output) {
        lk_bench_print(plan, &session->record, stdout);
        lk_result_print(session->call->result, stdout);
    }
    return session->call->out ? lk_bench_write(plan, &session->record, session->call->out, err)
                              : LK_OK;
}

lk_status bench_execute(bench_session *session, const lk_bench_plan *plan, lk_error *err)
{
    lk_bench_plan limited = *plan;
    if (max_wall_seconds == 0 && session->target.kind == LK_BENCH_GPU)
        max_wall_seconds = session->gpu_wall_seconds;
    limited.max_wall_seconds = max_wall_seconds;
    if (session->plan_only) {
        lk_invocation_no_verdict(session->call);
        return session->silent ? LK_OK : lk_bench_print_plan(&limited, stdout, err);
    }
    LK_TRY(lk_bench_validate(&limited, &session->target, err));
    if (session->device)
        LK_TRY(lk_bench_measure_ceiling(&session->target, err));
    LK_TRY(lk_bench_run(&limited, &session->target,
                        session->silent || session->own_output ? NULL : stdout, &session->record,
                        session->call->result, err));
    if (session->silent)
        return LK_OK;
    LK_TRY(report(session, &limited, err));
    if (!kernel_table_path || !session->record.valid)
        return LK_OK;
    const double deadline =
        max_wall_seconds > 0 ? session->record.origin + max_wall_seconds : INFINITY;
    return lk_bench_kernel_table(&limited, &session->target, deadline, kernel_table_path, err);
}

uint64_t bench_count(const bench_session *session, int64_t given, uint64_t usual, uint64_t on_mock)
{
    if (given >= 0)
        return (uint64_t)given;
    return session->on_mock ? on_mock : usual;
}

void bench_end(bench_session *session)
{
    lk_bench_record_free(&session->record);
    lk_device_close(session->device);
    session->device = NULL;
}

lk_status bench_in_session(lk_invocation *call, lk_status (*measure)(bench_session *, lk_error *),
                           lk_error *err)
{
    bench_session session = {.allow_cpu = true};
    lk_status status = bench_begin(&session, call, err);
    if (status == LK_OK)
        status = measure(&session, err);
    bench_end(&session);
    return status;
}
