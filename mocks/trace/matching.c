#include "trace/matching.h"

#include <internal/convert.h>

typedef struct {
    const char *start; /* NULL if the line has no such part */
    size_t length;
} part;

/* Labels and names stand in a comment at the end, which is in none of these. */
typedef struct {
    part operation, reads, writes, values, changes;
} parts;

/* Moves the last word of the operation into `field`, if it starts with `key`. */
static void take_last(part *operation, const char *key, part *field)
{
    const char *word = memrchr(operation->start, ' ', operation->length);
    if (!word || !lk_starts_with(word + 1, key))
        return;
    *field = (part){word, operation->length - (size_t)(word - operation->start)};
    operation->length -= field->length;
}

static parts split(const char *line)
{
    const char *comment = strstr(line, " # ");
    parts all = {.operation = {line, comment ? (size_t)(comment - line) : strlen(line)}};
    take_last(&all.operation, "changes=", &all.changes);
    take_last(&all.operation, "values=", &all.values);
    take_last(&all.operation, "writes=", &all.writes);
    take_last(&all.operation, "reads=", &all.reads);
    return all;
}

static bool is_same(part one, part other)
{
    return one.length == other.length &&
           (one.length == 0 || memcmp(one.start, other.start, one.length) == 0);
}

lk_line_match lk_lines_match(const char *one, const char *other, bool mixed)
{
    if (!one || !other)
        return one == other ? LK_LINES_AGREE : LK_LINES_DIFFER;
    const parts a = split(one), b = split(other);
    if (!is_same(a.operation, b.operation) ||
        (!mixed && !(is_same(a.reads, b.reads) && is_same(a.writes, b.writes))))
        return LK_LINES_DIFFER;
    const bool same_values = a.values.start && b.values.start     ? is_same(a.values, b.values)
                             : a.changes.start && b.changes.start ? is_same(a.changes, b.changes)
                                                                  : true;
    return same_values ? LK_LINES_AGREE : LK_LINES_DIFFER_IN_VALUES;
}

/* A GPU does not show where one call of a library ends and the next begins. */
bool lk_line_is_optional(const char *line, bool mixed)
{
    return line && ((mixed && lk_starts_with(line, "call ")) ||
                    (lk_starts_with(line, "sync ") && strstr(line, LK_TRACE_QUERY)));
}

bool lk_line_is_launch(const char *line)
{
    return lk_starts_with(line, "launch ");
}

bool lk_line_has_values(const char *line)
{
    const parts all = split(line);
    return all.values.start || all.changes.start;
}
