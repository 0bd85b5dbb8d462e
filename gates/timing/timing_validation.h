/* The state of one `timing check`, shared by its parts. */
#pragma once

#include "timing_schema.h"

#include <lockstep/csv_reader.h>

enum { LK_TIMING_PLOT_POINTS = 256 };

typedef struct {
    size_t position;   /* in the file, or LK_CSV_NO_COLUMN */
    double value;      /* in the present row; NaN if it has no finite number */
    double previous;   /* the same for the row before */
    double sum, carry; /* a compensated sum */
    double least, most;
} lk_column_state;

typedef struct {
    const char *path;
    const lk_timing_check_options *options;
    lk_result *result;
    lk_timing_schema schema;
    lk_csv *csv;
    lk_column_state columns[LK_SCHEMA_MAX_COLUMNS];
    uint64_t rows, ragged_rows;
    uint64_t next_id;

    struct {
        bool applied;
        uint64_t violations;
        char first[512];
    } tallies[LK_RULE_KINDS];

    /* Each total's column, summed over runs of `rows_per_point` rows. That doubles when the points
     * run out, so memory stays constant. */
    double plot[LK_SCHEMA_MAX_TOTALS][LK_TIMING_PLOT_POINTS];
    uint64_t rows_per_point;
} lk_validation;

/* Records a violation in the file as a whole, and one in a column of the present row. */
void lk_violation(lk_validation *v, lk_rule_kind kind, const char *format, ...) LK_PRINTF(3, 4);
void lk_row_violation(lk_validation *v, lk_rule_kind kind, const char *column, const char *format,
                      ...) LK_PRINTF(4, 5);

/* Applies every rule to the reader's present row, and counts it. */
void lk_validate_row(lk_validation *v);

/* Turns the tallies into checks, metrics and exhibits. True if nothing was violated. */
bool lk_validation_report(lk_validation *v);

static inline double lk_column_sum(const lk_column_state *column)
{
    return column->sum + column->carry;
}
