/* Asks a running process for the ranges of a plan, through the pipes of trace/value_messages.h. */
#pragma once

#include "plan.h"

#include <lockstep/file.h>
#include <stdatomic.h>

typedef struct {
    bool arrived, exists;
    unsigned char *block; /* to be freed */
    const unsigned char *bytes;
    const uint16_t *stores; /* from the range's first word on; NULL on a GPU */
} lk_fetched;

typedef struct {
    const lk_diff_plan *plan;
    const lk_names *names;
    size_t side;
    /* Whether a question is still of interest, and if so whether its stores are. */
    bool (*wants)(const void *context, size_t question, bool *stores);
    const void *context;
    atomic_bool ended; /* the program has; set by another thread */

    lk_fetched *fetched; /* for each pairing */
    LK_LIST(lk_value_store) stores;
    size_t *order, asked;
    bool awaits_reply;
    lk_path pipes[2];
    int ask, tell;
} lk_fetcher;

/* Makes the pipes, before the program starts. The members down to `context` must be set. Close it
 * even after a failure. */
lk_status lk_fetcher_open(lk_fetcher *fetcher, const char *folder, const char *key, lk_error *err);

/* NULL if the program ended before it came there. */
const lk_fetched *lk_fetch(lk_fetcher *fetcher, size_t pairing);
void lk_fetcher_release(lk_fetcher *fetcher, size_t pairing);

/* Lets the program run on to its end. */
void lk_fetcher_close(lk_fetcher *fetcher);
