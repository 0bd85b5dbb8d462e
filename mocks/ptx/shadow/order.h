/* Happens-before among the threads of one launch, by the PTX memory model.
 *
 * A clock ticks at every synchronisation, and an access is stamped with its reading. Barriers of a
 * whole block and __syncwarp need only their times. All else goes by vector clocks: a release
 * leaves one at the address that it writes, for its scope, and an acquire of that address takes it.
 */
#pragma once

#include "ptx/shadow/clock.h"
#include "ptx/shadow/memory.h"

#include <internal/table.h>

enum { LK_BLOCK_THREADS = 1024, LK_BLOCK_WARPS = 32, LK_BLOCK_BITS = 10, LK_WARP_BITS = 5 };

/* What a thread has come to know. Within a launch, the system's scope is the device's. */
enum {
    LK_KNOWN,
    LK_SEEN_IN_BLOCK, /* at addresses that it has read; a fence makes them known */
    LK_SEEN_IN_DEVICE,
    LK_SEEN_BY_TICKET,  /* a barrier does: see lk_order_read */
    LK_FENCED_IN_BLOCK, /* what its next signal releases */
    LK_FENCED_IN_DEVICE,
    LK_CLOCKS
};

typedef struct {
    lk_clock *clocks[LK_CLOCKS];
} lk_knowledge;

/* Zero-initialised, but for the pool's arena, at the start of a launch. */
typedef struct {
    uint32_t now;
    uint32_t warps; /* in a block */
    lk_clock_pool pool;
    lk_table released; /* by address: the clock for the device */
} lk_order;

typedef struct {
    lk_knowledge knowledge;
    uint32_t fenced[2];      /* by scope: its own accesses before this belong to that clock too */
    uint64_t lock, unlocked; /* the address that it last swapped, and the value before */
    uint8_t lock_fences, lock_reach; /* scopes acquired for it: by now, and by its first store */
} lk_lane_order;

typedef struct {
    uint32_t synchronised; /* all lanes with each other */
    uint32_t partly;       /* the last time that only some were */
    uint32_t learned;      /* lanes whose knowledge may hold something */
    uint32_t locking;      /* lanes with a lock that no fence for the device has followed */
    uint32_t fenced_system;
    uint32_t acquired; /* lanes that have acquired at block scope since their last shuffle */
    /* These are made when needed, and pass from block to block. */
    uint32_t (*pairs)[32]; /* [a][b]: the time of b, for a */
    lk_lane_order *lanes;
} lk_warp_order;

typedef struct {
    uint32_t block;
    uint32_t barrier;
    bool fenced_system;
    lk_knowledge knowledge; /* of all its threads */
    lk_table released;      /* by address: the clock for the block */
    lk_table observed;      /* by address: see lk_order_observe */
    lk_warp_order warps[LK_BLOCK_WARPS];
} lk_block_order;

/* The lanes of a warp that do something. */
typedef struct {
    lk_order *order;
    lk_block_order *block;
    unsigned warp;
    uint32_t lanes;
} lk_actors;

/* Thread numbers wrap after 2^22 blocks. */
static inline uint32_t lk_thread_number(const lk_block_order *block, unsigned warp, unsigned lane)
{
    return block->block * LK_BLOCK_THREADS + warp * 32 + lane;
}

/* None of these can fail, but after any of them order->pool.failed may be set. */

/* Leaves a block as new. One that has never been used must have been zeroed. */
void lk_order_end_block(lk_order *order, lk_block_order *block);

void lk_order_barrier(lk_order *order, lk_block_order *block);

/* A barrier for some warps: each arrives, and those that wait then pass. */
void lk_order_arrive(lk_actors who, lk_knowledge *barrier);
void lk_order_pass(lk_actors who, const lk_knowledge *barrier);
void lk_knowledge_clear(lk_order *order, lk_knowledge *knowledge);

/* __syncwarp. `whole` says that no live lane is left out. */
void lk_order_lanes(lk_actors who, bool whole);

/* A shuffle orders no access of its lanes. But cooperative groups let one lane acquire for its
 * warp, within the block, and tell the rest by a shuffle. */
void lk_order_shuffle(lk_actors who);

void lk_order_fence(lk_actors who, lk_scope scope, bool acquires, bool releases);

/* A strong access by one lane. */
typedef struct {
    uint64_t address;
    lk_scope scope;
    bool acquires, releases;
    bool updates; /* it reads and writes in one, and so carries earlier releases on */
    bool polls;
    bool locks;             /* a compare-and-swap that changed the word */
    uint64_t before, after; /* the word's values; the first only if it updates */
} lk_signal;

void lk_order_read(lk_actors who, unsigned lane, const lk_signal *signal);

/* Returns whether it released anything to the device. */
bool lk_order_write(lk_actors who, unsigned lane, const lk_signal *signal);

/* Notes stores of data by lanes that are `locking`. */
void lk_order_store_under_lock(lk_actors who);

/* An mbarrier: arrivals are releases at its address, and waits read the address after it. */
void lk_order_join_phase(lk_actors who, uint64_t address);
void lk_order_complete_phase(lk_actors who, uint64_t address);

/* Whoever has read a word with a strong access comes after the strong writes that it has had, fence
 * or none. The second function tells whether that orders a write at `time` before the warp. */
void lk_order_observe(lk_actors who, uint64_t address);
bool lk_order_has_observed(lk_actors who, uint64_t address, uint32_t time);
