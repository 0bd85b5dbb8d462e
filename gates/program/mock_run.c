#include <lockstep/mock_run.h>
#include <lockstep/timeline.h>
#include <lockstep/trace.h>

#include "loader/launcher.h"
#include <internal/judge.h>

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const lk_mock_run *run;
    lk_mock_options options;
    lk_launcher launcher;
    lk_path folder, found; /* the report, and the trace made of it */
    lk_process_outcome ended;
    lk_mock_outcome report;
    lk_result *result;
} job;

static lk_status check_writable(const char *path, lk_error *err)
{
    lk_output probe;
    LK_TRY(lk_output_open(&probe, path, err));
    lk_output_discard(&probe);
    return LK_OK;
}

static bool same_file(const char *one, const char *other)
{
    lk_path first, second;
    return realpath(one, first.text) && realpath(other, second.text) &&
           strcmp(first.text, second.text) == 0;
}

/* A run may be long, so what is wrong with its files is found before it starts. */
static lk_status check_files(const lk_mock_run *run, lk_error *err)
{
    if (run->update && !run->expect)
        return lk_fail(err, LK_ERR_ARGUMENT, "--update needs --expect FILE, the trace to replace");
    if (run->trace && run->expect && same_file(run->trace, run->expect))
        return lk_fail(err, LK_ERR_ARGUMENT,
                       "--trace would overwrite %s, the expected trace; use --update for that",
                       run->expect);
    if (run->trace)
        LK_TRY(check_writable(run->trace, err));
    if (run->update)
        return check_writable(run->expect, err);
    if (!run->expect)
        return LK_OK;
    if (access(run->expect, R_OK) != 0)
        return lk_fail(err, LK_ERR_IO, "cannot read %s: %s; --update records it", run->expect,
                       strerror(errno));
    lk_trace_difference unused;
    return lk_trace_compare_record(run->expect, &(lk_mock_record){0}, &unused, err);
}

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
    LK_TRY(lk_launcher_folder(&s->launcher, 0, &s->folder, err));
    if (s->run->trace)
        LK_TRY(lk_trace_collect(s->folder.text, s->run->trace, err));
    if (!s->run->expect && !s->run->timeline)
        return LK_OK;
    LK_TRY(lk_path_format(&s->found, err, "%s/found.trace", s->launcher.scratch.text));
    return lk_trace_collect(s->folder.text, s->found.text, err);
}

/* The last lines, from the start of one where there is room. */
static void keep_last_output(const job *s)
{
    enum { MOST_BYTES = 4000, MOST_LINES = 30 };
    const char *all = s->ended.out, *end = all + strlen(all);
    while (end > all && end[-1] == '\n')
        end--;
    const char *start = end, *line = NULL;
    for (int lines = 0; start > all && end - start < MOST_BYTES && lines < MOST_LINES; start--)
        if (start[-1] == '\n') {
            line = start;
            lines++;
        }
    start = line && (start > all || *start == '\n') ? line : start;
    if (s->ended.exit_code != 0 && start < end)
        lk_result_context(s->result, "last_output", "%.*s", (int)(end - start), start);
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

static lk_status compare_trace(const job *s, lk_error *err)
{
    lk_trace_difference difference;
    LK_TRY(lk_trace_compare(s->run->expect, s->found.text, &difference, err));
    if (!difference.differs) {
        lk_result_check(s->result, "trace", LK_PASS, "%" PRIu64 " operations as in %s",
                        difference.operations, s->run->expect);
    } else if (s->options.allow >> LK_FINDING_CONTRACT & 1U) {
        lk_result_check(s->result, "trace", LK_SKIP, "allowed to differ: %s", difference.summary);
    } else {
        lk_result_finding(s->result, lk_finding_kind_name(LK_FINDING_CONTRACT), "%s",
                          difference.summary);
        lk_result_check(s->result, "trace", LK_FAIL, "contract: %s\n%s", difference.summary,
                        difference.context);
    }
    return LK_OK;
}

static lk_status update_trace(const job *s, lk_error *err)
{
    const char *path = s->run->expect;
    if (lk_result_count(s->result, LK_FAIL)) {
        lk_result_check(s->result, "trace", LK_SKIP, "%s was not updated, as the run failed", path);
        return LK_OK;
    }
    if (access(path, F_OK) != 0) {
        LK_TRY(lk_trace_collect(s->folder.text, path, err));
        lk_result_check(s->result, "trace", LK_PASS, "recorded %s", path);
        return LK_OK;
    }
    /* A file that is no trace is refused here, and so never overwritten. */
    lk_trace_difference difference;
    LK_TRY(lk_trace_compare(path, s->found.text, &difference, err));
    if (!difference.differs) {
        lk_result_check(s->result, "trace", LK_PASS, "%s is up to date", path);
        return LK_OK;
    }
    LK_TRY(lk_trace_collect(s->folder.text, path, err));
    lk_result_check(s->result, "trace", LK_PASS, "updated %s; the first change: %s\n%s", path,
                    difference.summary, difference.context);
    return LK_OK;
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
    keep_last_output(s);
    if (s->run->timeline && s->report.processes)
        LK_TRY(lk_trace_timeline(s->found.text, record, s->result, err));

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
    if (s->run->expect)
        return s->run->update ? update_trace(s, err) : compare_trace(s, err);
    return LK_OK;
}

lk_status lk_mock_run_program(const lk_mock_run *run, lk_result *result, lk_error *err)
{
    lk_result_expect_findings(result);
    LK_TRY(check_files(run, err));
    job s = {.run = run, .options = run->program.mock, .result = result};
    s.options.record = run->trace || run->expect || run->timeline || s.options.values;
    lk_status status = lk_launcher_open(&s.launcher, &run->program, err);
    if (status == LK_OK)
        status = execute(&s, err);
    if (status == LK_OK)
        status = judge(&s, err);
    lk_mock_outcome_free(&s.report);
    lk_process_outcome_free(&s.ended);
    lk_launcher_close(&s.launcher);
    return status;
}
