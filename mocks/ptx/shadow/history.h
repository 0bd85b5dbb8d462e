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
    LK_STAMP_OWN_VALUE = 512,    /* a read of what its own thread has just written */
    LK_STAMP_REPEATED = 1024,    /* unordered threads wrote this same value */
    LK_STAMP_TEXEL = 2048,       /* non-coherent, but a later write may be ordered after it */
    LK_STAMP_UNCHANGED = 4096,   /* the only write, and of what was there before the launch */
    LK_STAMP_OVERWRITTEN =
        8192,              /* a later write changed the word, so a repeat of that still races */
    LK_STAMP_CLAIM = 16384 /* times the number of a check-then-set, plus one */
};

/* What lanes of one warp did side by side. */
typedef struct {
    uint32_t warp; /* the number of its first thread */
    uint32_t time, site, flags;
    int16_t origin;      /* the offset in the page that goes with lane 0 */
    uint16_t size_shift; /* each lane has this many bytes, as a power of two */
    uint32_t company;    /* bit n: the lane so many after a word's own wrote its value too */
} lk_stamp;

enum { LK_LINE_SIZES = 24 };

/* Zero-initialised, but for `arena`, at the start. */
typedef struct {
    lk_arena *arena;
    struct lk_spare_line *spare[LK_LINE_SIZES];
    struct lk_meeting *meetings; /* scratch, with room for the longest line */
    uint32_t longest;
} lk_stamp_pool;

/* Those of a page. Zero-initialised means empty. */
typedef struct {
    struct lk_line **lines;
    unsigned shift; /* a word is this many bytes, as a power of two */
} lk_histories;

/* The part of an access that lies in one page. */
typedef struct {
    lk_actors who;
    lk_stamp stamp;
    unsigned begin, end;
    uint64_t address;            /* of the page */
    const unsigned char *data;   /* of the page */
    const unsigned char *values; /* that a store is about to write, from lane 0 on */
    bool shared;
    bool in_place;   /* a write may follow a non-coherent read */
    bool looks_back; /* and an earlier block's read, since that block has published a result */
    bool keeps_many; /* threads may be ordered otherwise than by warps and blocks */
} lk_access;

typedef struct {
    uint32_t lanes;
    uint32_t thread; /* that the first of them races with */
    lk_stamp rival;
    bool has_own_value; /* some lane may read what others wrote, because it wrote that too */
} lk_races;

/* Adds an access to the histories, and tells which lanes race. False without memory. */
bool lk_histories_add(lk_histories *histories, const lk_access *access, lk_stamp_pool *pool,
                      lk_races *races);

/* For `count` lanes that all read the same bytes, of which `access` describes the first: adds as
 * many as it can with one judgement, and returns how many. None of those races. */
unsigned lk_histories_reread(lk_histories *histories, const lk_access *access, unsigned count,
                             lk_stamp_pool *pool);

/* Ends an asynchronous write, which then counts as made at *time unless that is NULL. */
bool lk_histories_land(lk_histories *histories, unsigned begin, unsigned size, const uint32_t *time,
                       lk_stamp_pool *pool);

void lk_histories_forget(lk_histories *histories);
