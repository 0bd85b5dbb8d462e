#include "lcov.h"

#include <internal/convert.h>
#include <lockstep/file.h>
#include <lockstep/input.h>
#include <lockstep/source_file.h>

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#define OWN_SECTION "TN:lockstep"
#define INLINED "inlined_at_line_"
#define SECTION_END "end_of_record"

enum { MOST_BYTES = 1 << 30 };

static lk_status no_memory(lk_error *err)
{
    return lk_fail(err, LK_ERR_MEMORY, "no memory for the coverage");
}

static uint64_t version_of(const char *path)
{
    lk_source_text source = lk_source_text_read(path);
    const uint64_t version = source.count ? lk_hash(source.text.data, source.text.length) : 0;
    lk_source_text_free(&source);
    return version;
}

/* A compiler may spell the path of one file in many ways. */
static lk_lcov_source *source_named(lk_lcov *lcov, const char *path)
{
    const lk_table_entry *known = lk_table_find(&lcov->paths, path, strlen(path));
    if (known && known->value)
        return &lcov->sources.items[known->value - 1];
    lk_path real;
    const char *plain = realpath(path, real.text) ?: path;
    lk_table_entry *entry = lk_table_add(&lcov->paths, plain, strlen(plain));
    if (!entry || !LK_RESERVE(lcov->sources.items, lcov->sources.capacity, lcov->sources.count + 1))
        return NULL;
    if (!entry->value) {
        lcov->sources.items[lcov->sources.count++] =
            (lk_lcov_source){entry->key, .version = version_of(plain)};
        entry->value = lcov->sources.count;
    }
    const uint64_t number = entry->value;
    entry = lk_table_add(&lcov->paths, path, strlen(path));
    if (entry)
        entry->value = number;
    return &lcov->sources.items[number - 1];
}

lk_status lk_lcov_add(lk_lcov *lcov, const char *path, lk_lcov_count count, lk_error *err)
{
    lk_lcov_source *source = source_named(lcov, path);
    const lk_table_entry *name = lk_table_add(&lcov->names, count.name, strlen(count.name));
    if (!source || !name ||
        !LK_RESERVE(source->counts.items, source->counts.capacity, source->counts.count + 1))
        return no_memory(err);
    count.name = name->key;
    source->counts.items[source->counts.count++] = count;
    return LK_OK;
}

typedef struct {
    lk_lcov *lcov;
    bool in_section, own, stale;
    const char *source;
    lk_table functions; /* the line of each */
} reader;

/* Reads so many numbers between commas, and returns what follows them; NULL if they are not there.
 */
static const char *read_numbers(const char *at, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end = (char *)at + 1;
        if (*at != '-' && !isdigit((unsigned char)*at))
            return NULL;
        numbers[i] = *at == '-' ? 0 : strtoull(at, &end, 10);
        if (*end != ',' && (*end || i + 1 < count))
            return NULL;
        at = end + (*end == ',');
    }
    return at;
}

static lk_status read_count(reader *r, const char *key, const char *value, lk_error *err)
{
    uint64_t n[4] = {0};
    const bool branch = strcmp(key, "BRDA") == 0, line = strcmp(key, "DA") == 0;
    if (!branch && !line && strcmp(key, "FN") != 0 && strcmp(key, "FNDA") != 0)
        return LK_OK;
    const char *name = read_numbers(value, n, branch ? 4 : line ? 2 : 1);
    if (!name || !r->source)
        return lk_fail(err, LK_ERR_INPUT, "this %s is damaged", key);
    lk_lcov_count count = {LK_LCOV_LINE, (uint32_t)n[0], .name = "", .count = n[1]};
    if (branch) {
        count =
            (lk_lcov_count){LK_LCOV_BRANCH, count.line, (uint32_t)n[1], (uint32_t)n[2], "", n[3]};
    } else if (!line) {
        lk_table_entry *function = lk_table_add(&r->functions, name, strlen(name));
        if (!function)
            return no_memory(err);
        if (strcmp(key, "FN") == 0) {
            function->value = n[0];
            return LK_OK;
        }
        count = (lk_lcov_count){LK_LCOV_FUNCTION, (uint32_t)function->value, 0, 0, name, n[0]};
    }
    return r->stale || lk_starts_with(count.name, INLINED)
               ? LK_OK
               : lk_lcov_add(r->lcov, r->source, count, err);
}

static lk_status read_line(reader *r, char *line, lk_error *err)
{
    if (!r->in_section && (!*line || *line == '#'))
        return LK_OK;
    if (!r->in_section) {
        if (!lk_starts_with(line, "TN:") && !lk_starts_with(line, "SF:"))
            return lk_fail(err, LK_ERR_INPUT, "this is not lcov's format; give another file");
        lk_table_clear(&r->functions);
        *r = (reader){r->lcov, .own = strcmp(line, OWN_SECTION) == 0};
    }
    r->in_section = strcmp(line, SECTION_END) != 0;
    if (!r->own) {
        lk_text_printf(&r->lcov->foreign, "%s\n", line);
        return r->lcov->foreign.failed ? no_memory(err) : LK_OK;
    }
    const char *key = strsep(&line, ":");
    if (strcmp(key, "SF") == 0)
        r->source = line;
    if (line && r->source && strcmp(key, "VER") == 0) {
        lk_lcov_source *source = source_named(r->lcov, r->source);
        r->stale = source && source->version && source->version != strtoull(line, NULL, 16);
        if (source && !source->version)
            source->version = strtoull(line, NULL, 16);
    }
    return line ? read_count(r, key, line, err) : LK_OK;
}

lk_status lk_lcov_read(lk_lcov *lcov, const char *path, lk_error *err)
{
    struct stat about;
    lk_text text = {0};
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size == 0)
        return LK_OK;
    LK_TRY(lk_input_read(path, MOST_BYTES, &text, err));
    reader r = {.lcov = lcov};
    lk_status status = LK_OK;
    size_t number = 0;
    for (char *rest = text.data; status == LK_OK && rest && *rest; number++) {
        char *line = strsep(&rest, "\n");
        char *end = line + strcspn(line, "\r");
        while (end > line && isblank((unsigned char)end[-1]))
            end--;
        *end = '\0';
        status = read_line(&r, line, err);
    }
    if (status == LK_OK && r.in_section && (r.own || strstr(lcov->foreign.data, "SF:")))
        status = lk_fail(err, LK_ERR_INPUT, "it ends before " SECTION_END "; remove the file");
    if (status != LK_OK)
        lk_error_prefix(err, "%s, line %zu", path, number);
    lk_table_clear(&r.functions);
    lk_text_free(&text);
    return status;
}

static int by_place(const void *left, const void *right)
{
    const lk_lcov_count *a = left, *b = right;
    const uint32_t first[] = {a->line, a->kind, a->branch, a->outcome},
                   second[] = {b->line, b->kind, b->branch, b->outcome};
    for (size_t i = 0; i < LK_COUNT(first); i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const lk_lcov_source *)a)->path, ((const lk_lcov_source *)b)->path);
}

void lk_lcov_finish(lk_lcov *lcov)
{
    for (size_t i = lcov->sources.count; i-- > 0;) {
        lk_lcov_source *source = &lcov->sources.items[i];
        lk_lcov_count *counts = source->counts.items;
        if (!counts) {
            *source = lcov->sources.items[--lcov->sources.count];
            continue;
        }
        qsort(counts, source->counts.count, sizeof *counts, by_place);
        size_t kept = 1;
        for (size_t at = 1; at < source->counts.count; at++) {
            if (by_place(&counts[kept - 1], &counts[at]) == 0)
                counts[kept - 1].count += counts[at].count;
            else
                counts[kept++] = counts[at];
        }
        source->counts.count = kept;
    }
    if (lcov->sources.count)
        qsort(lcov->sources.items, lcov->sources.count, sizeof *lcov->sources.items, by_path);
}

static void write_function(FILE *file, const lk_lcov_count *c, const char *name)
{
    fprintf(file, "FN:%u,%s\nFNDA:%" PRIu64 ",%s\n", c->line, name, c->count, name);
}

/* genhtml takes a function to reach to the next, and refuses a line that ran in one that did not.
 * Such a line is of an inlined function, which then needs a name. Returns how many those are. */
static size_t write_inlined(FILE *file, const lk_lcov_source *source)
{
    size_t count = 0;
    uint32_t start = 0;
    bool ran = true;
    for (size_t i = 0; i < source->counts.count; i++) {
        const lk_lcov_count *c = &source->counts.items[i];
        if (c->kind == LK_LCOV_FUNCTION) {
            ran = (ran && c->line == start) || c->count;
            start = c->line;
        } else if (c->kind == LK_LCOV_LINE && c->count && !ran) {
            char name[sizeof INLINED + 10];
            (void)snprintf(name, sizeof name, INLINED "%u", c->line);
            write_function(file, c, name);
            ran = true;
            count++;
        }
    }
    return count;
}

static void write_counts(FILE *file, const lk_lcov_source *source, lk_lcov_kind kind,
                         const char *total)
{
    size_t found = kind == LK_LCOV_FUNCTION ? write_inlined(file, source) : 0, hit = found;
    bool line_ran = false;
    for (size_t i = 0; i < source->counts.count; i++) {
        const lk_lcov_count *c = &source->counts.items[i];
        line_ran = c->kind == LK_LCOV_LINE ? c->count > 0 : line_ran;
        if (c->kind != kind)
            continue;
        found++;
        hit += c->count > 0;
        if (kind == LK_LCOV_FUNCTION)
            write_function(file, c, c->name);
        else if (kind == LK_LCOV_LINE)
            fprintf(file, "DA:%u,%" PRIu64 "\n", c->line, c->count);
        else if (line_ran)
            fprintf(file, "BRDA:%u,%u,%u,%" PRIu64 "\n", c->line, c->branch, c->outcome, c->count);
        else
            fprintf(file, "BRDA:%u,%u,%u,-\n", c->line, c->branch, c->outcome);
    }
    fprintf(file, "%sF:%zu\n%sH:%zu\n", total, found, total, hit);
}

lk_status lk_lcov_write(const lk_lcov *lcov, const char *path, lk_error *err)
{
    lk_output output;
    LK_TRY(lk_output_open(&output, path, err));
    fputs(lk_text_string(&lcov->foreign), output.stream);
    for (size_t i = 0; i < lcov->sources.count; i++) {
        const lk_lcov_source *source = &lcov->sources.items[i];
        fprintf(output.stream, OWN_SECTION "\nSF:%s\n", source->path);
        if (source->version)
            fprintf(output.stream, "VER:%016" PRIx64 "\n", source->version);
        write_counts(output.stream, source, LK_LCOV_FUNCTION, "FN");
        write_counts(output.stream, source, LK_LCOV_BRANCH, "BR");
        write_counts(output.stream, source, LK_LCOV_LINE, "L");
        fputs(SECTION_END "\n", output.stream);
    }
    return lk_output_commit(&output, err);
}

void lk_lcov_free(lk_lcov *lcov)
{
    for (size_t i = 0; i < lcov->sources.count; i++)
        LK_LIST_FREE(lcov->sources.items[i].counts);
    LK_LIST_FREE(lcov->sources);
    lk_table_clear(&lcov->paths);
    lk_table_clear(&lcov->names);
    lk_text_free(&lcov->foreign);
}
