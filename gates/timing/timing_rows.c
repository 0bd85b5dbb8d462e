/* The rules that hold within a row of a timing CSV, and between one row and the next. */
#include "timing_validation.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

static const char *name_of(const lk_validation *v, const lk_rule *rule, size_t index)
{
    return v->schema.columns[rule->columns[index]].name;
}

static double value_of(const lk_validation *v, const lk_rule *rule, size_t index)
{
    return v->columns[rule->columns[index]].value;
}

static void accumulate(lk_column_state *column)
{
    const double value = column->value, sum = column->sum + value;
    column->carry +=
        fabs(column->sum) >= fabs(value) ? column->sum - sum + value : value - sum + column->sum;
    column->sum = sum;
    column->least = value < column->least ? value : column->least;
    column->most = value > column->most ? value : column->most;
}

/* A field that is no finite number is reported here, once, and is NaN to the rules. */
static void read_numbers(lk_validation *v)
{
    for (size_t i = 0; i < v->schema.column_count; i++) {
        lk_column_state *column = &v->columns[i];
        if (!v->schema.columns[i].numeric || column->position == LK_CSV_NO_COLUMN)
            continue;
        column->previous = column->value;
        lk_error cause;
        const lk_status status = lk_csv_number(v->csv, column->position, &column->value, &cause);
        if (status == LK_OK && isfinite(column->value)) {
            accumulate(column);
            continue;
        }
        column->value = NAN;
        if (status == LK_OK)
            lk_error_set(&cause, LK_ERR_INPUT, "expected a finite number, found \"%.40s\"",
                         lk_csv_field(v->csv, column->position));
        lk_row_violation(v, LK_RULE_FINITE, v->schema.columns[i].name, "%s", cause.message);
    }
}

static bool read_integer(lk_validation *v, const lk_rule *rule, int64_t *value)
{
    lk_error cause;
    if (lk_csv_integer(v->csv, v->columns[rule->columns[0]].position, value, &cause) == LK_OK)
        return true;
    lk_row_violation(v, rule->kind, name_of(v, rule, 0), "%s", cause.message);
    return false;
}

/* Counting goes on from the id that was found, so that one lost row is one violation. */
static void check_id(lk_validation *v, const lk_rule *rule)
{
    int64_t id = 0;
    if (read_integer(v, rule, &id) && (uint64_t)id != v->next_id) {
        lk_row_violation(v, rule->kind, name_of(v, rule, 0),
                         "ids must be consecutive from %" PRId64 ": expected %" PRId64
                         ", found %" PRId64,
                         v->schema.first_id, (int64_t)v->next_id, id);
        v->next_id = (uint64_t)id;
    }
    v->next_id++;
}

static void check_sum(lk_validation *v, const lk_rule *rule)
{
    const double total = value_of(v, rule, 0);
    double sum = 0;
    for (size_t i = 1; i < rule->count; i++)
        sum += value_of(v, rule, i);
    if (isnan(total) || isnan(sum))
        return;
    const double gap = fabs(total - sum), size = fabs(fabs(total) > fabs(sum) ? total : sum);
    if (gap <= rule->atol || (gap <= rule->rtol * size && isfinite(sum)))
        return;
    lk_text parts = {0};
    for (size_t i = 1; i < rule->count; i++)
        lk_text_printf(&parts, "%s%s %.15g", i > 1 ? " + " : "", name_of(v, rule, i),
                       value_of(v, rule, i));
    lk_row_violation(v, rule->kind, name_of(v, rule, 0),
                     "%.15g is not %s = %.15g; they are %.3g apart, and %.3g is allowed", total,
                     lk_text_string(&parts), sum, gap, fmax(rule->atol, rule->rtol * size));
    lk_text_free(&parts);
}

static void check_value(lk_validation *v, const lk_rule *rule)
{
    const lk_column_state *column = &v->columns[rule->columns[0]];
    const char *wanted = lk_rule_text(rule, v->options);
    const char *found = lk_rule_value_is(rule, "$particle") ? lk_csv_field(v->csv, column->position)
                                                            : lk_csv_name(v->csv, column->position);
    if (!wanted) {
        if (!isnan(column->value) && column->value != json_number_value(rule->value))
            lk_row_violation(v, rule->kind, rule->key, "expected %.15g, found %.15g",
                             json_number_value(rule->value), column->value);
    } else if (lk_rule_value_is(rule, "$any")) {
        if (!*found)
            lk_row_violation(v, rule->kind, rule->key, "expected a value, found none");
    } else if (strcmp(found, wanted) != 0) {
        lk_row_violation(v, rule->kind, rule->key, "expected \"%s\", found \"%.80s\"", wanted,
                         found);
    }
}

static void apply(lk_validation *v, const lk_rule *rule)
{
    const double first = value_of(v, rule, 0);
    const lk_column_state *second = &v->columns[rule->columns[1]];
    int64_t count = 0;
    switch (rule->kind) {
    case LK_RULE_ID:
        check_id(v, rule);
        break;
    case LK_RULE_ORDERED:
        if (second->value + rule->atol < first)
            lk_row_violation(v, rule->kind, name_of(v, rule, 1), "%.15g is before %s, %.15g",
                             second->value, name_of(v, rule, 0), first);
        break;
    case LK_RULE_NON_NEGATIVE:
        if (first < 0)
            lk_row_violation(v, rule->kind, name_of(v, rule, 0), "%.15g is negative", first);
        break;
    case LK_RULE_SUM:
        check_sum(v, rule);
        break;
    case LK_RULE_VALUE:
        check_value(v, rule);
        break;
    case LK_RULE_POSITIVE_INTEGER:
        if (read_integer(v, rule, &count) && count <= 0)
            lk_row_violation(v, rule->kind, name_of(v, rule, 0),
                             "expected an integer above 0, found %" PRId64, count);
        break;
    case LK_RULE_NO_OVERLAP:
        if (first + rule->atol < second->previous)
            lk_row_violation(v, rule->kind, name_of(v, rule, 0),
                             "%.15g overlaps the event before, whose %s is %.15g", first,
                             name_of(v, rule, 1), second->previous);
        break;
    default:
        break;
    }
}

static void check_width(lk_validation *v)
{
    lk_error cause;
    if (lk_csv_check_width(v->csv, &cause) == LK_OK)
        return;
    v->ragged_rows++;
    if (v->schema.full_rows)
        lk_row_violation(v, LK_RULE_FULL_ROWS, "", "%s", cause.message);
}

static void add_to_plot(lk_validation *v)
{
    const bool full = v->rows == v->rows_per_point * LK_TIMING_PLOT_POINTS;
    if (full)
        v->rows_per_point *= 2;
    for (size_t total = 0; total < v->schema.total_count; total++) {
        double *points = v->plot[total];
        for (size_t i = 0; full && i < LK_TIMING_PLOT_POINTS; i++)
            points[i] = i < LK_TIMING_PLOT_POINTS / 2 ? points[2 * i] + points[2 * i + 1] : 0;
        points[v->rows / v->rows_per_point] += v->columns[v->schema.totals[total].column].value;
    }
}

void lk_validate_row(lk_validation *v)
{
    check_width(v);
    read_numbers(v);
    for (size_t i = 0; i < v->schema.rule_count; i++)
        apply(v, &v->schema.rules[i]);
    add_to_plot(v);
    v->rows++;
}
