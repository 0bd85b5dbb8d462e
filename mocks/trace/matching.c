#include "trace/matching.h"

#include "trace/lines.h"

#include <internal/convert.h>

typedef struct {
    const char *start; /* NULL if the line has no such part */
    size_t length;
} part;

/* Labels and names stand in a comment at the end, which is in none of these. */
typedef struct {
    part operation, former, reads, writes, values, changes;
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
    take_last(&all.operation, &LK_TRACE_FORMER[1], &all.former);
    return all;
}

static bool is_same(part one, part other)
{
    return one.length == other.length &&
           (one.length == 0 || memcmp(one.start, other.start, one.length) == 0);
}

/* A long structure shows a checksum, and the words that look like the host's addresses. Its padding
 * may have a part in both, and holds other leftovers under another driver. */
static size_t leftovers_at(const char *word)
{
    const size_t rest = strcspn(word, "{}");
    if ((word[-1] != '{' && word[-1] != ',') || word[rest] != '}' || !memmem(word, rest, "sum:", 4))
        return 0;
    return lk_starts_with(word, "host,")  ? strlen("host,")
           : lk_starts_with(word, "sum:") ? rest
                                          : 0;
}

static bool is_same_but_for_padding(part one, part other)
{
    const char *a = one.start, *b = other.start, *a_end = a + one.length, *b_end = b + other.length;
    while (a < a_end && b < b_end) {
        const size_t in_a = a > one.start && strchr("hs", *a) ? leftovers_at(a) : 0;
        const size_t in_b = b > other.start && strchr("hs", *b) ? leftovers_at(b) : 0;
        if (!in_a && !in_b && *a++ != *b++)
            return false;
        a += in_a;
        b += in_b;
    }
    return a == a_end && b == b_end;
}

static bool is_same_work(part one, part other, bool mixed)
{
    return is_same(one, other) || (mixed && is_same_but_for_padding(one, other));
}

/* Whether `stored` is the launch with its former arguments. */
static bool is_former(part stored, const parts *launch, bool mixed)
{
    const char *line = launch->operation.start;
    const char *args = launch->former.start ? memrchr(line, '=', launch->operation.length) : NULL;
    const size_t head = args ? (size_t)(args + 1 - line) : 0, key = strlen(LK_TRACE_FORMER);
    return args && stored.length > head && memcmp(stored.start, line, head) == 0 &&
           is_same_work((part){stored.start + head, stored.length - head},
                        (part){launch->former.start + key, launch->former.length - key}, mixed);
}

lk_line_match lk_lines_match(const char *one, const char *other, bool mixed)
{
    if (!one || !other)
        return one == other ? LK_LINES_AGREE : LK_LINES_DIFFER;
    const parts a = split(one), b = split(other);
    if (!(is_same_work(a.operation, b.operation, mixed) || is_former(a.operation, &b, mixed) ||
          is_former(b.operation, &a, mixed)) ||
        !(mixed || (is_same(a.reads, b.reads) && is_same(a.writes, b.writes))))
        return LK_LINES_DIFFER;
    const bool same_values = a.values.start && b.values.start     ? is_same(a.values, b.values)
                             : a.changes.start && b.changes.start ? is_same(a.changes, b.changes)
                                                                  : true;
    return same_values ? LK_LINES_AGREE : LK_LINES_DIFFER_IN_VALUES;
}

/* A GPU does not show where one call of a library ends and the next begins. */
bool lk_line_is_optional(const char *line, bool mixed)
{
    return line &&
           ((mixed && (lk_starts_with(line, "call ") || strstr(line, LK_TRACE_IN_LIBRARY))) ||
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
