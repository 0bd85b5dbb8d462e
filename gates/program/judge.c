#include <internal/judge.h>

#include "control/test_names.h"
#include "loader/places.h"

#include <internal/table.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const lk_finished_run *run;
    lk_result *result;
    lk_judgement judgement;
    lk_places files;
    lk_table failed_tests;
    char outside[2400]; /* the first finding that no test made */
    char kinds[256], gravest[900], places[1000];
} tally;

/* A test with findings is a failed check, under which a report shows them. Returns its name. */
static const char *fail_test(tally *t, const char *kind, const char *message, const char *places)
{
    const char *test = lk_finding_test(message);
    if (t->run->point)
        return NULL;
    if (!*test && !*t->outside)
        snprintf(t->outside, sizeof t->outside, "%s: %.1200s%s", kind, message, places);
    lk_table_entry *known = *test ? lk_table_add(&t->failed_tests, test, strlen(test)) : NULL;
    if (known && known->value++ == 0)
        lk_result_check(t->result, test, LK_FAIL, "%s: %.*s%s", kind,
                        (int)lk_finding_length(message), message, places);
    return *test ? test : NULL;
}

/* Findings come gravest first. */
static void add_at(tally *t, const char *stack, const char *kind, const char *message,
                   uint64_t times, bool allowed)
{
    if (allowed) {
        t->judgement.allowed++;
        return;
    }
    lk_text places = {0};
    lk_places_explain(&t->files, &places, stack);
    if (t->judgement.count == 0)
        snprintf(t->places, sizeof t->places, "%s", lk_text_string(&places));
    const char *test = fail_test(t, kind, message, lk_text_string(&places));
    lk_result_add_finding(
        t->result,
        (lk_finding_entry){kind, message, test, .point = t->run->point, .repeat = t->run->repeat,
                           .host_code = places.length ? places.data + 1 : NULL, .count = times});
    lk_text_free(&places);
    if (t->judgement.count++ == 0) {
        snprintf(t->judgement.kind, sizeof t->judgement.kind, "%s", kind);
        snprintf(t->gravest, sizeof t->gravest, "%s", message);
        return;
    }
    char listed[40];
    snprintf(listed, sizeof listed, " %s,", kind);
    if (!strstr(t->kinds, listed))
        strncat(t->kinds, listed, sizeof t->kinds - strlen(t->kinds) - 1);
}

static void add(tally *t, const char *kind, const char *message, uint64_t times, bool allowed)
{
    add_at(t, NULL, kind, message, times, allowed);
}

static bool is_leak(lk_finding_kind kind)
{
    return kind == LK_FINDING_LEAK || kind == LK_FINDING_HANDLE_LEAK;
}

static bool has_finding(const lk_mock_record *record, lk_finding_kind kind)
{
    for (size_t i = 0; i < record->finding_count; i++)
        if (record->findings[i].kind == kind)
            return true;
    return false;
}

static void add_own_finding(tally *t, lk_finding_kind kind, const char *message)
{
    add(t, lk_finding_kind_name(kind), message, 1, t->run->options->allow >> kind & 1U);
}

/* A shell reports the death of its child by signal N as its own exit with 128 + N. */
static bool crashed(const lk_finished_run *run)
{
    const int passed_on = run->ended->exit_code - 128;
    return run->ended->end == LK_PROCESS_SIGNALLED ||
           (run->report->unfinished && passed_on > 0 && passed_on < NSIG);
}

bool lk_is_allowed_abort(const lk_finished_run *run)
{
    return run->options->allow_crash && run->report->record.injected &&
           (run->ended->signal == SIGABRT || run->ended->exit_code == 128 + SIGABRT);
}

/* Returns how many calls have the name of the first one that was failed, and gives their class. */
static uint64_t count_namesakes(const lk_mock_record *record, lk_call_class *type)
{
    const size_t length = strcspn(record->first_injected, ":");
    uint64_t made = 0;
    for (size_t i = 0; i < record->point_count; i++) {
        const lk_mock_point *point = &record->points[i];
        if (strlen(point->call) == length &&
            strncmp(point->call, record->first_injected, length) == 0) {
            *type = point->type;
            made += 1 + point->folded;
        }
    }
    return made;
}

/* A program may check for errors once after a batch of work. What the rest of the batch made of the
 * missing result is then no bug, if the program gives up. Not checking a launch is another finding.
 */
static bool is_excused(const lk_finished_run *run, lk_finding_kind kind)
{
    lk_call_class type = LK_CALL_CLASSES;
    if (kind != LK_FINDING_UNINITIALIZED || !run->report->record.injected ||
        !(run->ended->exit_code > 0 ? !crashed(run) : lk_is_allowed_abort(run)))
        return run->has_same_result && kind == LK_FINDING_UNINITIALIZED;
    count_namesakes(&run->report->record, &type);
    return type == LK_CALL_LAUNCH || run->report->record.errors_read > 0;
}

static void add_mock_findings(tally *t, bool leaks)
{
    const lk_mock_record *record = &t->run->report->record;
    for (size_t i = 0; i < record->finding_count; i++) {
        const lk_mock_finding *found = &record->findings[i];
        if (is_leak(found->kind) == leaks && !is_excused(t->run, found->kind))
            add_at(t, found->stack, lk_finding_kind_name(found->kind), found->message, found->count,
                   found->allowed);
    }
}

/* Whether it went on as if a failed copy, launch or wait had gone through. */
static bool ignored_failure(const lk_finished_run *run, lk_call_class *type)
{
    const lk_mock_record *record = &run->report->record;
    const uint64_t namesakes = count_namesakes(record, type);
    if (*type == LK_CALL_CLASSES || !lk_call_must_succeed(*type) || run->has_same_result)
        return false;
    const uint64_t nth = strtoull(strchr(record->first_injected, ':') + 1, NULL, 10);
    if (!run->clean_calls)
        return namesakes < nth + record->injected;
    return record->went_on > 0 && record->fallible[*type] < run->clean_calls + record->injected;
}

static void judge_success(tally *t)
{
    const lk_mock_record *record = &t->run->report->record;
    lk_call_class type = LK_CALL_CLASSES;
    char message[640];
    if (has_finding(record, LK_FINDING_IGNORED_ERROR))
        return;
    if (ignored_failure(t->run, &type))
        snprintf(
            message, sizeof message,
            "the program exited with 0, although %s failed and was not made good by another %s",
            record->first_injected, lk_call_class_name(type));
    else if (t->run->difference)
        snprintf(
            message, sizeof message,
            "the program exited with 0 after %s failed, but not with the result of a clean run: %s",
            record->first_injected, t->run->difference);
    else
        return;
    add_own_finding(t, LK_FINDING_IGNORED_ERROR, message);
}

lk_judgement lk_judge_run(const lk_finished_run *run, lk_result *result)
{
    const lk_mock_record *record = &run->report->record;
    tally t = {.run = run, .result = result};
    char message[512];

    add_mock_findings(&t, false);
    snprintf(message, sizeof message, "the program %s", run->ended->ending);
    if (run->ended->end == LK_PROCESS_TIMED_OUT) {
        add(&t, "hang", message, 1, false);
    } else if (crashed(run)) {
        add_at(&t, record->crash_stack, "crash", message, 1, lk_is_allowed_abort(run));
    } else if (run->report->abandoned) {
        snprintf(message, sizeof message,
                 "a process ended without exit handlers, as by _exit, while it owned %" PRIu64
                 " buffers, streams, events or graphs",
                 run->report->abandoned);
        add_own_finding(&t, LK_FINDING_LEAK, message);
    }
    if (run->ended->exit_code == 0 && record->injected)
        judge_success(&t);
    const lk_mock_errors *errors = &run->report->errors;
    if (run->ended->exit_code == 0 && errors->unread[0] && !t.judgement.count &&
        !has_finding(record, LK_FINDING_IGNORED_ERROR))
        add_at(&t, record->unread_stack, lk_finding_kind_name(LK_FINDING_IGNORED_ERROR),
               errors->unread, 1, errors->unread_allowed);
    add_mock_findings(&t, true);
    lk_places_close(&t.files);
    if (t.failed_tests.count && *t.outside)
        lk_result_check(result, "outside any test", LK_FAIL, "%s", t.outside);
    lk_table_clear(&t.failed_tests);

    lk_judgement judgement = t.judgement;
    if (judgement.count == 1)
        snprintf(judgement.message, sizeof judgement.message, "%s: %s%s", t.judgement.kind,
                 t.gravest, t.places);
    else if (judgement.count > 1)
        snprintf(judgement.message, sizeof judgement.message, "%s: %s (and %zu more:%.*s)%s",
                 t.judgement.kind, t.gravest, judgement.count - 1, (int)strlen(t.kinds) - 1,
                 t.kinds, t.places);
    return judgement;
}

static void describe_kernels(const lk_mock_record *record, lk_result *result)
{
    if (!record->kernel_count)
        return;
    lk_exhibit *table = lk_result_table(result, "Kernels", "kernel|launches|label");
    for (const lk_mock_kernel *each = record->kernels;
         each < record->kernels + record->kernel_count; each++)
        lk_exhibit_row(table, "sus", each->name, each->launches, each->label);
}

void lk_describe_run(const lk_finished_run *run, lk_result *result)
{
    const lk_mock_record *record = &run->report->record;
    lk_result_context(result, "device", "mock driver");
    lk_result_metric(result, "processes", run->report->processes);
    lk_result_metric(result, "calls", (double)record->calls);
    lk_result_metric(result, "launches", (double)record->launches);
    lk_result_metric(result, "allocations", (double)record->allocations);
    lk_result_metric(result, "peak_device_bytes", (double)record->peak_bytes);
    describe_kernels(record, result);
    if (run->options->no_exec)
        lk_result_check(result, "kernels", LK_SKIP,
                        "--no-exec ran no kernel, so results mean nothing, and what kernels access "
                        "was not checked: out-of-bounds, uninitialized, stream-race, host-race, "
                        "shared-race, global-race");
    const lk_mock_errors *errors = &run->report->errors;
    if (errors->unchecked[0])
        lk_result_check(result, "registers", LK_SKIP,
                        "a GPU may refuse %s: its registers are not known, as no ptxas compiled "
                        "it. Set CUDA_HOME to the toolkit that built the program, or build "
                        "machine code for the mock's compute capability",
                        errors->unchecked);
    if (errors->count)
        lk_result_context(result, "first_error", "%s", errors->first);
    lk_result_metric(result, "errors", (double)errors->count);
}
