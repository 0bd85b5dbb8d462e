/* Loops over the lanes of a warp. */
#pragma once

#include "ptx/shadow/vectors.h"
#include "ptx/types.h"

#ifdef __clang__
#define LK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LK_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Every lane, where none depends on another. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): `lane` is being declared */
#define ALL_LANES(lane) LK_INDEPENDENT for (unsigned lane = 0; (lane) < WARP_SIZE; (lane)++)

/* The lanes of a mask, lowest first. */
#define EACH_LANE(lane, mask)                                                                      \
    for (uint32_t lane##_left = (mask), (lane) = 0;                                                \
         lane##_left && ((lane) = first_lane(lane##_left), true); lane##_left &= lane##_left - 1)

static inline unsigned first_lane(uint32_t mask)
{
    return (unsigned)__builtin_ctz(mask);
}

/* 1 << lane, as a table so that loops over it vectorise. */
extern const uint32_t lk_lane_bits[WARP_SIZE];
extern const uint64_t lk_wide_lane_bits[WARP_SIZE];
