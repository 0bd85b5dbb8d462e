#include "csv_grouping.h"

#include <internal/list.h>
#include <lockstep/number.h>

#include <fnmatch.h>
#include <stdio.h>

static const char names[] = "@(name|@(benchmark|bench|test|case|kernel|variant|workload|function|"
                            "command|label)?(?([_ ])name))";

static const char parameters[] =
    "@(n|m|k|n[xyz]|*size|?(n|num?([_ "
    "]))@(threads|ranks|gpus|procs|nodes|cells)|batch|grid|block|level|"
    "order|resolution|precision|dtype|param*|config|mode|backend|solver|method|algorithm|mesh)";

/* These are often no whole numbers, and so look like measurements. */
static const char settings[] = "@(d[txyz]|h|cfl|?([ar])tol|tolerance|re|reynolds|ma|mach|tau|omega|"
                               "nu|viscosity|scale|fraction|sparsity)";

static const char sizes[] =
    "@(n|m|k|n[xyz]|?(@(problem|grid|mesh)?([_ ]))size|?(n|num)?([_ ])cells)";

/* What counts the samples, is measured along with the time, or says where they come from. */
static const char bystanders[] =
    "@(|?(*[_ "
    "])@(rep|repeat|repetition|run|round|iter|iteration|trial|sample|event|step|index|seed|pid)"
    "?(s|[_ ]@(id|no|number|index))|*time*|*[_ "
    "]@(s|ms|us|ns|seconds|bytes|[kmg]b|count|hits)|*[(]*[)]|"
    "num_*|status|note?(s)|comment?(s)|remark?(s)|checksum|host?(name)|" LK_DATE_COLUMNS
    "|" LK_COMMIT_COLUMNS ")";

static bool is_called(const lk_csv *csv, size_t column, const char *pattern)
{
    return fnmatch(pattern, lk_csv_title(csv, column), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

size_t lk_csv_column_like(const lk_csv *csv, const char *pattern)
{
    for (size_t column = 0; column < lk_csv_width(csv); column++)
        if (is_called(csv, column, pattern))
            return column;
    return LK_CSV_NO_COLUMN;
}

static lk_status take_listed(lk_grouping *g, const lk_csv *csv, const char *group, lk_error *err)
{
    const bool whole = lk_csv_column(csv, group) != LK_CSV_NO_COLUMN;
    for (size_t length; *group; group += length + (group[length] == ',')) {
        char name[256];
        length = strcspn(group, whole ? "" : ",");
        snprintf(name, sizeof name, "%.*s", (int)length, group);
        if (g->count == LK_MOST_GROUP_COLUMNS)
            return lk_fail(err, LK_ERR_INPUT, "at most %zu columns can name a benchmark", g->count);
        g->columns[g->count] = lk_csv_column(csv, name);
        if (g->columns[g->count++] == LK_CSV_NO_COLUMN)
            return lk_fail(err, LK_ERR_INPUT, "it has no column %s", name);
    }
    return LK_OK;
}

static bool is_number(const char *text)
{
    double value;
    return lk_number_parse(text, '.', &value) || lk_number_parse(text, ',', &value);
}

lk_status lk_grouping_begin(lk_grouping *g, const lk_csv *csv, size_t time_column,
                            const char *group, lk_error *err)
{
    if (group)
        return take_listed(g, csv, group, err);
    const size_t scenario = lk_csv_column(csv, "scenario");
    size_t key = scenario != LK_CSV_NO_COLUMN ? scenario : lk_csv_column_like(csv, names);
    for (size_t column = 0; column < lk_csv_width(csv); column++) {
        const bool telling = is_called(csv, column, names) || is_called(csv, column, parameters) ||
                             (scenario == LK_CSV_NO_COLUMN && is_called(csv, column, settings));
        /* A file with scenarios is a timeline, whose events differ in many ways. */
        if (column == key || column == time_column ||
            (g->by_night && is_called(csv, column, LK_HARDWARE_COLUMNS)) ||
            (!telling && (scenario != LK_CSV_NO_COLUMN || is_called(csv, column, bystanders))))
            continue;
        const char *text = lk_csv_field(csv, column);
        const bool is_text = !is_number(text);
        if (key == LK_CSV_NO_COLUMN && is_text && *text &&
            !is_called(csv, column, LK_HARDWARE_COLUMNS))
            key = column;
        else if (g->suspect_count < LK_MOST_GROUP_COLUMNS &&
                 (telling || is_text || !strpbrk(text, ".,eE")))
            g->suspects[g->suspect_count++] = (lk_suspect){
                column, telling || is_text ? SUSPECT_TEXT : SUSPECT_INTEGER, .counts = true,
                .is_size = scenario == LK_CSV_NO_COLUMN && is_called(csv, column, sizes)};
    }
    if (key != LK_CSV_NO_COLUMN)
        g->columns[g->count++] = key;
    return LK_OK;
}

const char *lk_grouping_name(lk_grouping *g, lk_csv *csv)
{
    if (g->count == 1)
        return lk_csv_name(csv, g->columns[0]);
    g->name.length = 0;
    for (size_t i = 0; i < g->count; i++) {
        const char *part = lk_csv_name(csv, g->columns[i]);
        lk_text_append(&g->name, "/", i > 0);
        lk_text_append(&g->name, part, strlen(part));
    }
    return lk_text_string(&g->name);
}

lk_status lk_grouping_watch(lk_grouping *g, const lk_csv *csv, const char *name, uint64_t night,
                            lk_error *err)
{
    const uint64_t key[] = {night, lk_hash(name, strlen(name))};
    lk_table_entry *known = lk_table_add(&g->positions, key, sizeof key);
    if (!known || !LK_RESERVE(g->last, g->last_capacity, g->positions.count * g->suspect_count))
        return lk_fail(err, LK_ERR_MEMORY, "no memory for another benchmark");
    const bool first = known->value == 0;
    known->value = first ? g->positions.count : known->value;
    const size_t position = known->value - 1;
    for (size_t i = 0; i < g->suspect_count; i++) {
        lk_suspect *suspect = &g->suspects[i];
        const char *text = lk_csv_field(csv, suspect->column);
        lk_last_value now = {.hash = lk_hash(text, strlen(text))};
        if (suspect->kind == SUSPECT_INTEGER && !lk_number_parse_integer(text, '.', &now.number) &&
            is_number(text))
            suspect->kind = SUSPECT_CLEARED;
        lk_last_value *last = &g->last[position * g->suspect_count + i];
        if (!first) {
            suspect->varies |= now.hash != last->hash;
            suspect->counts &= now.number - 1 == last->number;
        }
        *last = now;
    }
    return LK_OK;
}

double lk_grouping_work(const lk_grouping *g, const lk_csv *csv)
{
    double work = 0, size;
    for (const lk_suspect *s = g->suspects; s < g->suspects + g->suspect_count; s++)
        if (s->is_size && lk_number_parse(lk_csv_field(csv, s->column), '.', &size) && size > 0)
            work = work > 0 ? work * size : size;
    return work;
}

lk_status lk_grouping_check(const lk_grouping *g, const lk_csv *csv, lk_error *err)
{
    lk_text others = {0};
    for (const lk_suspect *s = g->suspects; s < g->suspects + g->suspect_count; s++)
        if (s->varies && (s->kind == SUSPECT_TEXT || (s->kind == SUSPECT_INTEGER && !s->counts)))
            lk_text_printf(&others, "%s%s", others.length ? "," : "", lk_csv_title(csv, s->column));
    if (!others.length)
        return LK_OK;
    const char *key = g->count ? lk_csv_title(csv, g->columns[0]) : "";
    lk_error_set(err, LK_ERR_INPUT,
                 "it is ambiguous which rows are one benchmark, since rows%s%s differ in %s; give "
                 "--group '%s%s%s' to keep them apart, or --group '%s' to pool them",
                 *key ? " of one " : "", key, others.data, key, *key ? "," : "", others.data, key);
    lk_text_free(&others);
    return LK_ERR_INPUT;
}

void lk_grouping_free(lk_grouping *g)
{
    free(g->last);
    lk_table_clear(&g->positions);
    lk_text_free(&g->name);
}
