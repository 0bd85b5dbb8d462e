#include "ptx/image/source_lines.h"

void lk_source_lines_free(lk_source_lines *lines)
{
    lk_line_table_free(&lines->ptx);
    lk_line_table_free(&lines->source);
}

void lk_source_lines_read(lk_source_lines *lines, lk_bytes ptx_table, lk_bytes source_table)
{
    *lines = (lk_source_lines){0};
    if (!lk_line_table_read(ptx_table, &lines->ptx) ||
        !lk_line_table_read(source_table, &lines->source) ||
        lines->ptx.sequences != lines->source.sequences)
        lk_source_lines_free(lines);
}

static bool is_after(const lk_line_row *row, const lk_line_row *other)
{
    return row->sequence != other->sequence ? row->sequence > other->sequence
                                            : row->address > other->address;
}

/* For each line of the PTX, the row of the source table that covers its first instruction. */
static void match(const lk_source_lines *lines, const char *name, const lk_line_row **of_line,
                  size_t line_count)
{
    const lk_line_row *const source = lines->source.rows.items, *const rows = lines->ptx.rows.items;
    for (size_t i = 0, next = 0; i < lines->ptx.rows.count; i++) {
        const lk_line_row *row = &rows[i];
        while (next < lines->source.rows.count && !is_after(&source[next], row))
            next++;
        const bool covers_code = i + 1 == lines->ptx.rows.count || is_after(row + 1, row);
        const bool of_text =
            !row->file || strcmp(lk_text_string(&lines->ptx.files.items[row->file - 1]), name) == 0;
        if (next && source[next - 1].sequence == row->sequence && source[next - 1].file &&
            covers_code && of_text && row->line < line_count && !of_line[row->line])
            of_line[row->line] = &source[next - 1];
    }
}

static void write_location(const lk_line_table *source, const lk_line_row *row, lk_text *ptx)
{
    lk_text_printf(ptx, ".loc %u %u 0", row->file, row->line);
    while (row->caller) {
        row = &source->rows.items[row->caller - 1];
        lk_text_printf(ptx, ", function_name inlined, inlined_at %u %u 0", row->file, row->line);
    }
}

/* The first row that is known for the lines from `at`, which has that number, to the next blank. */
static const lk_line_row *row_of_run(const char *at, const char *end, size_t number,
                                     const lk_line_row *const *of_line)
{
    for (; at < end && *at && !of_line[number]; number++)
        at += strnlen(at, (size_t)(end - at)) + 1;
    return at < end && *at ? of_line[number] : NULL;
}

void lk_source_lines_restore(const lk_source_lines *lines, const char *name, lk_bytes text,
                             lk_text *ptx)
{
    const char *at = (const char *)text.data, *const end = at + text.size;
    size_t line_count = 2;
    for (size_t i = 0; i < text.size; i++)
        line_count += !at[i];
    const lk_line_row **of_line = (const lk_line_row **)calloc(line_count, sizeof *of_line);
    if (!of_line) {
        ptx->failed = true;
        return;
    }
    match(lines, name, of_line, line_count);
    int depth = 0;
    bool after_statement = false;
    for (size_t number = 1; at < end; number++) {
        const size_t length = strnlen(at, (size_t)(end - at));
        const lk_line_row *row = !length && depth > 0 && after_statement
                                     ? row_of_run(at + 1, end, number + 1, of_line)
                                     : NULL;
        if (row)
            write_location(&lines->source, row, ptx);
        lk_text_append(ptx, at, length);
        lk_text_append(ptx, "\n", 1);
        for (size_t i = 0; i < length; i++)
            depth += (at[i] == '{') - (at[i] == '}');
        if (length)
            after_statement = memchr(at, ';', length) || strchr("{}:", at[length - 1]);
        at += length + 1;
    }
    for (size_t i = 0; i < lines->source.files.count; i++)
        if (!strpbrk(lk_text_string(&lines->source.files.items[i]), "\"\n"))
            lk_text_printf(ptx, ".file %zu \"%s\"\n", i + 1,
                           lk_text_string(&lines->source.files.items[i]));
    free((void *)of_line);
}
