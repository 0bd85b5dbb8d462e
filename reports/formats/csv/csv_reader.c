/* Finds the header and cuts a CSV file into rows. libcsv is fed one line at a time, which gives
 * every row its line number and lets titles, which need not be valid CSV, be passed over. */
#include "csv_private.h"

#include <internal/list.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TITLE_BYTES = 32 << 20 };

static bool reserve(lk_csv_row *row, size_t bytes, size_t fields)
{
    return bytes <= LK_CSV_MAX_ROW_BYTES && fields <= LK_CSV_MAX_FIELDS &&
           LK_RESERVE(row->text, row->capacity, bytes) &&
           LK_RESERVE(row->starts, row->slots, fields);
}

static void on_field(void *field, size_t length, void *context)
{
    lk_csv *csv = context;
    lk_csv_row *row = &csv->row;
    const size_t size = row->size + length + 1;
    if (!reserve(row, size, row->count + 1)) {
        csv->row_too_big = true;
        return;
    }
    if (length > 0)
        memcpy(row->text + row->size, field, length);
    row->text[size - 1] = '\0';
    row->starts[row->count++] = row->size;
    row->size = size;
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    ((lk_csv *)context)->row_ended = true;
}

static int never_a_space(unsigned char c)
{
    (void)c;
    return 0;
}

static void start_row(lk_csv *csv)
{
    csv->row.size = csv->row.count = 0;
    csv->row_ended = csv->row_too_big = false;
    csv->row_line = csv->lines.number;
}

static bool feed(lk_csv *csv, lk_line line)
{
    return csv_parse(&csv->parser, line.text, line.length, on_field, on_row_end, csv) ==
               line.length &&
           csv_parse(&csv->parser, "\n", 1, on_field, on_row_end, csv) == 1;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

/* Without quotes there is nothing to parse, and memchr is several times as fast as libcsv. */
static void split(lk_csv *csv, lk_line line)
{
    for (const char *at = line.text, *const end = at + line.length; at <= end;) {
        const char *stop = memchr(at, csv->separator, (size_t)(end - at)) ?: end, *next = stop + 1;
        while (csv->padded && at < stop && is_space(*at))
            at++;
        while (csv->padded && at < stop && is_space(stop[-1]))
            stop--;
        on_field((void *)at, (size_t)(stop - at), csv);
        at = next;
    }
}

static void split_at_blanks(lk_csv *csv, lk_line line)
{
    for (const char *at = line.text, *const end = at + line.length; at < end; at++) {
        if (is_space(*at))
            continue;
        const char *quote = *at == '"' ? memchr(at + 1, '"', (size_t)(end - at - 1)) : NULL;
        const char *start = quote ? at + 1 : at;
        for (at = quote ?: at; !quote && at < end && !is_space(*at);)
            at++;
        on_field((void *)start, (size_t)(at - start), csv);
    }
}

/* Whether a field after the first has only the characters of a number. */
static bool has_later_number(const lk_csv *csv, lk_line line)
{
    bool may_be = false, digits = false;
    for (const char *at = line.text; at < line.text + line.length; at++) {
        if (*at == csv->separator && may_be && digits)
            return true;
        may_be = *at == csv->separator || (may_be && strchr("0123456789+-.,eE \"", *at));
        digits = *at != csv->separator && (digits || (*at >= '0' && *at <= '9'));
    }
    return may_be && digits;
}

/* False if the line needs libcsv. */
static bool cut_simply(lk_csv *csv, lk_line line)
{
    size_t first = 0;
    while (csv->has_comments && first < line.length && line.text[first] == ' ')
        first++;
    /* A spreadsheet's #N/A and its kin are values, and so is a row that is called "% error". */
    const char *text = line.text + first;
    csv->is_comment =
        csv->has_comments && first < line.length && (*text == '#' || *text == '%') &&
        !(line.length - first >= 4 &&
          (!memcmp(text, "#N/A", 4) || !memcmp(text, "#NUM", 4) || !memcmp(text, "#DIV", 4))) &&
        !(csv->past_comments && csv->separator != ' ' && has_later_number(csv, line));
    csv->past_comments |= !csv->is_comment && first < line.length;
    if (csv->is_comment)
        on_field((void *)text, line.length - first, csv);
    else if (csv->separator == ' ')
        split_at_blanks(csv, line);
    else if (!memchr(line.text, '"', line.length))
        split(csv, line);
    else
        return false;
    return true;
}

/* Parses the row that begins with `line`, taking more lines while a quoted field is open. */
static lk_status parse_row(lk_csv *csv, lk_line line, lk_error *err)
{
    const char *path = csv->lines.path;
    start_row(csv);
    if (cut_simply(csv, line) && !csv->row_too_big)
        return LK_OK;
    for (size_t bytes = line.length; !csv->row_too_big && bytes <= LK_CSV_MAX_ROW_BYTES;
         bytes += line.length + 1) {
        /* The hook that stops libcsv from trimming costs a call per byte, so only lines that
         * could be trimmed get it. */
        const bool keep =
            !csv->padded && (memchr(line.text, ' ', line.length) ||
                             (csv->separator != '\t' && memchr(line.text, '\t', line.length)));
        csv_set_space_func(&csv->parser, keep ? never_a_space : NULL);
        if (!feed(csv, line))
            return csv_error(&csv->parser) == CSV_EPARSE
                       ? lk_fail(err, LK_ERR_INPUT, "%s, line %zu: misplaced quote in field %zu",
                                 path, csv->lines.number, csv->row.count + 1)
                       : lk_fail(err, LK_ERR_MEMORY, "no memory for a row of %s", path);
        if (csv->row_too_big)
            break;
        if (csv->row_ended)
            return LK_OK;
        LK_TRY(lk_line_reader_next(&csv->lines, &line, err));
        if (!line.text)
            return lk_fail(err, LK_ERR_INPUT,
                           "%s, line %zu: the quote in field %zu is never closed; is the file "
                           "truncated?",
                           path, csv->row_line, csv->row.count + 1);
    }
    return lk_fail(err, LK_ERR_INPUT, "%s, line %zu: a row may hold at most %d fields and %d MiB",
                   path, csv->row_line, LK_CSV_MAX_FIELDS, LK_CSV_MAX_ROW_BYTES >> 20);
}

static bool is_blank(const lk_csv_row *row)
{
    for (size_t i = 0; i < row->size; i++)
        if (row->text[i] != '\0' && row->text[i] != ' ' && row->text[i] != '\t')
            return false;
    return true;
}

lk_status lk_csv_next(lk_csv *csv, bool *found, lk_error *err)
{
    *found = false;
    do {
        lk_line line;
        LK_TRY(lk_line_reader_next(&csv->lines, &line, err));
        if (!line.text)
            return LK_OK;
        LK_TRY(parse_row(csv, line, err));
    } while (is_blank(&csv->row));
    *found = true;
    return LK_OK;
}

/* How many of the header's names `line` holds, when split leniently at `separator`. */
static size_t count_names(lk_csv *csv, lk_line line, char separator, lk_csv_header header)
{
    csv_set_delim(&csv->parser, (unsigned char)separator);
    start_row(csv);
    (void)feed(csv, line);
    (void)csv_fini(&csv->parser, on_field, on_row_end, csv);
    size_t names = 0;
    for (size_t i = 0; i < header.count; i++)
        names += lk_csv_row_find(&csv->row, header.names[i]) != LK_CSV_NO_COLUMN;
    return names;
}

/* The separator with which `line` is the header, or 0. */
static char header_separator(lk_csv *csv, lk_line line, lk_csv_header header)
{
    char best = 0;
    size_t most = header.needed - 1;
    for (const char *separator = ",;\t|"; *separator; separator++) {
        if (*separator != ',' && !memchr(line.text, *separator, line.length))
            continue;
        const size_t names = count_names(csv, line, *separator, header);
        if (names > most) {
            most = names;
            best = *separator;
        }
    }
    return best;
}

static bool is_padded(lk_line line, char separator)
{
    for (size_t i = 0; i < line.length; i++)
        if (line.text[i] == ' ' && (i == 0 || i + 1 == line.length ||
                                    line.text[i - 1] == separator || line.text[i + 1] == separator))
            return true;
    return false;
}

static lk_status find_header(lk_csv *csv, lk_csv_header header, lk_error *err)
{
    lk_line line;
    size_t bytes = 0;
    while (bytes < MAX_TITLE_BYTES && csv->lines.number <= LK_CSV_MAX_TITLE_LINES) {
        LK_TRY(lk_line_reader_next(&csv->lines, &line, err));
        if (!line.text)
            break;
        bytes += line.length;
        csv->separator = header_separator(csv, line, header);
        if (!csv->separator)
            continue;
        csv->padded = is_padded(line, csv->separator);
        csv_set_delim(&csv->parser, (unsigned char)csv->separator);
        (void)csv_set_opts(&csv->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
        LK_TRY(parse_row(csv, line, err));
        return lk_csv_take_header(csv, err);
    }
    if (bytes == 0)
        return lk_fail(err, LK_ERR_INPUT, "%s is empty", csv->lines.path);
    return lk_fail(err, LK_ERR_INPUT, "%s: none of its first %zu lines is a CSV header with %s%s%s",
                   csv->lines.path, csv->lines.number, header.names[0],
                   header.needed > 1 ? " and " : "", header.needed > 1 ? header.names[1] : "");
}

lk_status lk_csv_take_header(lk_csv *csv, lk_error *err)
{
    const lk_csv_row *row = &csv->row;
    if (row->count == 0 || !reserve(&csv->header, row->size, row->count))
        return lk_fail(err, LK_ERR_MEMORY, "cannot keep the header of %s", csv->lines.path);
    memcpy(csv->header.text, row->text, row->size);
    memcpy(csv->header.starts, row->starts, row->count * sizeof *row->starts);
    csv->header.size = row->size;
    csv->header.count = row->count;
    csv->width = lk_csv_filled_count(csv);
    return LK_OK;
}

static lk_status create(lk_line_reader *lines, lk_csv **out, lk_error *err)
{
    lk_csv *csv = *out = calloc(1, sizeof *csv);
    if (!csv)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to read %s", lines->path);
    csv->lines = *lines;
    *lines = (lk_line_reader){0};
    (void)csv_init(&csv->parser, 0);
    csv_set_blk_size(&csv->parser, 1 << 16);
    return LK_OK;
}

lk_status lk_csv_open_lines(lk_line_reader *lines, lk_csv_header header, lk_csv **out,
                            lk_error *err)
{
    *out = NULL;
    if (header.needed == 0 || header.needed > header.count)
        return lk_fail(err, LK_ERR_ARGUMENT, "a header cannot hold %zu of %zu names", header.needed,
                       header.count);
    lk_csv *csv;
    LK_TRY(create(lines, &csv, err));
    const lk_status status = find_header(csv, header, err);
    if (status == LK_OK)
        *out = csv;
    else
        lk_csv_close(csv);
    return status;
}

lk_status lk_csv_open_plain(lk_line_reader *lines, char separator, lk_csv **out, lk_error *err)
{
    LK_TRY(create(lines, out, err));
    lk_csv *csv = *out;
    csv->separator = separator;
    csv->padded = csv->has_comments = true;
    csv_set_delim(&csv->parser, (unsigned char)separator);
    (void)csv_set_opts(&csv->parser, CSV_REPALL_NL);
    return LK_OK;
}

bool lk_csv_is_comment(const lk_csv *csv)
{
    return csv->is_comment;
}

lk_status lk_csv_open(const char *path, lk_csv_header header, lk_csv **out, lk_error *err)
{
    *out = NULL;
    lk_line_reader lines;
    lk_status status = lk_line_reader_open(&lines, path, err);
    if (status == LK_OK)
        status = lk_csv_open_lines(&lines, header, out, err);
    lk_line_reader_close(&lines);
    return status;
}

void lk_csv_close(lk_csv *csv)
{
    if (!csv)
        return;
    lk_line_reader_close(&csv->lines);
    csv_free(&csv->parser);
    free(csv->header.text);
    free(csv->header.starts);
    free(csv->row.text);
    free(csv->row.starts);
    free(csv);
}
