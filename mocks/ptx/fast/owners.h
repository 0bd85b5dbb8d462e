/* A quick first look at the accesses to shared memory between two barriers. They are clean if no
 * word that is changed has more than one thread; whatever else they do is for cells to judge. */
#pragma once

#include "ptx/fast/cells.h"

/* As lk_cells_access. */
void lk_owners_access(lk_runner *runner, const lk_event *event, const lk_threads *threads,
                      const uint32_t *list);

/* Forgets the accesses. Returns whether they were clean, and then gives their effects, which last
 * until the next call. */
bool lk_owners_barrier(lk_runner *runner, const lk_shared_effect **effects, size_t *count);
