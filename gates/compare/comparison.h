/* One pair of arrays being compared piece by piece: the core of compare.h and compare_files.h. */
#pragma once

#include "value_bits.h"

#include <internal/compare_rules.h>
#include <lockstep/compare.h>
#include <lockstep/text.h>

/* In rising order of gravity. */
typedef enum {
    LK_VALUE_SAME,
    LK_VALUE_TOLERATED,
    LK_VALUE_DIFFERS,
    LK_VALUE_INFINITE,
    LK_VALUE_NAN_MASK,
    LK_VALUE_KINDS
} lk_value_outcome;

typedef struct {
    lk_difference found;
    lk_tolerance tolerance;
    lk_value_bits type;
    size_t done;
    const lk_box *box; /* that is being fed */
    double worst_score;
    bool worst_fails;
    /* These may be set after lk_comparison_begin. */
    bool fortran_order; /* the pieces come with the first index fastest */
    /* Told of every value that is not the same, and how far apart finite ones are. */
    void (*observe)(void *context, size_t index, lk_value_outcome outcome, double gap);
    void *context;
} lk_comparison;

lk_status lk_tolerance_check(const lk_tolerance *tolerance, lk_error *err);

/* LK_ERR_CHECK if the types or shapes differ. Neither array's data is used. */
lk_status lk_comparison_begin(lk_comparison *comparison, const lk_array *got, const lk_array *want,
                              const lk_tolerance *tolerance, lk_error *err);

/* The next `count` values of each side, in the host's byte order. */
void lk_comparison_feed(lk_comparison *comparison, const void *got, const void *want, size_t count);

/* Or, in any order, the values of each box of the arrays. */
void lk_comparison_feed_box(lk_comparison *comparison, const lk_box *box, const void *got,
                            const void *want);

/* LK_ERR_CHECK, in words, if there are mismatches. */
lk_status lk_difference_verdict(const lk_difference *found, lk_error *err);

/* LK_ERR_CHECK if no value was compared. */
lk_status lk_require_values(uint64_t compared, uint64_t masked, lk_error *err);

/* Appends "float64 [3, 4]". */
void lk_describe_layout(lk_text *text, const lk_array *layout);
