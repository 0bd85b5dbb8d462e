/* The three generators, as sequences that are divided into lanes, one for each thread of a GPU. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t word[6];
} lk_lane;

typedef struct {
    size_t lane_count; /* in cuRAND's default order */
    /* Gives each lane its start, and moves it on by `steps`. */
    void (*seed)(lk_lane *lanes, size_t count, uint64_t seed, uint64_t steps);
    /* One step, which gives `words` words. */
    void (*step)(lk_lane *lane, uint32_t *out);
    unsigned words;
} lk_engine;

extern const lk_engine lk_xorwow, lk_mrg32k3a, lk_philox;
