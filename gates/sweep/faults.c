#include <lockstep/faults.h>

#include "loader/launcher.h"
#include <internal/baseline.h>
#include <internal/judge.h>
#include <internal/repeat.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Run 0 is the clean one. Runs 2k + 1 and 2k + 2 fail point k, once and from then on. The second
 * clean run takes the number after them. */
enum { RUNS_PER_POINT = 2, FAIL_BYTES = 128 };

typedef struct {
    const lk_faults *faults;
    lk_launcher launcher;
    lk_mock_outcome clean;
    lk_baseline baseline;
    lk_mock_point *points;
    size_t point_count;
    uint64_t folded;
    double timeout_seconds;
    lk_result **verdicts; /* of each run, kept apart so that the result has them in order */
    size_t done, bad, recovered;
    lk_error unjudged; /* why the first run that could not be judged could not */
    lk_result *result;
} sweep;

static bool lists(const char *list, const char *word)
{
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        const size_t length = strcspn(at, ", ");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* Each word of `only` must be what --fail takes before its colon. */
static lk_status check_only(const char *only, lk_error *err)
{
    for (const char *at = only; at && *at; at += strspn(at, ", ")) {
        const size_t length = strcspn(at, ", ");
        char fail[FAIL_BYTES];
        snprintf(fail, sizeof fail, "%.*s:1", (int)(length < 64 ? length : 64), at);
        if (lk_mock_options_check(&(lk_mock_options){.fail = fail}, NULL) != LK_OK)
            return lk_fail(err, LK_ERR_ARGUMENT,
                           "--only %.*s: expected alloc, copy, launch, create, sync, release or "
                           "the name of a CUDA function",
                           (int)length, at);
        at += length;
    }
    return LK_OK;
}

static bool is_chosen(const lk_faults *faults, const lk_mock_point *point)
{
    const bool release = point->type == LK_CALL_RELEASE;
    if (!faults->only)
        return !release || faults->releases;
    return lists(faults->only, lk_call_class_name(point->type)) ||
           lists(faults->only, point->call) ||
           (release ? faults->releases : lists(faults->only, "any"));
}

static lk_status choose_points(sweep *s, lk_error *err)
{
    const lk_mock_record *record = &s->clean.record;
    s->points = calloc(record->point_count + 1, sizeof *s->points);
    s->verdicts = (lk_result **)calloc(RUNS_PER_POINT * record->point_count + 1, sizeof(void *));
    if (!s->points || !s->verdicts)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for %zu points", record->point_count);
    for (size_t i = 0; i < record->point_count; i++) {
        if (is_chosen(s->faults, &record->points[i])) {
            s->points[s->point_count++] = record->points[i];
            s->folded += record->points[i].folded;
        }
    }
    if (s->point_count == 0)
        return lk_fail(err, LK_ERR_UNAVAILABLE,
                       "the program makes no %s%scall that could be failed",
                       s->faults->only ? s->faults->only : "", s->faults->only ? " " : "");
    return LK_OK;
}

static const char *last_words(const char *output)
{
    enum { KEPT = 1000 };
    const size_t length = strlen(output);
    return length > KEPT ? output + length - KEPT : output;
}

static lk_status judge_clean_run(sweep *s, const lk_process_outcome *ended,
                                 const lk_mock_options *options, lk_error *err)
{
    LK_TRY(lk_launcher_report(&s->launcher, 0, &s->clean, err));
    const lk_finished_run run = {
        .argv = s->faults->program.argv, .ended = ended, .report = &s->clean, .options = options};
    lk_describe_run(&run, s->result);
    LK_TRY(lk_launcher_check_judged(&s->launcher, ended, &s->clean, err));

    /* With no kernel run, a program that checks its results fails, and can still be swept. */
    const lk_judgement judgement = lk_judge_run(&run, s->result);
    if (!judgement.count && (ended->exit_code == 0 || options->no_exec)) {
        lk_result_check(s->result, "clean run", LK_PASS, "%s, with no finding", ended->ending);
        if (ended->exit_code != 0)
            lk_result_check(s->result, "ignored errors", LK_SKIP,
                            "with --no-exec the program never exits with 0, so a failure that it "
                            "ignores cannot be told from a clean exit");
        return LK_OK;
    }
    lk_text message = {0};
    if (judgement.count)
        lk_text_printf(&message, "%s", judgement.message);
    else
        lk_text_printf(&message, "%s although no call was failed\n%s", ended->ending,
                       last_words(ended->out));
    lk_text command = {0};
    lk_repeat_command(&command, &s->faults->program, options, s->faults->program.timeout_seconds,
                      0);
    lk_result_add_check(s->result, (lk_check){"clean run", lk_text_string(&message), LK_FAIL,
                                              .repeat = command.data});
    lk_text_free(&message);
    lk_text_free(&command);
    return LK_OK;
}

static lk_status run_clean(sweep *s, lk_error *err)
{
    lk_mock_options options = s->faults->program.mock;
    options.fail = NULL;
    options.points = options.quiet = true;
    lk_process process;
    lk_process_outcome ended = {0};
    LK_TRY(lk_launcher_prepare(&s->launcher, 0, &options, &process, err));
    lk_baseline_look_around(&s->baseline);
    lk_status status = lk_process_run(&process, &ended, err);
    if (status == LK_OK) {
        lk_baseline_learn(&s->baseline, &ended);
        status = judge_clean_run(s, &ended, &options, err);
    }

    /* Generous, since the clean run had every processor to itself. */
    const double derived = ceil(10 + (10 + (double)lk_processor_count()) * ended.seconds);
    s->timeout_seconds = process.timeout_seconds > 0 ? process.timeout_seconds : derived;
    lk_process_outcome_free(&ended);
    return status;
}

/* Shows what of the program's output is its result. */
static lk_status run_clean_again(sweep *s, lk_error *err)
{
    lk_mock_options options = s->faults->program.mock;
    options.fail = NULL;
    options.quiet = true;
    lk_process process;
    lk_process_outcome ended = {0};
    LK_TRY(lk_launcher_prepare(&s->launcher, RUNS_PER_POINT * s->point_count + 1, &options,
                               &process, err));
    process.timeout_seconds = s->timeout_seconds;
    lk_baseline_look_around(&s->baseline);
    const lk_status status = lk_process_run(&process, &ended, err);
    if (status == LK_OK)
        lk_baseline_learn(&s->baseline, &ended);
    lk_process_outcome_free(&ended);
    if (status == LK_OK && s->baseline.failed)
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the output of the clean runs");
    return status;
}

/* Runs that write the same files cannot go side by side. */
static size_t runs_at_once(const sweep *s)
{
    return s->baseline.files.count > 0 ? 1 : s->faults->parallel;
}

static lk_mock_options options_of(const sweep *s, size_t index, char fail[FAIL_BYTES])
{
    const lk_mock_point *point = &s->points[index / RUNS_PER_POINT];
    /* Were it failed in every process, the first to give up would hide the point in the others. */
    char process[16] = "";
    if (s->clean.processes > 1)
        snprintf(process, sizeof process, "@%u", point->process);
    snprintf(fail, FAIL_BYTES, "%s:%" PRIu64 "%s%s", point->call, point->nth,
             index % RUNS_PER_POINT ? "+" : "", process);
    lk_mock_options options = s->faults->program.mock;
    options.fail = fail;
    options.quiet = true;
    if (point->type == LK_CALL_RELEASE)
        options.allow |= 1U << LK_FINDING_LEAK | 1U << LK_FINDING_HANDLE_LEAK;
    if (!options.threads && runs_at_once(s) != 1)
        options.threads = 1;
    return options;
}

static lk_status describe_point(void *context, size_t index, lk_process *process, lk_error *err)
{
    sweep *s = context;
    char fail[FAIL_BYTES];
    const lk_mock_options options = options_of(s, index, fail);
    LK_TRY(lk_launcher_prepare(&s->launcher, index + 1, &options, process, err));
    process->timeout_seconds = s->timeout_seconds;
    lk_baseline_look_around(&s->baseline);
    return LK_OK;
}

static void judge_point(sweep *s, const lk_finished_run *run, lk_result *verdict)
{
    lk_error why = {0};
    lk_judgement judgement = {0};
    lk_check check = {run->point, judgement.message, LK_PASS, .repeat = run->repeat};
    if (lk_launcher_check_judged(&s->launcher, run->ended, run->report, &why) == LK_OK)
        judgement = lk_judge_run(run, verdict);
    if (why.status == LK_OK && !judgement.count && !run->report->record.injected)
        lk_error_set(&why, LK_ERR_UNAVAILABLE,
                     "the program did not reach %s again; a sweep needs the same calls in each run",
                     run->point);

    if (why.status != LK_OK) {
        check = (lk_check){run->point, why.message, LK_SKIP, run->repeat, .outcome = "not judged"};
        if (s->unjudged.status == LK_OK)
            s->unjudged = why;
    } else if (judgement.count) {
        check.status = LK_FAIL;
        check.outcome = judgement.kind;
        s->bad++;
    } else {
        check.outcome = run->ended->exit_code == 0 ? "recovered" : "clean exit";
        snprintf(judgement.message, sizeof judgement.message, "%s: the program %s", check.outcome,
                 run->ended->ending);
        s->recovered += run->ended->exit_code == 0;
    }
    lk_result_add_check(verdict, check);
}

static void show_progress(const sweep *s)
{
    if (s->faults->progress)
        s->faults->progress(s->faults->context, s->done, RUNS_PER_POINT * s->point_count, s->bad);
}

/* Only a sweep has the clean runs to compare with. */
static void write_sweep_command(const sweep *s, const lk_mock_point *point, lk_text *command)
{
    lk_text plain = {0};
    lk_mock_options options = s->faults->program.mock;
    options.fail = NULL;
    lk_repeat_command(&plain, &s->faults->program, &options, 0, 0);
    const char *rest = strstr(lk_text_string(&plain), " --");
    lk_text_printf(command, "lockstep faults --only %s --fold %u%s", point->call, options.fold,
                   rest ? rest : "");
    lk_text_free(&plain);
}

static lk_status point_finished(void *context, size_t index, const lk_process_outcome *ended,
                                lk_error *err)
{
    sweep *s = context;
    s->verdicts[index] = lk_result_create("faults");
    if (!s->verdicts[index])
        return lk_fail(err, LK_ERR_MEMORY, "no memory for the verdict of a point");
    lk_path folder;
    lk_mock_outcome report;
    LK_TRY(lk_launcher_folder(&s->launcher, index + 1, &folder, err));
    LK_TRY(lk_mock_outcome_read(folder.text, &report, err));
    lk_mock_report_remove(folder.text);

    char fail[FAIL_BYTES];
    const lk_mock_options options = options_of(s, index, fail);
    const lk_call_class type = s->points[index / RUNS_PER_POINT].type;
    const uint64_t clean_calls =
        ended->exit_code == 0 && lk_call_must_succeed(type) ? s->clean.record.fallible[type] : 0;
    lk_text difference = {0};
    const lk_likeness likeness =
        ended->exit_code == 0 && report.record.injected && !options.no_exec
            ? lk_baseline_compare(&s->baseline, ended,
                                  report.record.launches < s->clean.record.launches, &difference)
            : LK_RESULT_UNSEEN;
    lk_text command = {0};
    if (likeness == LK_RESULT_DIFFERS && report.record.failing_count == 0)
        write_sweep_command(s, &s->points[index / RUNS_PER_POINT], &command);
    else
        lk_repeat_command(&command, &s->faults->program, &options,
                          ended->end == LK_PROCESS_TIMED_OUT ? s->timeout_seconds : 0, clean_calls);
    judge_point(s,
                &(lk_finished_run){.argv = s->faults->program.argv,
                                   .ended = ended,
                                   .report = &report,
                                   .options = &options,
                                   .point = fail,
                                   .repeat = lk_text_string(&command),
                                   .clean_calls = clean_calls,
                                   .has_same_result = likeness == LK_RESULT_IS_SAME,
                                   .difference = difference.data},
                s->verdicts[index]);
    lk_text_free(&difference);
    lk_text_free(&command);
    lk_mock_outcome_free(&report);
    s->done++;
    show_progress(s);
    return s->baseline.failed
               ? lk_fail(err, LK_ERR_MEMORY, "no memory to compare the output of a run")
               : LK_OK;
}

static lk_status gather_verdicts(sweep *s, lk_error *err)
{
    for (size_t i = 0; i < RUNS_PER_POINT * s->point_count; i++) {
        const lk_check check = lk_result_get_check(s->verdicts[i], 0);
        if (!check.name)
            return lk_fail(err, LK_ERR_MEMORY, "no memory for the verdict of a point");
        lk_result_add_check(s->result, check);
        LK_EACH_FINDING (finding, s->verdicts[i])
            lk_result_add_finding(s->result, finding);
    }
    if (s->folded)
        lk_result_check(s->result, "folded", LK_SKIP,
                        "%" PRIu64 " later calls from loops were not failed: each call stack gives "
                        "its first %u, and every allocation; --fold 0 fails them all",
                        s->folded, s->faults->program.mock.fold);
    lk_result_metric(s->result, "points", (double)s->point_count);
    lk_result_metric(s->result, "runs", (double)s->done);
    lk_result_metric(s->result, "bad_runs", (double)s->bad);
    lk_result_metric(s->result, "recovered_runs", (double)s->recovered);
    lk_result_metric(s->result, "folded_calls", (double)s->folded);
    if (s->unjudged.status != LK_OK)
        return lk_fail(err, LK_ERR_UNAVAILABLE, "%s", s->unjudged.message);
    return LK_OK;
}

static lk_status run_sweep(sweep *s, lk_error *err)
{
    LK_TRY(lk_launcher_open(&s->launcher, &s->faults->program, err));
    const size_t failed_before = lk_result_count(s->result, LK_FAIL);
    LK_TRY(run_clean(s, err));
    if (lk_result_count(s->result, LK_FAIL) > failed_before)
        return LK_OK;
    LK_TRY(choose_points(s, err));
    LK_TRY(run_clean_again(s, err));
    show_progress(s);
    LK_TRY(
        lk_process_run_batch(&(lk_process_batch){RUNS_PER_POINT * s->point_count, runs_at_once(s),
                                                 describe_point, point_finished, s},
                             err));
    return gather_verdicts(s, err);
}

lk_status lk_faults_run(const lk_faults *faults, lk_result *result, lk_error *err)
{
    lk_result_expect_findings(result);
    LK_TRY(check_only(faults->only, err));
    sweep s = {.faults = faults, .baseline.argv = faults->program.argv, .result = result};
    const lk_status status = run_sweep(&s, err);
    for (size_t i = 0; i < RUNS_PER_POINT * s.point_count; i++)
        lk_result_destroy(s.verdicts[i]);
    free((void *)s.verdicts);
    free(s.points);
    lk_baseline_free(&s.baseline);
    lk_mock_outcome_free(&s.clean);
    lk_launcher_close(&s.launcher);
    return status;
}
