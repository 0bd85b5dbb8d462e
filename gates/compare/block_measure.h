/* Measures a block of float32 or float64 pairs with vectors, by the rule of comparison.c. */
#pragma once

#include <lockstep/compare.h>

/* Small enough for a count of its NaNs to fit in a 16-bit lane. */
enum { LK_BLOCK_BYTES = 2048, LK_BLOCK_VALUES = LK_BLOCK_BYTES / 4 };

/* The largest differences so far; `score` is that of the worst pair. */
typedef struct {
    uint64_t ulp;
    double absolute, relative, score;
} lk_records;

typedef struct {
    /* For each pair. One that is NaN on both sides counts as equal. */
    uint64_t ulp[LK_BLOCK_VALUES];
    double gap[LK_BLOCK_VALUES];
    int64_t fails[LK_BLOCK_VALUES]; /* valid if there are failures */
    int64_t rank[LK_BLOCK_VALUES];  /* the higher, the worse */
    /* Over the block. If it breaks no record, the maxima may be 0 and `worst` LK_BLOCK_VALUES. */
    uint16_t bins[LK_ULP_BINS];
    uint64_t masked, failures, max_ulp;
    double max_absolute, max_relative;
    size_t worst, first_failure; /* the latter if there is one */
} lk_block_measure;

/* False if there is an infinity, or a NaN on one side only. */
bool lk_measure_block(const void *got, const void *want, bool single, const lk_tolerance *tolerance,
                      const lk_records *records, lk_block_measure *measure);
