#include <internal/gpu_run.h>

#include "kernel_verdicts.h"
#include "last_output.h"
#include "trace_files.h"
#include <internal/judge.h>

#include "trace/lines.h"

#include <lockstep/kernel_table.h>

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    const lk_gpu_run *gpu;
    lk_mock_program program;
    lk_trace_files traces;
    lk_launcher launcher;
    lk_process_outcome ended;
    lk_mock_outcome report;
    lk_kernel_tallies tallies;
    lk_result *result;
} job;

static lk_status prepare(job *s, lk_error *err)
{
    const lk_gpu_run *gpu = s->gpu;
    s->program = gpu->run.program;
    LK_TRY(lk_mock_options_check(&s->program.mock, err));
    LK_TRY(lk_trace_files_open(&s->traces, &gpu->run, &s->program.mock, err));
    if (gpu->kernel_table && s->program.mock.values)
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "checksums of values would spoil the times; give --kernel-table to a run "
                       "without --values, and without an expected trace that has them");
    return gpu->kernel_table ? lk_check_writable(gpu->kernel_table, err) : LK_OK;
}

lk_status lk_gpu_run_check(const lk_gpu_run *run, lk_error *err)
{
    return prepare(&(job){.gpu = run}, err);
}

static lk_status execute(job *s, lk_error *err)
{
    lk_process process;
    lk_path folder;
    LK_TRY(lk_launcher_prepare(&s->launcher, 0, &s->program.mock, &process, err));
    if (!s->gpu->run.capture)
        process.output = isatty(STDOUT_FILENO) ? LK_OUTPUT_INHERIT : LK_OUTPUT_TEE;
    LK_TRY(lk_process_run(&process, &s->ended, err));
    LK_TRY(lk_launcher_report(&s->launcher, 0, &s->report, err));
    LK_TRY(lk_launcher_folder(&s->launcher, 0, &folder, err));
    LK_TRY(lk_kernel_tallies_read(folder.text, s->report.processes, &s->tallies, err));
    return s->program.mock.record && s->report.processes
               ? lk_trace_files_collect(&s->traces, &s->launcher, err)
               : LK_OK;
}

/* Overloads, and kernels of different files, may share a name. */
static lk_status fill_table(const lk_kernel_tallies *tallies, lk_kernel_table *table, lk_error *err)
{
    lk_kernel_tallies named = {0};
    for (size_t i = 0; i < tallies->kernels.count; i++) {
        lk_kernel_tally kernel = tallies->kernels.items[i];
        lk_text name = {0};
        lk_traced_name(&name, kernel.name);
        kernel.name = lk_text_string(&name);
        lk_kernel_tallies_add(&named, &kernel);
        lk_text_free(&name);
    }
    lk_status status = LK_OK;
    for (size_t i = 0; i < named.kernels.count && status == LK_OK; i++) {
        const lk_kernel_tally *kernel = &named.kernels.items[i];
        const double sum = (double)kernel->nanoseconds, count = (double)kernel->launches;
        status = lk_kernel_table_add(table, kernel->name, 1e-9 * sum, kernel->launches, err);
        if (status == LK_OK && count > 1) /* at least the timer's own step */
            table->rows[i].deviation_seconds =
                1e-9 * sqrt(fmax(1, (kernel->squares - sum * sum / count) / (count - 1)));
    }
    lk_kernel_tallies_free(&named);
    return status;
}

/* The times of a run that was cut short would pass for a speed-up. */
static lk_status write_table(const job *s, lk_error *err)
{
    const char *path = s->gpu->kernel_table;
    if (s->ended.exit_code != 0) {
        lk_result_check(s->result, "kernel table", LK_SKIP, "%s was not written, as the run failed",
                        path);
        return LK_OK;
    }
    if (s->report.unfinished)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "a process ended without exit handlers, as by _exit, and so lost the times "
                       "of its kernels; have it call exit");
    if (!s->tallies.kernels.count)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s launched no kernel, so there is none to time",
                       s->program.argv[0]);
    lk_kernel_table table = {0};
    (void)snprintf(table.device, sizeof table.device, "%s", s->gpu->device);
    lk_status status = fill_table(&s->tallies, &table, err);
    if (status == LK_OK)
        status = lk_kernel_table_write(&table, path, err);
    const lk_kernel_row total = lk_kernel_table_total(&table);
    if (status == LK_OK) {
        lk_result_metric(s->result, "kernel_seconds", total.seconds);
        lk_result_metric(s->result, "launches", (double)total.calls);
        lk_result_check(s->result, "kernel table", LK_PASS,
                        "%.6g s in %" PRIu64 " launches of %zu kernels, in %s", total.seconds,
                        total.calls, table.count, path);
    }
    lk_kernel_table_free(&table);
    return status;
}

static void judge_findings(const job *s)
{
    const lk_finished_run finished = {.argv = s->program.argv,
                                      .ended = &s->ended,
                                      .report = &s->report,
                                      .options = &s->program.mock};
    const lk_judgement judgement = lk_judge_run(&finished, s->result);
    lk_result_metric(s->result, "allowed_findings", (double)judgement.allowed);
    if (judgement.count)
        lk_result_check(s->result, "findings", LK_FAIL, "%s", judgement.message);
    else if (judgement.allowed)
        lk_result_check(s->result, "findings", LK_PASS, "none but %zu allowed", judgement.allowed);
    else if (lk_any_launch_compared(&s->tallies))
        lk_result_check(s->result, "findings", LK_PASS, "none in the launches that were repeated");
}

/* A program's own failure, and a kernel's, stand whatever else could not be judged. */
static lk_status judge(const job *s, lk_error *err)
{
    const lk_mock_record *record = &s->report.record;
    lk_keep_last_output(&s->ended, s->result);
    lk_result_metric(s->result, "total_seconds", s->ended.seconds);
    lk_result_metric(s->result, "processes", s->report.processes);
    if (s->ended.exit_code != 0 || s->report.processes)
        lk_result_check(s->result, "program", s->ended.exit_code == 0 ? LK_PASS : LK_FAIL,
                        "%s on %s", s->ended.ending, s->gpu->device);
    lk_error unjudged = {0};
    if (s->gpu->recording.parity) {
        judge_findings(s);
        (void)lk_judge_kernels(&s->tallies, &s->gpu->recording, s->result, &unjudged);
    }
    for (size_t i = 0; i < record->unsupported_count; i++)
        lk_result_check(s->result, "unsupported", LK_SKIP, "%s", record->unsupported[i]);
    LK_TRY(lk_launcher_check_judged(&s->launcher, &s->ended, &s->report, err));
    if (unjudged.status != LK_OK)
        return lk_fail(err, unjudged.status, "%s", unjudged.message);
    if (s->gpu->kernel_table)
        LK_TRY(write_table(s, err));
    return lk_trace_files_judge(&s->traces, s->result, err);
}

lk_status lk_gpu_run_program(const lk_gpu_run *run, lk_result *result, lk_error *err)
{
    job s = {.gpu = run, .result = result};
    lk_result_expect_findings(result);
    LK_TRY(prepare(&s, err));
    lk_recording recording = run->recording;
    recording.times = run->kernel_table != NULL;
    lk_status status = lk_launcher_open_on_gpu(&s.launcher, &s.program, &recording, err);
    if (status == LK_OK)
        status = execute(&s, err);
    if (status == LK_OK)
        status = judge(&s, err);
    lk_kernel_tallies_free(&s.tallies);
    lk_mock_outcome_free(&s.report);
    lk_process_outcome_free(&s.ended);
    lk_launcher_close(&s.launcher);
    return status;
}
