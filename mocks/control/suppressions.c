#include "control/suppressions.h"

#include "control/test_names.h"

#include <ctype.h>
#include <lockstep/input.h>

enum { MAX_FILE_BYTES = 16 << 20 };

static lk_status read_line(char *line, lk_suppressions *all, lk_error *err)
{
    line += strspn(line, " \t");
    for (size_t end = strlen(line); end > 0 && isspace((unsigned char)line[end - 1]); end--)
        line[end - 1] = '\0';
    if (*line == '\0' || *line == '#')
        return LK_OK;

    /* A colon may follow the kind, as it does where the mock prints a finding. */
    char *kind_end = line + strcspn(line, " \t:");
    const char *pattern = kind_end + strspn(kind_end, " \t:");
    lk_suppression rule = {.pattern = lk_duplicate(pattern, strlen(pattern) + 1)};
    *kind_end = '\0';
    const lk_status status = lk_finding_kind_parse(line, &rule.kind, err);
    LK_PUSH(*all, rule);
    return status;
}

lk_status lk_suppressions_read(const char *path, lk_suppressions *out, lk_error *err)
{
    *out = (lk_suppressions){0};
    if (!path || !*path)
        return LK_OK;
    lk_text text = {0};
    lk_status status = lk_input_read(path, MAX_FILE_BYTES, &text, err);
    char *rest = text.data;
    const char *line_end = rest && !strchr(rest, '\n') ? "\r" : "\n";
    for (size_t number = 1; rest && status == LK_OK; number++) {
        status = read_line(strsep(&rest, line_end), out, err);
        if (status != LK_OK) {
            lk_error_prefix(err, "%s, line %zu", path, number);
            lk_suppressions_free(out);
        }
    }
    lk_text_free(&text);
    return status;
}

/* The pieces between the stars must appear in order; the earliest match of each is the best. */
static bool holds(const char *message, const char *pattern)
{
    const char *end = message + lk_finding_length(message);
    while (*pattern) {
        const size_t piece = strcspn(pattern, "*");
        message = memmem(message, (size_t)(end - message), pattern, piece);
        if (!message)
            return false;
        message += piece;
        pattern += piece + (pattern[piece] == '*');
    }
    return true;
}

bool lk_suppressions_accept(const lk_suppressions *all, lk_finding_kind kind, const char *message)
{
    for (size_t i = 0; i < all->count; i++)
        if (all->items[i].kind == kind && holds(message, all->items[i].pattern))
            return true;
    return false;
}

void lk_suppressions_free(lk_suppressions *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].pattern);
    LK_LIST_FREE(*all);
}
