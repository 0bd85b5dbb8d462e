#include "control/report_folder.h"

#include "control/options.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void lk_give_up(const char *what, const char *why)
{
    dprintf(STDERR_FILENO, "lockstep: %s: %s\n", what, why);
    lk_mock_tell_launcher(what, why);
    _exit(3);
}

void lk_report_folder_append(lk_journal *journal, const char *bytes, size_t count)
{
    if (!lk_journal_append(journal, bytes, count))
        lk_give_up(journal->path.text, strerror(errno));
}

static lk_path file_of(const char *folder, unsigned process, const char *extension)
{
    lk_path path;
    lk_error err;
    if (lk_journal_path(&path, folder, process, extension, &err) != LK_OK)
        lk_give_up(LK_MOCK_ENV_REPORT, err.message);
    return path;
}

void lk_report_folder_open(lk_journal *journal, const char *folder, unsigned process,
                           const char *extension)
{
    const lk_path path = file_of(folder, process, extension);
    if (!lk_journal_create(journal, &path))
        lk_give_up(path.text, strerror(errno));
}

unsigned lk_report_folder_join(const char *folder, lk_journal *entries, lk_journal *trace,
                               lk_counters **counts)
{
    unsigned process = 1;
    lk_path path = file_of(folder, process, "report");
    while (!lk_journal_create(entries, &path)) {
        if (errno != EEXIST)
            lk_give_up(path.text, strerror(errno));
        path = file_of(folder, ++process, "report");
    }
    lk_report_folder_open(trace, folder, process, "trace");
    path = file_of(folder, process, "counts");
    *counts = lk_journal_map(&path, 0, sizeof **counts);
    if (!*counts)
        lk_give_up(path.text, strerror(errno));
    (*counts)->process_id = (uint64_t)getpid();
    lk_report_folder_append(entries, LK_REPORT_BEGIN "\n", sizeof LK_REPORT_BEGIN);
    return process;
}
