/* The course of `timing check`: the header, the rows, their number, and the manifest. */
#include "timing_validation.h"

#include <internal/warning.h>
#include <jansson.h>
#include <math.h>

#include <lockstep/benchmark_file.h>
#include <lockstep/program_json.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static lk_status open_csv(lk_validation *v, lk_error *err)
{
    const char *names[LK_SCHEMA_MAX_COLUMNS];
    size_t count = 0;
    for (size_t i = 0; i < v->schema.column_count; i++)
        if (!v->schema.columns[i].optional)
            names[count++] = v->schema.columns[i].name;
    return lk_csv_open(v->path, (lk_csv_header){names, count, count > 1 ? 2 : 1}, &v->csv, err);
}

/* A column's place in the header. One that is only spelt like it will not do if the schema has that
 * spelling as a column of its own, as with "t" and "T". */
static size_t find_column(const lk_validation *v, const char *name)
{
    const size_t position = lk_csv_column(v->csv, name);
    const char *found = lk_csv_field(v->csv, position);
    for (size_t i = 0; strcmp(found, name) != 0 && i < v->schema.column_count; i++)
        if (strcmp(found, v->schema.columns[i].name) == 0)
            return LK_CSV_NO_COLUMN;
    return position;
}

/* Finds the schema's columns in the header, and drops the rules on those that are absent. */
static void bind_columns(lk_validation *v)
{
    lk_timing_schema *schema = &v->schema;
    for (size_t i = 0; i < schema->column_count; i++) {
        const lk_schema_column *wanted = &schema->columns[i];
        const size_t position = find_column(v, wanted->name);
        v->columns[i] = (lk_column_state){position, NAN, NAN, .least = INFINITY, .most = -INFINITY};
        if (position == LK_CSV_NO_COLUMN && !wanted->optional)
            lk_violation(v, LK_RULE_FILE, "%s, line %zu: the header has no column %s", v->path,
                         lk_csv_line(v->csv), wanted->name);
        v->tallies[LK_RULE_FINITE].applied |= wanted->numeric && position != LK_CSV_NO_COLUMN;
    }
    size_t kept = 0;
    for (size_t i = 0; i < schema->rule_count; i++) {
        const lk_rule *rule = &schema->rules[i];
        bool present = true;
        for (size_t k = 0; k < rule->count; k++)
            present &= v->columns[rule->columns[k]].position != LK_CSV_NO_COLUMN;
        if (!present)
            continue;
        v->tallies[rule->kind].applied = true;
        schema->rules[kept++] = *rule;
    }
    schema->rule_count = kept;
    v->tallies[LK_RULE_FILE].applied = v->tallies[LK_RULE_ROW_COUNT].applied = true;
    v->tallies[LK_RULE_FULL_ROWS].applied = schema->full_rows;
}

static void check_row_count(lk_validation *v)
{
    const int64_t events = v->options->events;
    if (events == LK_ANY_EVENT_COUNT && v->rows == 0)
        lk_violation(v, LK_RULE_ROW_COUNT, "%s has a header and no rows", v->path);
    else if (events != LK_ANY_EVENT_COUNT && (int64_t)v->rows != events)
        lk_violation(v, LK_RULE_ROW_COUNT, "%s: expected %" PRId64 " rows, found %" PRIu64, v->path,
                     events, v->rows);
    else if (v->rows == 0)
        lk_result_finding(v->result, LK_WARNING, "%s has no events, so no time was checked",
                          v->path);
    if (v->ragged_rows > 0 && !v->schema.full_rows)
        lk_result_finding(v->result, LK_WARNING,
                          "%s: %" PRIu64 " of its rows are longer or shorter than the header",
                          v->path, v->ragged_rows);
}

static lk_status check_csv(lk_validation *v, lk_error *err)
{
    LK_TRY(open_csv(v, err));
    bind_columns(v);
    for (bool found;;) {
        LK_TRY(lk_csv_next(v->csv, &found, err));
        if (!found)
            break;
        lk_validate_row(v);
    }
    check_row_count(v);
    return LK_OK;
}

/* What a manifest's key must equal. The manifest is read with every number as a double. */
static json_t *wanted_value(const lk_validation *v, const lk_rule *rule)
{
    if (lk_rule_value_is(rule, "$events"))
        return json_real(v->options->events == LK_ANY_EVENT_COUNT ? (double)v->rows
                                                                  : (double)v->options->events);
    if (json_is_string(rule->value))
        return json_string_nocheck(lk_rule_text(rule, v->options));
    if (json_is_number(rule->value))
        return json_real(json_number_value(rule->value));
    return json_boolean(json_is_true(rule->value));
}

static void append_value(lk_text *text, const json_t *value)
{
    if (json_is_number(value)) {
        lk_text_printf(text, "%.15g", json_number_value(value));
        return;
    }
    char *dumped = json_dumps(value, JSON_ENCODE_ANY);
    lk_text_printf(text, "%.120s", dumped ? dumped : "other text");
    free(dumped);
}

static void check_manifest_key(lk_validation *v, lk_json root, const lk_rule *rule)
{
    const json_t *found = json_object_get(root.value, rule->key);
    json_t *wanted = wanted_value(v, rule);
    if (!found) {
        lk_violation(v, rule->kind, "%s has no key %s", root.file->name, rule->key);
    } else if (lk_rule_value_is(rule, "$any")) {
        if (json_is_null(found) || (json_is_string(found) && !*json_string_value(found)))
            lk_violation(v, rule->kind, "%s, key %s: expected a value, found none", root.file->name,
                         rule->key);
    } else if (!json_equal(found, wanted)) {
        lk_text values = {0};
        append_value(&values, wanted);
        lk_text_printf(&values, ", found ");
        append_value(&values, found);
        lk_violation(v, rule->kind, "%s, key %s: expected %s", root.file->name, rule->key,
                     lk_text_string(&values));
        lk_text_free(&values);
    }
    json_decref(wanted);
}

static lk_status check_manifest(lk_validation *v, lk_error *err)
{
    if (!v->tallies[LK_RULE_MANIFEST].applied)
        return LK_OK;
    lk_path path;
    LK_TRY(lk_timing_manifest_path(v->path, &path, err));
    lk_json_file file;
    const lk_json root = lk_program_json_open(&file, path.text);
    for (size_t i = 0; root.value && i < v->schema.rule_count; i++)
        if (v->schema.rules[i].kind == LK_RULE_MANIFEST)
            check_manifest_key(v, root, &v->schema.rules[i]);
    return lk_json_close(&file, err);
}

static void summarise(const lk_validation *v, lk_text *summary)
{
    lk_text_printf(summary, "TIMING_EVENTS=%" PRIu64 "\n", v->rows);
    for (size_t i = 0; i < v->schema.total_count; i++) {
        const lk_column_state *column = &v->columns[v->schema.totals[i].column];
        const double sum = isfinite(column->sum) ? lk_column_sum(column) : column->sum;
        if (column->position == LK_CSV_NO_COLUMN)
            continue;
        lk_text_printf(summary, "%s=%.9f\n", v->schema.totals[i].label, sum);
        lk_result_metric(v->result, v->schema.columns[v->schema.totals[i].column].name, sum);
    }
}

static void validate(lk_validation *v, lk_text *summary)
{
    lk_error cause;
    if (check_csv(v, &cause) != LK_OK) {
        /* The rules did not see every row, so none of them has passed. */
        for (size_t kind = 0; kind < LK_RULE_KINDS; kind++)
            v->tallies[kind].applied = false;
        lk_violation(v, LK_RULE_FILE, "%s", cause.message);
    } else if (check_manifest(v, &cause) != LK_OK) {
        lk_violation(v, LK_RULE_MANIFEST, "%s", cause.message);
    }
    if (lk_validation_report(v))
        summarise(v, summary);
}

lk_status lk_timing_check(const char *csv_path, const lk_timing_check_options *options,
                          lk_text *summary, lk_result *result, lk_error *err)
{
    lk_validation *v = calloc(1, sizeof *v);
    if (!v)
        return lk_fail(err, LK_ERR_MEMORY, "no memory to check %s", csv_path);
    v->path = csv_path;
    v->options = options;
    v->result = result;
    v->rows_per_point = 1;
    const lk_status status = lk_timing_schema_read(options, &v->schema, err);
    v->next_id = (uint64_t)v->schema.first_id;
    if (status == LK_OK)
        validate(v, summary);
    lk_csv_close(v->csv);
    lk_timing_schema_free(&v->schema);
    free(v);
    return status;
}
