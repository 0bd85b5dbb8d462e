/* The parity rule, and tolerances, on arrays in memory. compare_files.h applies it to files.
 *
 * Two sets have parity when they hold the same arrays, with the same shapes and types, no infinity
 * on either side, NaN in the same places, and the same bits in every other value, so that -0
 * differs from +0. NaN payloads are not compared. Nothing, or nothing but NaN, does not pass. */
#ifndef LOCKSTEP_COMPARE_H
#define LOCKSTEP_COMPARE_H

#include <lockstep/array.h>

#include <stdbool.h>
#include <stdint.h>

LK_BEGIN_API

/* All zero, or a NULL pointer, is the parity rule. Finite values that differ pass if they are at
 * most `ulp` apart, or if |got - want| <= atol + rtol |want| with rtol or atol above 0.
 * -0 and +0 are 1 ULP apart. `ulp` is for floating-point types alone, and holds for each part of a
 * complex value. Booleans have no tolerance. */
typedef struct {
    uint64_t ulp;
    double rtol, atol;
    bool allow_inf; /* the same infinity on both sides passes */
} lk_tolerance;

typedef struct {
    size_t index;             /* flat, in C order; see lk_array_place */
    uint64_t got[2], want[2]; /* the bits of the value, or of its real and imaginary parts */
    uint64_t ulp;             /* between finite values; for integers, the difference */
} lk_place;

typedef struct {
    uint64_t count;
    lk_place first; /* if count > 0 */
} lk_mismatches;

enum { LK_ULP_BINS = 65 };

typedef struct {
    lk_array layout;     /* name, type, shape and axes; no data */
    uint64_t compared;   /* the values that are not NaN on both sides */
    uint64_t masked;     /* those that are */
    uint64_t mismatches; /* the sum of the next three counts */
    lk_mismatches values, nan_mask, infinities;
    uint64_t tolerated; /* finite values that differ within the tolerance */
    /* The finite pair that is furthest apart, a failing one if there is any: in ULP, or against
     * its bound if there is an rtol or atol. Valid if values.count + tolerated > 0. */
    lk_place worst;
    uint64_t max_ulp;
    double max_absolute, max_relative;
    uint64_t ulp_histogram[LK_ULP_BINS]; /* bin 0: equal; bin k: 2^(k-1) to 2^k - 1 ULP apart */
} lk_difference;

/* LK_OK if the arrays agree, LK_ERR_CHECK with counts, places, values and bits if they do not, and
 * LK_ERR_ARGUMENT for a negative or non-finite tolerance. Names are not compared. `difference` may
 * be NULL; its counts are 0 if the shapes or types differ. */
lk_status lk_compare(const lk_array *got, const lk_array *want, const lk_tolerance *tolerance,
                     lk_difference *difference, lk_error *err);

/* The same for sets, whose arrays are paired by name. It stops at the first pair that disagrees,
 * which `difference` then describes. Some arrays may be empty or all NaN, but not every one. After
 * LK_OK, `difference` has the sums of `compared`, `masked` and `tolerated`, and nothing else. */
lk_status lk_compare_sets(const lk_arrays *got, const lk_arrays *want,
                          const lk_tolerance *tolerance, lk_difference *difference, lk_error *err);

/* A checksum of type, shape and bits that takes all NaNs as one value. It is the same on every
 * machine and in every release, and a change to any one value always changes it. */
uint64_t lk_checksum(const lk_array *array);

/* Covers the arrays' names too, and does not depend on their order. */
uint64_t lk_checksum_set(const lk_arrays *set);

LK_END_API

#endif
