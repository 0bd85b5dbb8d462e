/* Loops over the lanes of a warp. */
#ifndef LOCKSTEP_PTX_LANES_H
#define LOCKSTEP_PTX_LANES_H

#include "ptx/types.h"

/* Compiles a function for each vector width; the loader picks the widest the processor has. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12 && !defined(__SANITIZE_ADDRESS__)
#define LK_WIDEST_VECTORS                                                                          \
    __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define LK_WIDEST_VECTORS
#endif

#ifdef __clang__
#define LK_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LK_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Every lane, where none depends on another. */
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

#endif
