/* Counts of functions, lines and branches, and lcov's file of them. */
#pragma once

#include <internal/list.h>
#include <internal/table.h>
#include <lockstep/text.h>

/* In the order of a file's section. */
typedef enum { LK_LCOV_FUNCTION, LK_LCOV_LINE, LK_LCOV_BRANCH } lk_lcov_kind;

typedef struct {
    lk_lcov_kind kind;
    uint32_t line, branch, outcome;
    const char *name; /* of a function; else "" */
    uint64_t count;
} lk_lcov_count;

typedef struct {
    const char *path;
    uint64_t version; /* a hash of its text, or 0 if that cannot be read */
    LK_LIST(lk_lcov_count) counts;
} lk_lcov_source;

/* Start from {0}. */
typedef struct {
    LK_LIST(lk_lcov_source) sources;
    lk_table paths, names;
    lk_text foreign; /* the sections that other tools wrote */
} lk_lcov;

lk_status lk_lcov_add(lk_lcov *lcov, const char *path, lk_lcov_count count, lk_error *err);

/* Adds what a file holds, if it exists, but for the counts of sources that have changed since. */
lk_status lk_lcov_read(lk_lcov *lcov, const char *path, lk_error *err);

/* Sorts the sources, and the counts of each by their line, and sums those of one thing. Nothing may
 * be added afterwards. */
void lk_lcov_finish(lk_lcov *lcov);

lk_status lk_lcov_write(const lk_lcov *lcov, const char *path, lk_error *err);
void lk_lcov_free(lk_lcov *lcov);
