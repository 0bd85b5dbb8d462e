/* Reads or atomic operations that are scattered all over a buffer set a byte for each element in a
 * map, which is faster than setting bits. Runners share the map of a large buffer. */
#pragma once

#include "ptx/fast/runner.h"

/* The map's byte for the pattern's offset; NULL if there is none for it. */
unsigned char *lk_map_for(lk_runner *runner, lk_area *area, lk_use use, const lk_pattern *pattern);

/* Adds maps to the sets, once the runner will mark nothing more. It waits until that is so of all
 * that share one. */
void lk_close_maps(lk_runner *runner);

void lk_free_maps(lk_team *team);

/* Other host threads may store the same. */
SPECIALISED void lk_mark_in_map(unsigned char *map,
                                size_t element) /* NOLINT(readability-non-const-parameter) */
{
    __atomic_store_n(&map[element], UINT8_MAX, __ATOMIC_RELAXED);
}
