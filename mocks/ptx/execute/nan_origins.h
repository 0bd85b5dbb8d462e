/* Which instructions make a NaN or an infinity out of finite values. */
#pragma once

#include "ptx/execute/nan_idioms.h"
#include "ptx/execute/observer.h"

enum { MOST_SOURCES = 3, KNOWN_IDIOMS = 127, KNOWN_TESTS = 32 };

/* Where a value was made. */
typedef struct {
    const lk_op *op;
    const char *words; /* for a maths function */
    bool is_nan;
    uint8_t count, types[MOST_SOURCES];
    uint64_t operands[MOST_SOURCES];
} origin;

/* It starts zeroed. */
typedef struct {
    _Alignas(8) unsigned char sources[MOST_SOURCES][WIDE_BYTES];
    struct {
        const lk_op *first, *last;
        uint32_t lanes;
    } excused; /* in a maths function whose argument was not finite */
    struct {
        const lk_op *op;
        _Alignas(8) unsigned char lanes[WIDE_BYTES];
    } tested[KNOWN_TESTS]; /* the first sources of the latest comparisons */
    struct {
        const lk_op *op;
        lk_nan_idiom idiom;
    } known[KNOWN_IDIOMS];
} lk_origin_finder;

/* Before each instruction, since that may overwrite them. */
void lk_keep_sources(lk_origin_finder *self, const lk_step *step);

/* After it. Returns the lanes in which it has made such a value, and fills in theirs. */
uint32_t lk_find_origins(lk_origin_finder *self, const lk_step *step, origin made[WARP_SIZE]);
