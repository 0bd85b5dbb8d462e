/* Seeded random numbers (SplitMix64) from integer arithmetic alone: the same on every machine. */
#ifndef LOCKSTEP_RANDOM_H
#define LOCKSTEP_RANDOM_H

#include <lockstep/status.h>
#include <stdint.h>

LK_BEGIN_API

/* Start from {seed}; any value will do. */
typedef struct {
    uint64_t state;
} lk_random;

uint64_t lk_random_next(lk_random *random);

/* An integer in [0, bound). Needs bound > 0. */
uint64_t lk_random_below(lk_random *random, uint64_t bound);

/* A number between low and high. */
double lk_random_uniform(lk_random *random, double low, double high);

/* The generator {seed} as it is after `draws` draws, for filling an array in any order. */
lk_random lk_random_at(uint64_t seed, uint64_t draws);

LK_END_API
#endif
