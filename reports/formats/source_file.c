#include <lockstep/source_file.h>

#include <internal/list.h>
#include <lockstep/input.h>

#include <jansson.h>
#include <sys/stat.h>

enum { MOST_BYTES = 16 << 20, NEIGHBOURS = 2 };

lk_source_text lk_source_text_read(const char *path)
{
    lk_source_text source = {0};
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) ||
        lk_input_read(path, MOST_BYTES, &source.text, NULL) != LK_OK)
        return source;
    for (size_t at = 0, *start;
         at < source.text.length && (start = LK_APPEND(source.starts, source.count));) {
        *start = at;
        char *end = source.text.data + at + strcspn(source.text.data + at, "\r\n");
        at = (size_t)(end - source.text.data) + 1 + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';
    }
    return source;
}

void lk_source_text_free(lk_source_text *source)
{
    lk_text_free(&source->text);
    free(source->starts);
    *source = (lk_source_text){0};
}

const char *lk_source_text_line(const lk_source_text *source, size_t line)
{
    return line - 1 < source->count ? source->text.data + source->starts[line - 1] : "";
}

static json_t *add_row(json_t *rows, const lk_source_text *source, size_t line)
{
    json_t *row =
        json_pack("[Io]", (json_int_t)line, lk_result_string(lk_source_text_line(source, line)));
    return json_array_append_new(rows, row) == 0 ? row : NULL;
}

void lk_result_source(lk_result *result, const char *path, const lk_listed_line *lines,
                      size_t count)
{
    lk_source_text source = lk_source_text_read(path);
    json_t *rows = json_array();
    size_t next = 1;
    for (size_t i = 0; i < count; i++) {
        const size_t line = lines[i].line;
        if (line < next)
            continue;
        for (next = line > next + NEIGHBOURS ? line - NEIGHBOURS : next;
             next < line && next <= source.count; next++)
            add_row(rows, &source, next);
        json_t *row = add_row(rows, &source, line);
        const uint64_t counts[] = {lines[i].runs, lines[i].branches, lines[i].taken};
        for (size_t k = 0; lines[i].counted && k < LK_COUNT(counts); k++)
            json_array_append_new(row, json_integer((json_int_t)counts[k]));
        for (next = line + 1; next <= line + NEIGHBOURS && next <= source.count &&
                              (i + 1 == count || next < lines[i + 1].line);
             next++)
            add_row(rows, &source, next);
    }
    lk_result_exhibit(result, "source", path, json_pack("{so}", "lines", rows));
    lk_source_text_free(&source);
}
