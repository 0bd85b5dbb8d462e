/* Who has touched a word, and when: the accesses that a later one could still race with. */
#pragma once

#include "ptx/shadow/order.h"

enum {
    LK_STAMP_WRITES = 1,
    LK_STAMP_ATOMIC = 2,
    LK_STAMP_STRONG =
        4, /* an atomic operation, a relaxed access or better, or the read of a flag */
    LK_STAMP_VOLATILE = 8, /* strong only on a word that something polls */
    LK_STAMP_BLOCK_SCOPE = 16,
    LK_STAMP_POLLS = 32,
    LK_STAMP_GUESS = 64,
    LK_STAMP_NON_COHERENT = 128, /* a read that nothing orders with a write of the same launch */
    LK_STAMP_IN_FLIGHT = 256,    /* an asynchronous write, which races even with its own thread */
    LK_STAMP_OWN_VALUE = 512,    /* a read of what its own warp has just written */
    LK_STAMP_REPEATED = 1024,    /* unordered threads wrote this same value */
    LK_STAMP_TEXEL = 2048,       /* non-coherent, but a later write may be ordered after it */
    LK_STAMP_UNCHANGED = 4096,   /* the only write, and of what was there before the launch */
    LK_STAMP_CLAIM = 8192        /* times the number of a check-then-set, plus one */
};

typedef struct lk_stamp {
    struct lk_stamp *next; /* a newer one of the word */
    uint32_t thread, time, site, flags;
} lk_stamp;

/* Zero-initialised, but for `arena`, at the start. */
typedef struct {
    lk_arena *arena;
    lk_stamp *spare;
} lk_stamp_pool;

typedef struct {
    lk_actors who;
    lk_stamp stamp;
    uint64_t address;
    const unsigned char *values; /* that a store is about to write */
    bool shared;                 /* what other blocks did was to their own memory */
    bool same_value;             /* a write that does not change this history's bytes */
    bool in_place;               /* a write may follow a non-coherent read */
    bool
        looks_back; /* and an earlier block's read, since that block has published a result of it */
    bool keeps_many; /* threads may be ordered otherwise than by warps and blocks */
} lk_access;

typedef enum { LK_RACE_NONE, LK_RACE_FOUND, LK_RACE_NO_MEMORY } lk_race_verdict;

/* Adds an access to a history. If it races, *rival is with what. */
lk_race_verdict lk_history_add(lk_stamp **history, const lk_access *access, lk_stamp_pool *pool,
                               lk_stamp *rival);

/* False without memory. */
bool lk_history_copy(lk_stamp **to, const lk_stamp *from, lk_stamp_pool *pool);
