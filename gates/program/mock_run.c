#include <lockstep/mock_run.h>
#include <lockstep/timeline.h>

#include "counts.h"
#include "last_output.h"
#include "loader/launcher.h"
#include "trace_files.h"
#include <internal/judge.h>

#include <inttypes.h>
#include <unistd.h>

typedef struct {
    const lk_mock_run *run;
    lk_mock_options options;
    lk_launcher launcher;
    lk_trace_files traces;
    lk_process_outcome ended;
    lk_mock_outcome report;
    lk_result *result;
} job;

static lk_status execute(job *s, lk_error *err)
{
    lk_process process;
    LK_TRY(lk_launcher_prepare(&s->launcher, 0, &s->options, &process, err));
    /* A program keeps its terminal unless its last words are needed for a result. */
    if (!s->run->capture)
        process.output =
            isatty(STDOUT_FILENO) && !s->run->timeline ? LK_OUTPUT_INHERIT : LK_OUTPUT_TEE;
    LK_TRY(lk_process_run(&process, &s->ended, err));
    LK_TRY(lk_launcher_report(&s->launcher, 0, &s->report, err));
    if (!s->options.record || s->report.processes == 0)
        return LK_OK;
    return lk_trace_files_collect(&s->traces, &s->launcher, err);
}

static void judge_program(const job *s, const lk_finished_run *finished)
{
    const lk_process_outcome *ended = &s->ended;
    const lk_mock_record *record = &s->report.record;
    if (ended->end == LK_PROCESS_EXITED)
        lk_result_metric(s->result, "exit_code", ended->exit_code);
    if (record->injected)
        lk_result_check(s->result, "program",
                        ended->end == LK_PROCESS_EXITED || lk_is_allowed_abort(finished) ? LK_PASS
                                                                                         : LK_FAIL,
                        "%s after %s was made to fail", ended->ending, record->first_injected);
    else
        lk_result_check(s->result, "program", ended->exit_code == 0 ? LK_PASS : LK_FAIL, "%s%s",
                        ended->ending,
                        ended->exit_code > 0 && s->options.no_exec
                            ? "; with --no-exec its own check of results cannot pass"
                            : "");
}

static void judge_findings(const job *s, const lk_finished_run *finished)
{
    const lk_mock_record *record = &s->report.record;
    const lk_judgement judgement = lk_judge_run(finished, s->result);
    lk_result_metric(s->result, "allowed_findings", (double)judgement.allowed);
    if (judgement.count)
        lk_result_check(s->result, "findings", LK_FAIL, "%s", judgement.message);
    else if (judgement.allowed)
        lk_result_check(s->result, "findings", LK_PASS, "none but %zu allowed", judgement.allowed);
    else
        lk_result_check(s->result, "findings", LK_PASS,
                        "none in %" PRIu64 " calls, %" PRIu64 " of them launches", record->calls,
                        record->launches);
}

static lk_status judge(job *s, lk_error *err)
{
    const lk_mock_record *record = &s->report.record;
    const lk_finished_run finished = {.argv = s->run->program.argv,
                                      .ended = &s->ended,
                                      .report = &s->report,
                                      .options = &s->options,
                                      .clean_calls = s->run->clean_calls};
    lk_describe_run(&finished, s->result);
    lk_keep_last_output(&s->ended, s->result);
    if (s->run->timeline && s->report.processes)
        LK_TRY(lk_trace_timeline(s->traces.found.text, record, s->result, err));

    /* What follows from an unsupported call, such as an early exit, is not the program's fault. */
    for (size_t i = 0; i < record->unsupported_count; i++)
        lk_result_check(s->result, "unsupported", LK_SKIP, "%s", record->unsupported[i]);
    LK_TRY(lk_launcher_check_judged(&s->launcher, &s->ended, &s->report, err));

    judge_program(s, &finished);
    judge_findings(s, &finished);
    if (s->options.fail && !record->injected)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "--fail %s failed nothing: the program never made that call",
                       s->options.fail);
    return lk_trace_files_judge(&s->traces, s->result, err);
}

/* The counts are stored whatever the verdict, so that no older file passes for this run's. */
static lk_status judge_and_count(job *s, lk_error *err)
{
    const lk_status judged = judge(s, err);
    const bool complete = judged == LK_OK && s->ended.exit_code == 0 && !s->report.record.injected;
    lk_path folder;
    LK_TRY(lk_launcher_folder(&s->launcher, 0, &folder, err));
    const lk_status stored =
        lk_counts_store(s->run, folder.text, complete, s->result, judged == LK_OK ? err : NULL);
    return judged == LK_OK ? stored : judged;
}

lk_status lk_mock_run_program(const lk_mock_run *run, lk_result *result, lk_error *err)
{
    lk_result_expect_findings(result);
    LK_TRY(lk_counts_check(run, err));
    job s = {.run = run, .options = run->program.mock, .result = result};
    LK_TRY(lk_trace_files_open(&s.traces, run, &s.options, err));
    s.options.cost = run->cost;
    s.options.coverage = run->coverage;
    lk_status status = lk_launcher_open(&s.launcher, &run->program, err);
    if (status == LK_OK)
        status = execute(&s, err);
    if (status == LK_OK)
        status = judge_and_count(&s, err);
    lk_mock_outcome_free(&s.report);
    lk_process_outcome_free(&s.ended);
    lk_launcher_close(&s.launcher);
    return status;
}
