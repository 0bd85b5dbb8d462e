/* Who touched which bytes of one buffer, and when. It keeps only what a later access could still
 * race with, so its size depends on the buffer and not on the number of operations. */
#pragma once

#include "control/containers.h"
#include "driver/order/timeline.h"
#include "driver/order/track_index.h"
#include "ptx/shadow/memory.h"

/* Bits, so that a search can name several. */
typedef enum { LK_READS = 1, LK_WRITES = 2, LK_UPDATES_ATOMICALLY = 4 } lk_access_mode;

enum { LK_CHANGES = LK_WRITES | LK_UPDATES_ATOMICALLY, LK_ANY_ACCESS = LK_READS | LK_CHANGES };

typedef struct {
    const char
        *name; /* "kernel scale" or "cuMemcpyHtoD"; it lasts, and equal names are one pointer */
    const char *verb;   /* a verb in place of that of its mode, or NULL */
    const char *labels; /* or NULL */
    int stream, device;
    lk_scope scope; /* of its atomic operations */
    bool is_flag;   /* it polled, or wrote what is to be polled */
    bool releases, releases_to_device;
    uint64_t operation;
    bool outlasts_call; /* though the call sounds synchronous */
    bool merged;        /* it stands for earlier operations of that name too */
} lk_actor;

/* Zero-initialised means empty. */
typedef struct {
    LK_LIST(struct lk_track) tracks;
    size_t added;                 /* accesses, since it was last rid of the old ones */
    struct lk_track_index *index; /* NULL while they are few */
} lk_access_history;

typedef struct {
    lk_actor actor;
    lk_access_mode mode;
    lk_moment moment;
    uint64_t offset;
} lk_conflict;

/* The accesses in one of `modes` that `clock`, unless NULL, does not cover and, if it is given,
 * that `counts`. */
typedef struct {
    const lk_vclock *clock;
    unsigned modes;
    bool (*counts)(const lk_actor *actor, lk_access_mode mode, const void *context);
    const void *context;
} lk_search;

/* Looks for one that touched some of `bytes`, or with NULL for any. */
bool lk_accesses_find(const lk_access_history *history, lk_search search, const lk_byte_set *bytes,
                      lk_conflict *out);

/* Whether it has so many tracks that a search of them all is slow. */
static inline bool lk_accesses_are_many(const lk_access_history *history)
{
    return history->index != NULL;
}

/* Holds all the offsets that the work of one lane has touched, if they are many. */
lk_extent lk_accesses_extent(lk_access_history *history, size_t lane);

/* Adds the bytes of them all to `out`. */
void lk_accesses_collect(const lk_access_history *history, lk_search search, lk_byte_set *out);

/* Notes an access, taking over `bytes`. Moments of one lane must come in order. */
void lk_accesses_add(lk_access_history *history, lk_actor actor, lk_moment moment,
                     lk_access_mode mode, lk_byte_set *bytes);

/* Now and then drops what the host has waited for. No frozen clock may be in use. */
void lk_accesses_retire(lk_access_history *history);

void lk_accesses_clear(lk_access_history *history);
