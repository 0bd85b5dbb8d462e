/* Finds the first difference between two traces. */
#include "trace/lines.h"
#include "trace/matching.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <lockstep/text.h>
#include <lockstep/trace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    MAX_LINE_BYTES = 1 << 20,
    CONTEXT_LINES = 3,
    SHOWN_BYTES = 400, /* of each line in a message */
};

/* The operations of a file or of a record, one at a time. */
typedef struct {
    const char *path;
    gzFile file;
    char *buffer;
    const lk_mock_record *record;
    uint64_t number;  /* of the line last read */
    const char *line; /* NULL at the end */
    bool from_gpu;
    char query[64]; /* the line before, if that was optional */
} source;

static lk_status read_file_line(source *in, lk_error *err)
{
    char *line = gzgets(in->file, in->buffer, MAX_LINE_BYTES);
    int cause = Z_OK;
    const char *why = gzerror(in->file, &cause);
    if (cause != Z_OK)
        return lk_fail(err, LK_ERR_INPUT, "cannot read the trace %s", why);
    in->line = line;
    if (!line)
        return LK_OK;
    in->number++;
    size_t length = strlen(line);
    if (length == 0 || (line[length - 1] != '\n' && !gzeof(in->file)))
        return lk_fail(err, LK_ERR_INPUT, "%s, line %" PRIu64 ": %s", in->path, in->number,
                       length == MAX_LINE_BYTES - 1
                           ? "longer than the limit of 1 MiB"
                           : "NUL bytes, as UTF-16 has; save the trace as UTF-8");
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    if (in->number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0)
        in->line += 3;
    in->line += strspn(in->line, " \t");
    if (strchr(in->line, '\r'))
        return lk_fail(err, LK_ERR_INPUT,
                       "%s, line %" PRIu64
                       ": lines end in a bare CR; save the trace with LF or CRLF",
                       in->path, in->number);
    return LK_OK;
}

static lk_status advance(source *in, lk_error *err)
{
    if (in->record) {
        in->line = in->number < in->record->op_count ? in->record->ops[in->number++].line : NULL;
        return LK_OK;
    }
    in->query[0] = '\0';
    if (lk_line_is_optional(in->line, false))
        (void)snprintf(in->query, sizeof in->query, "%s", in->line);
    do {
        LK_TRY(read_file_line(in, err));
        in->from_gpu |= in->line && strcmp(in->line, LK_TRACE_FROM_GPU) == 0;
    } while (in->line && (in->line[0] == '\0' || in->line[0] == '#'));
    return LK_OK;
}

static lk_status open_file(source *in, lk_error *err)
{
    static const char title[] = "lockstep-trace ";
    in->file = gzopen(in->path, "rbe");
    if (!in->file)
        return lk_fail(err, LK_ERR_IO, "cannot open the trace %s: %s", in->path, strerror(errno));
    in->buffer = malloc(MAX_LINE_BYTES);
    if (!in->buffer)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", in->path);
    LK_TRY(advance(in, err));
    if (!in->line || strncmp(in->line, title, strlen(title)) != 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is not a trace: its first line must be '%s%d'",
                       in->path, title, LK_TRACE_VERSION);
    const char *version = in->line + strlen(title);
    char *end = NULL;
    if (strtol(version, &end, 10) != LK_TRACE_VERSION || *end)
        return lk_fail(err, LK_ERR_INPUT,
                       "%s is a trace of version %.20s, and this Lockstep reads version %d",
                       in->path, version, LK_TRACE_VERSION);
    return LK_OK;
}

static void close_source(source *in)
{
    if (in->file)
        gzclose(in->file);
    free(in->buffer);
}

/* Long lines are shown from a little before the byte where they part. */
static size_t first_shown(const char *a, const char *b)
{
    size_t same = 0;
    while (a && b && a[same] && a[same] == b[same])
        same++;
    return same > SHOWN_BYTES - 60 ? same - 120 : 0;
}

static void show(lk_text *text, const char *before, const char *line, size_t from,
                 const char *after)
{
    char *plain = strdup(line ? line : "(the end of the trace)");
    if (!plain)
        return;
    lk_line_drop_former(plain);
    from = strnlen(plain, from);
    lk_text_printf(text, "%s%s%.*s%s%s", before, from ? "..." : "", SHOWN_BYTES, plain + from,
                   strlen(plain + from) > SHOWN_BYTES ? "..." : "", after);
    free(plain);
}

static lk_status show_side(lk_text *text, const char *mark, source *in, size_t from, lk_error *err)
{
    show(text, mark, in->line, from, "\n");
    for (int i = 1; i < CONTEXT_LINES && in->line; i++) {
        LK_TRY(advance(in, err));
        show(text, mark, in->line, 0, "\n");
    }
    return LK_OK;
}

typedef char shown_line[SHOWN_BYTES + 2];

static lk_status describe(source *expected, source *found, shown_line recent[CONTEXT_LINES],
                          lk_trace_difference *out, lk_error *err)
{
    const size_t from = first_shown(expected->line, found->line);
    out->differs = true;
    out->line = expected->number + !expected->line;
    lk_text text = {0};
    lk_text_printf(&text, "%s, line %" PRIu64, expected->path, out->line);
    show(&text, ": expected ", expected->line, from, "");
    show(&text, ", but found ", found->line, from, "");
    if (!*out->summary)
        (void)snprintf(out->summary, sizeof out->summary, "%s", lk_text_string(&text));
    lk_text_free(&text);

    const uint64_t agreed = out->operations;
    for (uint64_t i = agreed > CONTEXT_LINES ? agreed - CONTEXT_LINES : 0; i < agreed; i++)
        show(&text, "  ", recent[i % CONTEXT_LINES], 0, "\n");
    lk_status status = show_side(&text, "- ", expected, from, err);
    if (status == LK_OK)
        status = show_side(&text, "+ ", found, from, err);
    (void)snprintf(out->context, sizeof out->context, "%s", lk_text_string(&text));
    lk_text_free(&text);
    return status;
}

/* A query may have been matched with the very wait that follows it. */
static bool is_optional(const source *in, bool mixed)
{
    return lk_line_is_optional(in->line, mixed) ||
           (*in->query && lk_lines_match(in->query, in->line, mixed) == LK_LINES_AGREE);
}

/* Passes over what one side may have and the other lack, and then compares the lines in hand. */
static lk_status align(source *expected, source *found, lk_line_match *match, lk_error *err)
{
    for (;;) {
        const bool mixed = expected->from_gpu != found->from_gpu;
        *match = lk_lines_match(expected->line, found->line, mixed);
        if (*match != LK_LINES_DIFFER)
            return LK_OK;
        if (is_optional(found, mixed))
            LK_TRY(advance(found, err));
        else if (is_optional(expected, mixed))
            LK_TRY(advance(expected, err));
        else
            return LK_OK;
    }
}

static void name_launch(const source *expected, uint64_t launch, lk_trace_difference *out)
{
    const char *name = strchr(expected->line, ' '), *end = strstr(expected->line, " stream=");
    (void)snprintf(out->summary, sizeof out->summary,
                   "%s, line %" PRIu64 ": launch %" PRIu64
                   ", of%.*s, wrote other values; `lockstep diff` finds the element",
                   expected->path, expected->number, launch, end ? (int)(end - name) : 0, name);
}

static lk_status walk(source *expected, source *found, lk_trace_difference *out, lk_error *err)
{
    shown_line recent[CONTEXT_LINES] = {0};
    LK_TRY(open_file(expected, err));
    if (!found->record)
        LK_TRY(open_file(found, err));
    for (uint64_t launches = 0;; out->operations++) {
        LK_TRY(advance(expected, err));
        LK_TRY(advance(found, err));
        lk_line_match match;
        LK_TRY(align(expected, found, &match, err));
        if (!expected->line && !found->line)
            return LK_OK;
        launches += expected->line && lk_line_is_launch(expected->line);
        if (expected->line && match == LK_LINES_DIFFER_IN_VALUES)
            name_launch(expected, launches, out);
        if (match != LK_LINES_AGREE || !expected->line)
            return describe(expected, found, recent, out, err);
        (void)snprintf(recent[out->operations % CONTEXT_LINES], sizeof(shown_line), "%s",
                       expected->line);
    }
}

static lk_status compare(const char *path, source found, lk_trace_difference *out, lk_error *err)
{
    *out = (lk_trace_difference){0};
    source expected = {.path = path};
    const lk_status status = walk(&expected, &found, out, err);
    close_source(&expected);
    close_source(&found);
    return status;
}

lk_status lk_trace_compare(const char *expected_path, const char *found_path,
                           lk_trace_difference *out, lk_error *err)
{
    return compare(expected_path, (source){.path = found_path}, out, err);
}

lk_status lk_trace_compare_record(const char *expected_path, const lk_mock_record *record,
                                  lk_trace_difference *out, lk_error *err)
{
    return compare(expected_path, (source){.record = record}, out, err);
}

static lk_status find_values(source *in, bool *has_values, lk_error *err)
{
    LK_TRY(open_file(in, err));
    while (in->line && !lk_line_has_values(in->line))
        LK_TRY(advance(in, err));
    *has_values = in->line != NULL;
    return LK_OK;
}

lk_status lk_trace_has_values(const char *path, bool *has_values, lk_error *err)
{
    source in = {.path = path};
    *has_values = false;
    const lk_status status = find_values(&in, has_values, err);
    close_source(&in);
    return status;
}
