#include "control/report_tail.h"

#include "trace/journal.h"

#include <errno.h>
#include <unistd.h>

typedef struct lk_tailed_report {
    unsigned process;
    long offset; /* of its first line that has not been read */
    bool ended;
} report;

/* False at the padding, and at a line that is still being written. */
static bool read_line(FILE *file, lk_text *line)
{
    line->length = 0;
    int next;
    while ((next = getc_unlocked(file)) > 0 && next != '\n')
        lk_text_append(line, &(char){(char)next}, 1);
    lk_must(!line->failed);
    return next == '\n' && line->length > 0;
}

static lk_status read_on(report *from, const char *folder, lk_ledger *ledger, lk_error *err)
{
    lk_path path;
    LK_TRY(lk_journal_path(&path, folder, from->process, "report", err));
    FILE *file = fopen(path.text, "re");
    if (!file)
        return lk_fail(err, LK_ERR_IO, "cannot open %s: %s", path.text, strerror(errno));
    lk_text line = {0};
    bool sound = fseek(file, from->offset, SEEK_SET) == 0;
    while (sound && read_line(file, &line)) {
        from->ended |= strcmp(line.data, LK_REPORT_END) == 0;
        sound = from->offset == 0 || from->ended || lk_ledger_replay(ledger, line.data);
        from->offset += (long)line.length + 1;
    }
    lk_text_free(&line);
    (void)fclose(file);
    return sound ? LK_OK
                 : lk_fail(err, LK_ERR_INPUT, "%s: the mock's report is damaged", path.text);
}

lk_status lk_report_tail_read(lk_report_tail *tail, const char *folder, lk_ledger *ledger,
                              lk_error *err)
{
    for (;;) {
        lk_path path;
        LK_TRY(lk_journal_path(&path, folder, tail->processes + 1, "report", err));
        if (access(path.text, F_OK) != 0)
            break;
        LK_PUSH(tail->unfinished, (report){.process = ++tail->processes});
    }
    for (size_t i = 0; i < tail->unfinished.count;) {
        report *each = &tail->unfinished.items[i];
        LK_TRY(read_on(each, folder, ledger, err));
        if (each->ended)
            *each = tail->unfinished.items[--tail->unfinished.count];
        else
            i++;
    }
    return LK_OK;
}
