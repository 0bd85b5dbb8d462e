/* The recorder's settings, and what it writes into the report folder. All but lk_recorder_lock
 * itself is for the holder of that lock. */
#pragma once

#include "control/ledger.h"
#include "control/recording.h"

#include <cuda.h>
#include <inttypes.h>

extern struct lk_recorder {
    lk_mock_options options;
    lk_recording asked;
    bool watches; /* the memory that launches change: for values or for parity */
    const char *folder;
    unsigned process;
    uint64_t operations; /* lines of the trace so far */
    lk_text line;        /* the next one */
    lk_kernel_tallies tallies;
} lk_recorder;

/* Whether this thread is in the recorder, whose own CUDA calls are not the program's. */
extern _Thread_local bool lk_in_recorder;

void lk_recorder_lock(void);
void lk_recorder_unlock(void);

/* Joins the run. False if the environment names none. */
bool lk_recorder_start(void);

/* Whether this is the process that joined, and not a child of fork. */
bool lk_recorder_is_running(void);
void lk_recorder_finish(void);

void lk_recorder_cannot_judge(const char *format, ...) LK_PRINTF(1, 2);

/* Adds `line` to the trace, if one is kept, and empties it. */
void lk_recorder_end_line(void);

/* `accepted` is for what is known to be harmless; the user may allow more. */
void lk_recorder_finding(lk_finding_kind kind, const char *key, const char *message, uint64_t count,
                         bool accepted);

/* Counts are written at the end, and a verdict that gets worse at once. Returns the sum so far. */
lk_kernel_tally lk_recorder_tally(const lk_kernel_tally *more);

/* The value that belongs to a handle, which starts as 0. It moves when another is added. */
uint64_t *lk_slot_of(lk_table *table, const void *handle);
