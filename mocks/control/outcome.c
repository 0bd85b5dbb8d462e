/* Reads the report folder that a program on the mock has left. */
#include "control/acceptances.h"
#include "control/ledger.h"
#include "trace/journal.h"

#include <inttypes.h>
#include <lockstep/mock_child.h>
#include <signal.h>
#include <unistd.h>

struct lk_mock_outcome_storage {
    lk_ledger ledger;
    lk_counters counters;
};

typedef struct {
    lk_ledger *ledger;
    const char *path;
    size_t lines;
    bool finished;
} report_reader;

static lk_status read_line(char *line, void *state, lk_error *err)
{
    report_reader *reader = state;
    if (reader->lines++ == 0)
        return strcmp(line, LK_REPORT_BEGIN) == 0
                   ? LK_OK
                   : lk_fail(err, LK_ERR_INPUT, "%s was written by another version of the mock",
                             reader->path);
    if (strcmp(line, LK_REPORT_END) == 0)
        reader->finished = true;
    else if (!lk_ledger_replay(reader->ledger, line))
        return lk_fail(err, LK_ERR_INPUT, "%s, line %zu: the mock's report is damaged",
                       reader->path, reader->lines);
    return LK_OK;
}

/* A process id may have passed to another program, which then does not map these counters. */
static bool end_if_running(const char *counters, uint64_t process_id)
{
    char name[64];
    lk_path whole;
    (void)snprintf(name, sizeof name, "/proc/%" PRIu64 "/maps", process_id);
    FILE *maps = realpath(counters, whole.text) ? fopen(name, "re") : NULL;
    if (!maps)
        return false;
    bool running = false;
    char *line = NULL;
    size_t capacity = 0;
    while (!running && getline(&line, &capacity, maps) > 0)
        running = strstr(line, whole.text) != NULL;
    free(line);
    (void)fclose(maps);
    return running && kill((pid_t)process_id, SIGKILL) == 0;
}

static void add_errors(const lk_counters *counted, lk_mock_outcome *outcome)
{
    const lk_mock_errors *part = &counted->errors;
    lk_mock_errors *sum = &outcome->errors;
    if (!sum->count)
        memcpy(sum->first, part->first, sizeof sum->first - 1);
    sum->count += part->count;
    if (!sum->unchecked[0])
        memcpy(sum->unchecked, part->unchecked, sizeof sum->unchecked - 1);
    if (part->unread[0] && (!sum->unread[0] || sum->unread_allowed)) {
        memcpy(sum->unread, part->unread, sizeof sum->unread - 1);
        memcpy(outcome->storage->counters.unread_stack, counted->unread_stack,
               sizeof counted->unread_stack - 1);
        sum->unread_allowed = part->unread_allowed;
    }
}

/* A process that was killed as it started has no counters, and had counted nothing. */
static void add_counters(const char *path, bool finished, lk_mock_outcome *outcome)
{
    lk_counters part, *sum = &outcome->storage->counters;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    const bool whole = fread(&part, sizeof part, 1, file) == 1;
    (void)fclose(file);
    if (!whole)
        return;
    if (!finished) {
        if (part.crash_stack[0])
            memcpy(sum->crash_stack, part.crash_stack, sizeof part.crash_stack - 1);
        outcome->abandoned += part.owed;
        outcome->running += end_if_running(path, part.process_id);
    }
    add_errors(&part, outcome);
    if (!sum->injected)
        memcpy(sum->first_injected, part.first_injected, sizeof part.first_injected - 1);
    sum->calls += part.calls;
    for (size_t i = 0; i < LK_CALL_CLASSES; i++)
        sum->fallible[i] += part.fallible[i];
    sum->injected += part.injected;
    sum->went_on += part.went_on;
    sum->errors_read += part.errors_read;
    sum->launches += part.launches;
    sum->allocations += part.allocations;
    sum->frees += part.frees;
    sum->live_bytes += part.live_bytes;
    sum->peak_bytes += part.peak_bytes;
}

static lk_status read_processes(const char *folder, lk_mock_outcome *outcome, lk_error *err)
{
    if (access(folder, X_OK) != 0)
        return lk_fail(err, LK_ERR_IO, "the mock's report folder %s is gone", folder);
    for (;; outcome->processes++) {
        lk_path path;
        LK_TRY(lk_journal_path(&path, folder, outcome->processes + 1, "report", err));
        if (access(path.text, F_OK) != 0)
            return LK_OK;
        report_reader reader = {.ledger = &outcome->storage->ledger, .path = path.text};
        LK_TRY(lk_journal_read(&path, read_line, &reader, err));
        outcome->unfinished += !reader.finished;
        LK_TRY(lk_journal_path(&path, folder, outcome->processes + 1, "counts", err));
        add_counters(path.text, reader.finished, outcome);
    }
}

static lk_status apply_acceptances(const char *folder, lk_mock_outcome *outcome, lk_error *err)
{
    lk_acceptances accepted = {0};
    const lk_status status = lk_acceptances_read(&accepted, folder, err);
    lk_ledger *ledger = &outcome->storage->ledger;
    for (size_t i = 0; i < ledger->entries.count; i++) {
        lk_entry *entry = &ledger->entries.items[i];
        if (entry->type == LK_ENTRY_FINDING)
            entry->number |=
                lk_acceptances_hold(&accepted, (lk_finding_kind)entry->kind, entry->text);
    }
    outcome->errors.unread_allowed |=
        lk_acceptances_hold(&accepted, LK_FINDING_IGNORED_ERROR, outcome->errors.unread);
    lk_acceptances_free(&accepted);
    return status;
}

lk_status lk_mock_outcome_read(const char *report_folder, lk_mock_outcome *out, lk_error *err)
{
    *out = (lk_mock_outcome){.storage = lk_zeroed(sizeof *out->storage)};
    lk_status status = read_processes(report_folder, out, err);
    if (status == LK_OK)
        status = apply_acceptances(report_folder, out, err);
    if (status == LK_OK)
        out->record = lk_ledger_view(&out->storage->ledger, &out->storage->counters);
    else
        lk_mock_outcome_free(out);
    return status;
}

void lk_mock_outcome_free(lk_mock_outcome *outcome)
{
    if (outcome->storage)
        lk_ledger_clear(&outcome->storage->ledger);
    free(outcome->storage);
    *outcome = (lk_mock_outcome){0};
}

void lk_mock_report_remove(const char *report_folder)
{
    static const char *const extensions[] = {"counts", "trace", "report"};
    bool found = true;
    for (unsigned process = 1; found; process++)
        for (size_t i = 0; i < LK_COUNT(extensions); i++) {
            lk_path path;
            found = lk_journal_path(&path, report_folder, process, extensions[i], NULL) == LK_OK &&
                    unlink(path.text) == 0;
        }
    lk_acceptances_remove(report_folder);
    rmdir(report_folder);
}
