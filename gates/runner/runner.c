/* Runs the planned gates side by side and gathers their verdicts. */
#include "goldens.h"
#include "plan.h"
#include "protocol.h"
#include "verdict.h"

#include <lockstep/clock.h>
#include <lockstep/report.h>
#include <lockstep/result_file.h>
#include <lockstep/scratch.h>

#include <stdlib.h>
#include <string.h>

enum { MOST_GPU_JOBS = 8 }; /* each takes a context of about half a gigabyte */

typedef struct {
    const lk_gate_options *options;
    FILE *stream;
    lk_plan plan;
    lk_device_choice device;
    lk_path fixtures, scratch;
    lk_gate_verdict *verdicts;

    /* The process being started. */
    lk_path folder_setting, fixtures_setting;
    const char *argv[4], *environment[8];
} run;

static lk_status gate_folder(const run *r, size_t index, lk_path *folder, lk_error *err)
{
    return lk_path_format(folder, err, "%s/%zu", r->scratch.text, index);
}

static lk_status describe_gate(void *context, size_t index, lk_process *process, lk_error *err)
{
    run *r = context;
    lk_path folder;
    LK_TRY(gate_folder(r, index, &folder, err));
    LK_TRY(lk_folder_create(folder.text, err));
    LK_TRY(lk_path_format(&r->folder_setting, err, LK_ENV_GATE_FOLDER "=%s", folder.text));
    LK_TRY(lk_path_format(&r->fixtures_setting, err, LK_ENV_FIXTURES "=%s", r->fixtures.text));

    const lk_planned_gate *gate = &r->plan.gates[index];
    const char *argv[] = {gate->program, gate->gate, lk_target_name(r->device.target), NULL};
    const char *environment[] = {
        r->folder_setting.text,
        r->fixtures_setting.text,
        r->options->update_goldens ? LK_ENV_GATE_UPDATE "=1" : LK_ENV_GATE_UPDATE,
        "CMOCKA_MESSAGE_OUTPUT=STDOUT",
        "OMP_WAIT_POLICY=passive", /* idle threads of one gate must not spin on another's core */
        NULL};
    memcpy((void *)r->argv, (const void *)argv, sizeof argv);
    memcpy((void *)r->environment, (const void *)environment, sizeof environment);
    const double timeout = r->options->timeout_seconds;
    *process = (lk_process){.argv = r->argv,
                            .environment = r->environment,
                            .timeout_seconds = timeout > 0 ? timeout : LK_GATE_TIMEOUT_SECONDS,
                            .output = LK_OUTPUT_MERGE};
    return LK_OK;
}

static lk_status judge_gate(void *context, size_t index, const lk_process_outcome *outcome,
                            lk_error *err)
{
    static const char *const labels[] = {
        [LK_PASS] = "pass", [LK_FAIL] = "FAIL", [LK_SKIP] = "skip"};
    run *r = context;
    lk_path folder;
    LK_TRY(gate_folder(r, index, &folder, err));
    lk_gate_verdict *verdict = &r->verdicts[index];
    *verdict = lk_gate_judge(outcome, folder.text);
    lk_scratch_remove(&folder);

    const char *message = lk_text_string(&verdict->message);
    fprintf(r->stream, "%s %5.1f s  %s%s%.*s\n", labels[verdict->status], verdict->seconds,
            r->plan.gates[index].name, *message ? ": " : "", (int)strcspn(message, "\n"), message);
    fflush(r->stream);
    return LK_OK;
}

static size_t jobs(const run *r)
{
    const size_t processors = lk_processor_count();
    if (r->options->jobs)
        return r->options->jobs;
    if (r->device.exclusive)
        return 1;
    return r->device.target == LK_TARGET_GPU && processors > MOST_GPU_JOBS ? MOST_GPU_JOBS
                                                                           : processors;
}

static void append_option(lk_text *command, const char *option, const char *value)
{
    lk_text_printf(command, " %s ", option);
    lk_text_shell_word(command, value);
}

static lk_text repeat_command(const run *r, const lk_planned_gate *gate)
{
    lk_text command = {0};
    lk_text_printf(&command, "lockstep gates");
    if (r->options->programs.count)
        append_option(&command, "--from", gate->program);
    if (r->options->fixtures)
        append_option(&command, "--fixtures", r->options->fixtures);
    append_option(&command, "--gate", gate->name);
    if (gate->runs_on == LK_ON_ANY_DEVICE || gate->runs_on == LK_ON_GPU)
        append_option(&command, "--device", lk_target_name(r->device.target));
    return command;
}

/* The command that, with a --shard added, runs any other part of this run. */
static void record_whole_command(const lk_gate_options *options, lk_result *result)
{
    lk_text command = {0};
    lk_text_printf(&command, "lockstep gates");
    append_option(&command, "--device", lk_target_name(options->device));
    for (size_t i = 0; i < options->programs.count; i++)
        append_option(&command, "--from", options->programs.items[i]);
    if (options->fixtures)
        append_option(&command, "--fixtures", options->fixtures);
    for (size_t i = 0; i < options->suites.count; i++)
        append_option(&command, "--suite", options->suites.items[i]);
    for (size_t i = 0; i < options->gates.count; i++)
        append_option(&command, "--gate", options->gates.items[i]);
    lk_result_context(result, "whole", "%s", lk_text_string(&command));
    lk_text_free(&command);
}

static const char *ran_on(const run *r, const lk_planned_gate *gate)
{
    return gate->runs_on == LK_ON_ANY_DEVICE ? lk_target_name(r->device.target)
                                             : lk_gate_device_names[gate->runs_on];
}

static void record_gate(const run *r, size_t index, json_t *goldens, lk_result *result)
{
    const lk_planned_gate *gate = &r->plan.gates[index];
    const lk_gate_verdict *verdict = &r->verdicts[index];
    lk_check_status status = verdict->status;
    const char *message = lk_text_string(&verdict->message);
    lk_error conflict;
    if (status == LK_PASS &&
        lk_goldens_gather(goldens, gate->suite, gate->name,
                          json_object_get(lk_result_json(verdict->result), "goldens"),
                          &conflict) != LK_OK) {
        status = LK_FAIL;
        message = conflict.message;
    }
    lk_text repeat = repeat_command(r, gate);
    lk_result_add_check(result,
                        (lk_check){gate->name, message, status, repeat.data, .suite = gate->suite,
                                   .ran_on = ran_on(r, gate), .seconds = verdict->seconds});
    lk_text_free(&repeat);
    if (verdict->result)
        lk_result_adopt(result, lk_result_json(verdict->result), gate->name);
}

static lk_status conclude(const run *r, double seconds, lk_result *result, lk_error *err)
{
    json_t *goldens = json_object();
    for (size_t i = 0; i < r->plan.count; i++)
        record_gate(r, i, goldens, result);
    lk_result_metric(result, "total_seconds", seconds);
    if (r->plan.count == 1) /* as CTest runs them; a report then lets the other gates decide */
        lk_result_allow_skip(result);
    lk_status status = LK_OK;
    if (r->options->update_goldens && lk_result_count(result, LK_FAIL) == 0)
        status = lk_goldens_update(r->fixtures.text, goldens, result, r->stream, err);
    else if (r->options->update_goldens)
        fputs("No golden was changed, because a gate failed.\n", r->stream);
    json_decref(goldens);
    lk_result_summary(result, r->stream);
    return status;
}

static lk_status run_plan(run *r, lk_result *result, lk_error *err)
{
    LK_TRY(lk_plan_make(r->options, &r->plan, err));
    /* Recorded first, so that a shard that finds no GPU is still told from one that never ran. */
    if (r->plan.shards) {
        lk_result_context(result, "shard", "%zu/%zu", r->plan.shard, r->plan.shards);
        lk_result_context(result, "plan", "%s-%08x", lk_target_name(r->options->device),
                          r->plan.fingerprint);
        record_whole_command(r->options, result);
    }
    LK_TRY(lk_resolve_device(r->options->device, &r->device, err));
    lk_result_device(result, &r->device);
    LK_TRY(lk_fixtures_folder(r->options->fixtures, &r->fixtures, err));
    LK_TRY(lk_scratch_create(&r->scratch, err));
    r->verdicts = calloc(r->plan.count + 1, sizeof *r->verdicts);
    if (!r->verdicts)
        return lk_fail(err, LK_ERR_MEMORY, "no host memory for the verdicts");

    fprintf(r->stream, "Device: %s\n\n", r->device.description);
    const double start = lk_clock_seconds();
    const lk_process_batch batch = {r->plan.count, jobs(r), describe_gate, judge_gate, r};
    LK_TRY(lk_process_run_batch(&batch, err));
    return conclude(r, lk_clock_seconds() - start, result, err);
}

lk_status lk_gates_run(const lk_gate_options *options, lk_result *result, FILE *stream,
                       lk_error *err)
{
    if (options->device == LK_TARGET_CPU)
        return lk_fail(err, LK_ERR_ARGUMENT, "gates run on a GPU or on the mock");
    if (options->update_goldens && options->programs.count && !options->fixtures)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "say where this suite keeps its goldens: give --fixtures DIR here, and "
                       "FIXTURES to lockstep_add_suite()");
    run r = {.options = options, .stream = stream};
    const lk_status status = run_plan(&r, result, err);
    for (size_t i = 0; r.verdicts && i < r.plan.count; i++)
        lk_gate_verdict_free(&r.verdicts[i]);
    free(r.verdicts);
    lk_scratch_remove(&r.scratch);
    lk_plan_free(&r.plan);
    return status;
}
