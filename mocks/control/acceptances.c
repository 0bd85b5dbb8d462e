#include "control/acceptances.h"

#include "control/test_names.h"
#include "trace/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <lockstep/text.h>
#include <unistd.h>

static lk_status path_in(const char *folder, lk_path *path, lk_error *err)
{
    return lk_path_format(path, err, "%s/accepted", folder);
}

/* A line is "KIND TEST PATTERN", between tabs. */
static lk_status take_line(char *line, void *state, lk_error *err)
{
    lk_acceptances *all = state;
    const char *kind = strsep(&line, "\t"), *test = strsep(&line, "\t");
    if (!line)
        return lk_fail(err, LK_ERR_INPUT, "the list of accepted findings is damaged");
    lk_suppression rule;
    LK_TRY(lk_finding_kind_parse(kind, &rule.kind, err));
    rule.pattern = lk_duplicate(line, strlen(line) + 1);
    lk_table_entry *known = lk_table_at(&all->tests, test);
    if (!known->value) {
        LK_PUSH(all->rules, (lk_suppressions){0});
        known->value = all->rules.count;
    }
    LK_PUSH(all->rules.items[known->value - 1], rule);
    return LK_OK;
}

/* One write, so that the lines of several processes do not mix. */
static lk_status append(const char *folder, const lk_text *line, lk_error *err)
{
    lk_path path;
    LK_TRY(path_in(folder, &path, err));
    const int file = open(path.text, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    const bool written =
        file >= 0 && write(file, line->data, line->length) == (ssize_t)line->length;
    const int cause = errno;
    if (file >= 0)
        close(file);
    return written ? LK_OK
                   : lk_fail(err, LK_ERR_IO, "cannot write %s: %s", path.text, strerror(cause));
}

lk_status lk_acceptances_add(lk_acceptances *all, const char *folder, const char *test,
                             lk_finding_kind kind, const char *pattern, lk_error *err)
{
    if (strchr(pattern, '\n'))
        return lk_fail(err, LK_ERR_ARGUMENT, "a pattern is one line, as a finding is");
    lk_text line = {0};
    lk_text_printf(&line, "%s\t%s\t%s\n", lk_finding_kind_name(kind), test, pattern);
    lk_must(!line.failed);
    lk_status status = append(folder, &line, err);
    line.data[line.length - 1] = '\0';
    if (status == LK_OK)
        status = take_line(line.data, all, err);
    lk_text_free(&line);
    return status;
}

lk_status lk_acceptances_read(lk_acceptances *all, const char *folder, lk_error *err)
{
    lk_path path;
    LK_TRY(path_in(folder, &path, err));
    return access(path.text, F_OK) == 0 ? lk_journal_read(&path, take_line, all, err) : LK_OK;
}

bool lk_acceptances_hold(const lk_acceptances *all, lk_finding_kind kind, const char *message)
{
    const char *test = lk_finding_test(message);
    const lk_table_entry *known = lk_table_find(&all->tests, test, strlen(test));
    return known && lk_suppressions_accept(&all->rules.items[known->value - 1], kind, message);
}

void lk_acceptances_free(lk_acceptances *all)
{
    for (size_t i = 0; i < all->rules.count; i++)
        lk_suppressions_free(&all->rules.items[i]);
    LK_LIST_FREE(all->rules);
    lk_table_clear(&all->tests);
}

void lk_acceptances_remove(const char *folder)
{
    lk_path path;
    if (path_in(folder, &path, NULL) == LK_OK)
        unlink(path.text);
}
