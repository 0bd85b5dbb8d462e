#include "recorder/report.h"

#include "control/options.h"
#include "control/report_folder.h"
#include "control/suppressions.h"
#include "trace/lines.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 4096 };

struct lk_recorder lk_recorder;
_Thread_local bool lk_in_recorder;

static struct {
    pthread_mutex_t lock;
    pid_t process_id;
    lk_journal entries, trace, kernels;
    lk_ledger ledger;
    lk_suppressions suppressions;
} report = {.lock = PTHREAD_MUTEX_INITIALIZER};

void lk_recorder_lock(void)
{
    pthread_mutex_lock(&report.lock);
}

void lk_recorder_unlock(void)
{
    pthread_mutex_unlock(&report.lock);
}

static void append_and_free(lk_journal *journal, lk_text *line)
{
    lk_must(!line->failed);
    lk_report_folder_append(journal, line->data, line->length);
    lk_text_free(line);
}

static void join_folder(void)
{
    lk_counters *counts;
    lk_recorder.process =
        lk_report_folder_join(lk_recorder.folder, &report.entries, &report.trace, &counts);
    lk_report_folder_open(&report.kernels, lk_recorder.folder, lk_recorder.process, "kernels");
    report.process_id = getpid();
    if (lk_recorder.process == 1)
        lk_report_folder_append(&report.trace, LK_TRACE_FROM_GPU "\n", sizeof LK_TRACE_FROM_GPU);
}

bool lk_recorder_start(void)
{
    const char *path = getenv(LK_RECORDER_ENV), *folder = getenv(LK_MOCK_ENV_REPORT);
    if (!path || !folder)
        return false;
    lk_recorder.folder = lk_duplicate(folder, strlen(folder) + 1);
    FILE *file = fopen(path, "re");
    if (!file || fread(&lk_recorder.asked, sizeof lk_recorder.asked, 1, file) != 1)
        lk_give_up(path, "the recorder cannot read its settings");
    (void)fclose(file);
    lk_error err;
    if (lk_mock_options_from_environment(&lk_recorder.options, &err) != LK_OK ||
        lk_suppressions_read(lk_recorder.options.suppressions, &report.suppressions, &err) != LK_OK)
        lk_give_up("the recorder cannot start", err.message);
    lk_recorder.watches = lk_recorder.options.values || lk_recorder.asked.parity;
    join_folder();
    return true;
}

bool lk_recorder_is_running(void)
{
    return report.process_id == getpid();
}

static void write_entry(const lk_entry *entry)
{
    lk_text line = {0};
    lk_entry_format(entry, &line);
    append_and_free(&report.entries, &line);
}

static void write_tally(const lk_kernel_tally *tally)
{
    lk_text line = {0};
    lk_kernel_tally_format(tally, &line);
    append_and_free(&report.kernels, &line);
}

void lk_recorder_finish(void)
{
    for (size_t i = 0; i < report.ledger.entries.count; i++) {
        lk_entry repeats = report.ledger.entries.items[i];
        if (--repeats.count > 0)
            write_entry(&repeats);
    }
    for (size_t i = 0; i < lk_recorder.tallies.kernels.count; i++)
        write_tally(&lk_recorder.tallies.kernels.items[i]);
    lk_report_folder_append(&report.entries, LK_REPORT_END "\n", sizeof LK_REPORT_END);
}

static void add_entry(const char *key, lk_entry entry)
{
    const size_t known = report.ledger.entries.count;
    if (lk_ledger_add(&report.ledger, key, entry) < known)
        return;
    entry = report.ledger.entries.items[known];
    entry.count = 1;
    write_entry(&entry);
}

void lk_recorder_cannot_judge(const char *format, ...)
{
    char message[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    add_entry(message, (lk_entry){LK_ENTRY_UNSUPPORTED, 0, 0, 1, message, ""});
}

void lk_recorder_end_line(void)
{
    lk_text *line = &lk_recorder.line;
    lk_text_append(line, "\n", 1);
    lk_must(!line->failed);
    if (lk_recorder.options.record)
        lk_report_folder_append(&report.trace, line->data, line->length);
    line->length = 0;
    lk_recorder.operations++;
}

void lk_recorder_finding(lk_finding_kind kind, const char *key, const char *message, uint64_t count,
                         bool accepted)
{
    const bool allowed = accepted || lk_recorder.options.allow & 1U << kind ||
                         lk_suppressions_accept(&report.suppressions, kind, message);
    char whole_key[MESSAGE_BYTES];
    (void)snprintf(whole_key, sizeof whole_key, "finding %d %d %s", kind, allowed, key);
    add_entry(whole_key, (lk_entry){LK_ENTRY_FINDING, kind, allowed, count, message, ""});
}

lk_kernel_tally lk_recorder_tally(const lk_kernel_tally *more)
{
    lk_kernel_tallies *all = &lk_recorder.tallies;
    const size_t known = all->kernels.count;
    const size_t place = lk_kernel_tallies_add(all, &(lk_kernel_tally){.name = more->name});
    const lk_kernel_tally before = all->kernels.items[place];
    lk_kernel_tallies_add(all, more);
    const lk_kernel_tally *sum = &all->kernels.items[place];
    if (place == known || sum->verdict > before.verdict || sum->max_ulp > before.max_ulp)
        write_tally(&(lk_kernel_tally){sum->name, sum->label, sum->verdict, sum->reason,
                                       .max_ulp = sum->max_ulp});
    return *sum;
}

uint64_t *lk_slot_of(lk_table *table, const void *handle)
{
    lk_table_entry *entry = lk_table_at_bytes(table, (const void *)&handle, sizeof handle);
    return &entry->value;
}
