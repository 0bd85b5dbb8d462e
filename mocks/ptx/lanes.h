/* Loops over the lanes of a warp. */
#pragma once

#include "ptx/shadow/vectors.h"
#include "ptx/types.h"

/* Callers pass sizes and the like as constants, and each gets code of its own. */
#define SPECIALISED static inline __attribute__((always_inline))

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

static inline uint32_t true_lanes(const uint32_t *predicate)
{
    uint32_t mask = 0;
    ALL_LANES (lane)
        mask |= predicate[lane] & lk_lane_bits[lane];
    return mask;
}

static inline void blend(void *result, const void *computed, bool wide, uint32_t mask)
{
    if (wide) {
        ALL_LANES (lane) {
            const uint64_t taken = mask & lk_wide_lane_bits[lane] ? UINT64_MAX : 0;
            ((uint64_t *)result)[lane] ^=
                (((uint64_t *)result)[lane] ^ ((const uint64_t *)computed)[lane]) & taken;
        }
    } else {
        ALL_LANES (lane) {
            const uint32_t taken = mask & lk_lane_bits[lane] ? UINT32_MAX : 0;
            ((uint32_t *)result)[lane] ^=
                (((uint32_t *)result)[lane] ^ ((const uint32_t *)computed)[lane]) & taken;
        }
    }
}
