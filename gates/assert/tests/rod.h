/* The least solver that the assertions can be tried on: one kernel, two buffers and a constant. */
#pragma once

#include <lockstep/mock.h>

typedef enum {
    ROD_SOUND,
    ROD_MISSES_A_SWAP,
    ROD_CHANGES_STREAM,
    ROD_UPLOADS_TWICE,
    ROD_LEAKS,
    ROD_HAS_AN_EMPTY_BUFFER,
    ROD_LEAKS_ON_FAILURE,
    ROD_LEAKS_HOST_MEMORY_ON_FAILURE,
    ROD_FREES_TWICE_ON_FAILURE,
    ROD_IGNORES_A_LAUNCH,
    ROD_FAILS_IN_SILENCE
} rod_flaw;

/* What is uploaded to the symbol `rate`. */
extern const int rod_rate;

/* Creates a rod, launches heat::step three times and destroys it. `flaw` points to a rod_flaw. */
lk_status rod_run(void *flaw, lk_error *err);

/* Resets the mock, runs a rod on it, and returns it with the record of that run. */
const lk_mock *rod_recorded(rod_flaw flaw);
