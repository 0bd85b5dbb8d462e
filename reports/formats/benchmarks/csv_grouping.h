/* Which rows of a timing CSV are samples of one benchmark. */
#pragma once

#include <internal/table.h>
#include <lockstep/csv_reader.h>
#include <lockstep/text.h>

enum { LK_MOST_GROUP_COLUMNS = 16 };

/* A column that is not part of the name, and might have been meant to be. */
typedef struct {
    size_t column;
    enum { SUSPECT_TEXT, SUSPECT_INTEGER, SUSPECT_CLEARED } kind;
    bool varies, counts; /* within a benchmark: at all, and only by counting up */
    bool is_size;
} lk_suspect;

typedef struct {
    uint64_t hash;
    int64_t number;
} lk_last_value;

/* Start from {0}. */
typedef struct {
    size_t columns[LK_MOST_GROUP_COLUMNS], count; /* that make the name */
    lk_suspect suspects[LK_MOST_GROUP_COLUMNS];
    size_t suspect_count;
    bool by_night;       /* the hardware tells nights apart, and so is no suspect */
    lk_table positions;  /* in `last`, by the night and the benchmark */
    lk_last_value *last; /* of each suspect */
    size_t last_capacity;
    lk_text name;
} lk_grouping;

/* With `csv` on its first row. `group` lists the columns, between commas; NULL has them chosen. */
lk_status lk_grouping_begin(lk_grouping *grouping, const lk_csv *csv, size_t time_column,
                            const char *group, lk_error *err);

/* The benchmark of the current row; "" if no column names it. */
const char *lk_grouping_name(lk_grouping *grouping, lk_csv *csv);

/* Notes that the current row is a sample of that benchmark, on the night with that hash. */
lk_status lk_grouping_watch(lk_grouping *grouping, const lk_csv *csv, const char *name,
                            uint64_t night, lk_error *err);

/* The product of the sizes in the current row; 0 if it has none. */
double lk_grouping_work(const lk_grouping *grouping, const lk_csv *csv);

/* An error that names the columns, if rows were pooled that differ in one that may name them. */
lk_status lk_grouping_check(const lk_grouping *grouping, const lk_csv *csv, lk_error *err);

void lk_grouping_free(lk_grouping *grouping);

/* The first column whose name matches, in any letter case; `pattern` is fnmatch's, extended. */
size_t lk_csv_column_like(const lk_csv *csv, const char *pattern);

#define LK_DATE_COLUMNS                                                                            \
    "@(date|day|night|datetime|timestamp|*[_ ]@(date|utc)|@(created|started)?([_ ]at))"
#define LK_COMMIT_COLUMNS "@(?(git[_ ])@(commit|sha|hash|rev|revision)|commit[_ ]*)"
#define LK_HARDWARE_COLUMNS "@(hardware|machine|processor|@(gpu|device|cpu)?([_ ]@(name|model)))"
