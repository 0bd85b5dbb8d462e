/* Collects the violations of `timing check`, and reports what it found. */
#include "timing_validation.h"

#include <jansson.h>
#include <math.h>

#include <inttypes.h>

static const struct {
    const char *check, *claim;
} kinds[LK_RULE_KINDS] = {
    [LK_RULE_FILE] = {"file", "it is readable and has every column"},
    [LK_RULE_ROW_COUNT] = {"event count", "there is a row for each event"},
    [LK_RULE_FULL_ROWS] = {"row length", "every row is as long as the header"},
    [LK_RULE_ID] = {"event ids", "they are consecutive"},
    [LK_RULE_FINITE] = {"finite numbers", "every time is a finite number"},
    [LK_RULE_ORDERED] = {"order", "each event's timestamps are in order"},
    [LK_RULE_NON_NEGATIVE] = {"non-negative", "no time is negative"},
    [LK_RULE_SUM] = {"sums", "the parts add up to their totals"},
    [LK_RULE_VALUE] = {"required values", "every row has them"},
    [LK_RULE_POSITIVE_INTEGER] = {"positive counts", "every count is above 0"},
    [LK_RULE_NO_OVERLAP] = {"overlap", "each event starts after the one before has ended"},
    [LK_RULE_MANIFEST] = {"manifest", "it has the required keys and values"},
};

static size_t listing_limit(const lk_validation *v)
{
    return v->options->listed ? v->options->listed : LK_TIMING_LISTED_VIOLATIONS;
}

/* Counts a violation, and says whether it is to be listed. */
static bool count(lk_validation *v, lk_rule_kind kind)
{
    return v->tallies[kind].violations++ < listing_limit(v);
}

static json_t *list(lk_validation *v, lk_rule_kind kind, const char *message)
{
    if (v->tallies[kind].violations == 1)
        (void)snprintf(v->tallies[kind].first, sizeof v->tallies[kind].first, "%s", message);
    json_t *finding = lk_result_finding(v->result, "violation", "%s", message);
    (void)json_object_set_new(finding, "rule", json_string(kinds[kind].check));
    return finding;
}

void lk_violation(lk_validation *v, lk_rule_kind kind, const char *format, ...)
{
    if (!count(v, kind))
        return;
    lk_text message = {0};
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&message, format, args);
    va_end(args);
    (void)list(v, kind, lk_text_string(&message));
    lk_text_free(&message);
}

/* The id as the row gives it; without a readable one, the row's number. */
static json_int_t present_event(lk_validation *v)
{
    const lk_rule *rule = &v->schema.rules[0];
    int64_t id = 0;
    const bool known =
        v->schema.rule_count > 0 && rule->kind == LK_RULE_ID &&
        lk_csv_integer(v->csv, v->columns[rule->columns[0]].position, &id, NULL) == LK_OK;
    return known ? id : v->schema.first_id + (int64_t)v->rows;
}

void lk_row_violation(lk_validation *v, lk_rule_kind kind, const char *column, const char *format,
                      ...)
{
    if (!count(v, kind))
        return;
    const json_int_t line = (json_int_t)lk_csv_line(v->csv);
    const json_int_t event = present_event(v);
    lk_text message = {0};
    lk_text_printf(&message, "%s, line %lld, event %lld%s%s: ", v->path, line, event,
                   *column ? ", column " : "", column);
    va_list args;
    va_start(args, format);
    lk_text_vprintf(&message, format, args);
    va_end(args);
    json_t *finding = list(v, kind, lk_text_string(&message));
    lk_text_free(&message);
    (void)json_object_set_new(finding, "line", json_integer(line));
    (void)json_object_set_new(finding, "event", json_integer(event));
    if (*column)
        (void)json_object_set_new(finding, "column", lk_result_string(column));
}

static uint64_t report_checks(lk_validation *v)
{
    uint64_t all = 0;
    for (size_t kind = 0; kind < LK_RULE_KINDS; kind++) {
        const uint64_t found = v->tallies[kind].violations;
        const char *name = kinds[kind].check, *first = v->tallies[kind].first;
        all += found;
        if (found > listing_limit(v))
            lk_result_finding(v->result, "folded",
                              "%" PRIu64 " more violations of \"%s\", %" PRIu64 " in all",
                              found - listing_limit(v), name, found);
        if (found > 1)
            lk_result_check(v->result, name, LK_FAIL, "%" PRIu64 " violations; the first: %s",
                            found, first);
        else if (found == 1)
            lk_result_check(v->result, name, LK_FAIL, "%s", first);
        else if (v->tallies[kind].applied)
            lk_result_check(v->result, name, LK_PASS, "%s", kinds[kind].claim);
    }
    return all;
}

static bool is_timestamp(const lk_timing_schema *schema, size_t column)
{
    for (const lk_rule *rule = schema->rules; rule < schema->rules + schema->rule_count; rule++)
        if (rule->kind == LK_RULE_ORDERED &&
            (rule->columns[0] == column || rule->columns[1] == column))
            return true;
    return false;
}

static void exhibit_durations(const lk_validation *v)
{
    lk_exhibit *table = NULL;
    for (size_t i = 0; i < v->schema.rule_count; i++) {
        const lk_rule *rule = &v->schema.rules[i];
        const lk_column_state *column = &v->columns[rule->columns[0]];
        if (rule->kind != LK_RULE_NON_NEGATIVE || is_timestamp(&v->schema, rule->columns[0]))
            continue;
        if (!table)
            table = lk_result_table(v->result, "Times of the events", "Column|Sum|Mean|Least|Most");
        lk_exhibit_row(table, "sffff", v->schema.columns[rule->columns[0]].name,
                       lk_column_sum(column), lk_column_sum(column) / (double)v->rows,
                       column->least, column->most);
    }
}

static void exhibit_plot(const lk_validation *v)
{
    double values[LK_COUNT(v->plot[0])];
    const uint64_t each = v->rows_per_point, count = (v->rows + each - 1) / each;
    for (uint64_t i = 0; i < count; i++)
        values[i] = (double)v->schema.first_id + (double)(i * each);
    lk_exhibit *series = lk_result_series(v->result, "Time per event", "event", values, count, 1);
    for (size_t total = 0; total < v->schema.total_count; total++) {
        for (uint64_t i = 0; i < count; i++)
            values[i] = v->plot[total][i] / fmin((double)each, (double)(v->rows - i * each));
        lk_exhibit_line(series, v->schema.columns[v->schema.totals[total].column].name, values,
                        count, 1);
    }
    char caption[64];
    (void)snprintf(caption, sizeof caption, "Each point is the mean of %" PRIu64 " events.", each);
    if (each > 1)
        lk_exhibit_caption(series, caption);
}

bool lk_validation_report(lk_validation *v)
{
    const uint64_t violations = report_checks(v);
    lk_result_metric(v->result, "events", (double)v->rows);
    lk_result_metric(v->result, "violations", (double)violations);
    if (violations > 0)
        return false;
    if (v->rows > 0)
        exhibit_durations(v);
    if (v->rows > 1 && v->schema.total_count > 0)
        exhibit_plot(v);
    return true;
}
