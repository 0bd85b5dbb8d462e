/* Who touched which bytes of one buffer, and when. It keeps only what a later access could still
 * race with, so its size depends on the buffer and not on the number of operations. */
#pragma once

#include "control/containers.h"
#include "driver/order/timeline.h"
#include "ptx/shadow/byte_set.h"

/* Bits, so that a search can name several. */
typedef enum { LK_READS = 1, LK_WRITES = 2, LK_UPDATES_ATOMICALLY = 4 } lk_access_mode;

typedef struct {
    const char
        *name; /* "kernel scale" or "cuMemcpyHtoD"; it lasts, and equal names are one pointer */
    const char *verb;   /* a verb in place of that of its mode, or NULL */
    const char *labels; /* or NULL */
    int stream;
    uint64_t operation;
    bool outlasts_call; /* though the call sounds synchronous */
    bool merged;        /* it stands for earlier operations of that name too */
} lk_actor;

/* Zero-initialised means empty. */
typedef LK_LIST(struct lk_track) lk_access_history;

typedef struct {
    lk_actor actor;
    lk_access_mode mode;
    uint64_t offset;
} lk_conflict;

/* Looks for an access in one of `modes` that touched some of `bytes` and that `clock` does not
 * cover. */
bool lk_accesses_find(const lk_access_history *history, const lk_vclock *clock, unsigned modes,
                      const lk_byte_set *bytes, lk_conflict *out);

/* Whether there is such an access to any byte. */
bool lk_accesses_has_unordered(const lk_access_history *history, const lk_vclock *clock,
                               unsigned modes);

/* Adds to `out` the bytes of all such accesses. */
void lk_accesses_collect(const lk_access_history *history, const lk_vclock *clock, unsigned modes,
                         lk_byte_set *out);

/* Notes an access, taking over `bytes`. Moments of one lane must come in order. */
void lk_accesses_add(lk_access_history *history, lk_actor actor, lk_moment moment,
                     lk_access_mode mode, lk_byte_set *bytes);

/* Drops what `clock` covers. Every later search must use a clock that includes it. */
void lk_accesses_retire(lk_access_history *history, const lk_vclock *clock);

void lk_accesses_clear(lk_access_history *history);
