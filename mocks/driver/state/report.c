#include "driver/state/report.h"

#include "control/report_folder.h"
#include "control/test_names.h"
#include "driver/state/call.h"
#include "driver/state/test_name.h"
#include "frameworks/accepted.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 4096 };

static bool is_traced;
static LK_LIST(lk_ledger *) listeners;
static lk_ledger *diverted;

static void write_entry(const lk_entry *entry)
{
    if (!lk_driver.report.reporting)
        return;
    lk_text line = {0};
    lk_entry_format(entry, &line);
    lk_must(!line.failed);
    lk_report_folder_append(&lk_driver.report.entries, line.data, line.length);
    lk_text_free(&line);
}

static void join_folder(const char *folder)
{
    lk_driver.report.process = lk_report_folder_join(folder, &lk_driver.report.entries,
                                                     &lk_driver.report.trace, &lk_driver.counts);
    lk_driver.report.reporting = true;
    is_traced = lk_driver.settings.record;
}

static lk_status configure(const lk_mock_options *options, lk_error *err)
{
    lk_suppressions accepted;
    LK_TRY(lk_mock_options_check(options, err));
    LK_TRY(lk_suppressions_read(options->suppressions, &accepted, err));
    lk_suppressions_free(&lk_driver.report.suppressions);
    lk_driver.report.suppressions = accepted;
    lk_driver.settings = *options;
    lk_driver.settings.fail = lk_driver.settings.suppressions = NULL;
    if (!lk_driver.settings.device_memory)
        lk_driver.settings.device_memory = UINT64_C(80) << 30;
    if (!lk_driver.settings.compute_capability)
        lk_driver.settings.compute_capability = 90;
    if (!lk_driver.settings.devices)
        lk_driver.settings.devices = 1;
    return lk_failure_plan_parse(options->fail, &lk_driver.calls.plan, err);
}

static void learn_rank(void)
{
    if (lk_mpi_rank())
        (void)snprintf(lk_driver.report.rank, sizeof lk_driver.report.rank,
                       "rank %.12s: ", lk_mpi_rank());
}

void lk_report_start(void)
{
    if (lk_driver.report.started)
        return;
    lk_driver.report.started = true;
    learn_rank();
    lk_mock_options options;
    lk_error err;
    if (lk_mock_options_from_environment(&options, &err) != LK_OK ||
        configure(&options, &err) != LK_OK)
        lk_give_up("the mock driver cannot start", err.message);
    const char *folder = getenv(LK_MOCK_ENV_REPORT);
    if (folder && *folder)
        join_folder(folder);
    else
        lk_driver.settings.record = false; /* nobody could read it */
}

void lk_report_forget_process(void)
{
    lk_driver.report.own_counts = (lk_counters){0};
    if (lk_driver.report.reporting) {
        munmap(lk_driver.counts, sizeof *lk_driver.counts);
        lk_journal_close(&lk_driver.report.entries);
        lk_journal_close(&lk_driver.report.trace);
    }
    lk_driver.counts = &lk_driver.report.own_counts;
    lk_driver.report.process = 1;
    lk_driver.report.started = lk_driver.report.reporting = false;
    lk_ledger_clear(&lk_driver.report.ledger);
    lk_driver.report.generation++;
}

bool lk_report_is_launched(void)
{
    const char *folder = getenv(LK_MOCK_ENV_REPORT);
    return lk_driver.report.reporting || (!lk_driver.report.started && folder && *folder);
}

lk_status lk_report_restart(const lk_mock_options *options, lk_error *err)
{
    if (lk_report_is_launched())
        lk_cannot_judge("the program changes the mock's settings, so it must be run directly");
    LK_TRY(configure(options, err));
    lk_report_forget_process();
    lk_driver.report.started = true;
    return LK_OK;
}

void lk_report_finish(void)
{
    for (size_t i = 0; i < lk_driver.report.ledger.entries.count; i++) {
        lk_entry repeats = lk_driver.report.ledger.entries.items[i];
        if (--repeats.count > 0)
            write_entry(&repeats);
    }
    if (lk_driver.report.reporting)
        lk_report_folder_append(&lk_driver.report.entries, LK_REPORT_END "\n",
                                sizeof LK_REPORT_END);
}

/* A test may have accepted its leak, which only the launcher knows. */
static bool is_left_to_verdict(const lk_entry *entry)
{
    return (entry->kind == LK_FINDING_LEAK || entry->kind == LK_FINDING_HANDLE_LEAK) &&
           lk_driver.report.reporting && *lk_finding_test(entry->text);
}

/* Not through stderr, whose lock the program may hold where it touched guarded memory. */
static void announce(const lk_entry *entry)
{
    if (entry->type == LK_ENTRY_UNSUPPORTED)
        dprintf(STDERR_FILENO, "lockstep: cannot judge: %s\n", entry->text);
    else if (entry->type == LK_ENTRY_FINDING && !entry->number && !is_left_to_verdict(entry))
        dprintf(STDERR_FILENO, "lockstep: %s: %s\n",
                lk_finding_kind_name((lk_finding_kind)entry->kind), entry->text);
}

size_t lk_report_entry(const char *key, lk_entry entry)
{
    const size_t known = lk_driver.report.ledger.entries.count;
    const size_t index = lk_ledger_add(&lk_driver.report.ledger, key, entry);
    if (index == known) {
        write_entry(&lk_driver.report.ledger.entries.items[index]);
        if (!lk_driver.settings.quiet)
            announce(&lk_driver.report.ledger.entries.items[index]);
    }
    return index;
}

void lk_report_listen(lk_ledger *ledger, bool listens)
{
    for (size_t i = 0; i < listeners.count; i++)
        if (listeners.items[i] == ledger)
            listeners.items[i] = listeners.items[--listeners.count];
    if (listens)
        LK_PUSH(listeners, ledger);
}

void lk_report_divert(lk_ledger *ledger)
{
    diverted = ledger;
}

/* For a finding, or something unsupported. */
static void tell(const char *key, lk_entry entry)
{
    if (diverted) {
        lk_ledger_add(diverted, key, entry);
        return;
    }
    const uint64_t count = entry.count;
    entry.count = 1; /* the rest are written as repeats */
    const size_t index = lk_report_entry(key, entry);
    lk_driver.report.ledger.entries.items[index].count += count - 1;
    entry.detail = lk_driver.report.ledger.entries.items[index].detail;
    entry.count = count;
    for (size_t i = 0; i < listeners.count; i++)
        lk_ledger_add(listeners.items[i], key, entry);
}

static void name_test(lk_text *message, const char *test)
{
    if (test)
        lk_text_printf(message, LK_TEST_MARK "%s", test);
}

void lk_report_repeat(size_t index)
{
    lk_driver.report.ledger.entries.items[index].count++;
}

static bool is_allowed(lk_finding_kind kind, const char *message)
{
    return lk_driver.settings.allow & 1U << kind ||
           lk_suppressions_accept(&lk_driver.report.suppressions, kind, message) ||
           lk_framework_accepts(kind, message);
}

/* With NULL, that of the work or the call at hand. */
static void format_origin(const lk_call_stack *stack, lk_text *frames)
{
    const lk_call_stack where = stack ? *stack : lk_call_origin();
    lk_call_stack_format(&where, frames);
}

/* As many whole ones as fit. */
static void keep_frames(char kept[LK_KEPT_STACK_BYTES], const char *frames)
{
    size_t length = strnlen(frames, LK_KEPT_STACK_BYTES - 1);
    while (length > 0 && frames[length] && frames[length] != *LK_FRAME_SEPARATOR)
        length--;
    memcpy(kept, frames, length);
    kept[length] = '\0';
}

void lk_report_unread(const char *error)
{
    lk_mock_errors *errors = &lk_driver.counts->errors;
    if (errors->unread[0] && !errors->unread_allowed)
        return;
    const char *test = lk_test_name();
    (void)snprintf(errors->unread, sizeof errors->unread,
                   "%s%.640s, and the program exited with 0 without asking for that error or its "
                   "text%s%s",
                   lk_driver.report.rank, error, test ? LK_TEST_MARK : "", test ? test : "");
    lk_text frames = {0};
    format_origin(NULL, &frames);
    keep_frames(lk_driver.counts->unread_stack, lk_text_string(&frames));
    lk_text_free(&frames);
    errors->unread_allowed = is_allowed(LK_FINDING_IGNORED_ERROR, errors->unread);
}

void lk_report_crash(void)
{
    static char room[64 * (PATH_MAX + 32)];
    if (!lk_driver.report.reporting || lk_driver.counts->crash_stack[0])
        return;
    lk_test_name_freeze();
    lk_text frames = {.data = room, .capacity = sizeof room};
    const lk_call_stack where = lk_call_stack_here();
    lk_call_stack_format(&where, &frames);
    keep_frames(lk_driver.counts->crash_stack, room);
}

static void add_finding(const lk_call_stack *stack, lk_finding_kind kind, const char *key,
                        const char *words, uint64_t count)
{
    lk_report_start();
    lk_call.explained = true;
    lk_text message = {0};
    lk_text_printf(&message, "%s%s", lk_driver.report.rank, words);
    if (lk_call.labels && !stack)
        lk_text_printf(&message, "; within \"%s\"", lk_call.labels);
    /* Part of the key, so that an accepted finding cannot absorb one that is not. */
    const bool allowed = is_allowed(kind, lk_text_string(&message));
    const char *test = stack ? stack->test : lk_test_name();
    name_test(&message, test);
    char whole_key[MESSAGE_BYTES];
    (void)snprintf(whole_key, sizeof whole_key, "finding %d %d %p %s", kind, allowed,
                   (const void *)test, key);
    lk_text frames = {0};
    if (diverted || !lk_table_find(&lk_driver.report.ledger.keys, whole_key, strlen(whole_key)))
        format_origin(stack, &frames);
    tell(whole_key, (lk_entry){LK_ENTRY_FINDING, kind, allowed, count ? count : 1,
                               lk_text_string(&message), lk_text_string(&frames)});
    lk_text_free(&frames);
    lk_text_free(&message);
}

void lk_finding_repeated(lk_finding_kind kind, const char *key, const char *message, uint64_t count)
{
    add_finding(NULL, kind, key, message, count);
}

/* Declares `message`, from the arguments after `format`. */
#define FORMAT_MESSAGE()                                                                           \
    char message[MESSAGE_BYTES];                                                                   \
    va_list args;                                                                                  \
    va_start(args, format);                                                                        \
    (void)vsnprintf(message, sizeof message, format, args);                                        \
    va_end(args)

void lk_finding(lk_finding_kind kind, const char *key, const char *format, ...)
{
    FORMAT_MESSAGE();
    add_finding(NULL, kind, key, message, 1);
}

void lk_finding_at(const lk_call_stack *stack, lk_finding_kind kind, const char *key,
                   const char *format, ...)
{
    FORMAT_MESSAGE();
    add_finding(stack, kind, key, message, 1);
}

void lk_cannot_judge(const char *format, ...)
{
    FORMAT_MESSAGE();
    lk_report_start();
    lk_text whole = {0};
    lk_text_printf(&whole, "%s", message);
    name_test(&whole, lk_test_name());
    lk_must(!whole.failed);
    tell(whole.data, (lk_entry){LK_ENTRY_UNSUPPORTED, 0, 0, 1, whole.data, ""});
    lk_text_free(&whole);
}

bool lk_report_is_traced(void)
{
    return lk_driver.report.reporting && is_traced;
}

bool lk_report_trace(const char *line, size_t length)
{
    if (lk_report_is_traced()) {
        lk_report_folder_append(&lk_driver.report.trace, line, length);
        lk_report_folder_append(&lk_driver.report.trace, "\n", 1);
    }
    return lk_driver.report.reporting;
}

lk_mock_record lk_report_view(void)
{
    return lk_ledger_view(&lk_driver.report.ledger, lk_driver.counts);
}
