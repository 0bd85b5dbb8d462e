/* A table of numbers that grows by rows as a run goes on. */
#ifndef LOCKSTEP_HISTORY_H
#define LOCKSTEP_HISTORY_H

#include <lockstep/result.h>

#include <stdint.h>

LK_BEGIN_API

enum { LK_HISTORY_MAX_VALUES = 1 << 28, LK_HISTORY_TIME_COLUMN = 1 };

/* Set the first four members and zero the rest. By convention the first columns are "step" and
 * "time". The names must outlive the history. */
typedef struct {
    const char *name; /* "forces" is written as forces.csv */
    const char *const *column_names;
    size_t columns;
    uint64_t every; /* steps from row to row, to refuse a run that would not fit; 0 if unknown */
    size_t rows, capacity;
    double *values; /* row by row */
} lk_history;

/* Appends `count` rows. */
lk_status lk_history_append(lk_history *history, const double *rows, size_t count, lk_error *err);

/* Writes CSV with a header, in digits that read back as the same bits. */
lk_status lk_history_write(const lk_history *history, const char *path, lk_error *err);

/* Adds a chart of `count` columns from `first` on against time, thinned to about 1000 points. */
void lk_history_exhibit(const lk_history *history, size_t first, size_t count, const char *title,
                        lk_result *result);

void lk_history_free(lk_history *history);

LK_END_API
#endif
