/* The races in Kokkos's own code that are real but harmless. */
#pragma once

#include <lockstep/mock.h>

/* `frames` is the call stack that allocated the finding's buffer, if it has one. Calls must not
 * overlap. */
bool lk_kokkos_accepts(lk_finding_kind kind, const char *message, void *const *frames,
                       size_t count);
