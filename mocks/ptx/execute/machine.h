/* The state of a running launch: host threads, which run blocks, made of warps, whose lanes follow
 * paths through frames. */
#pragma once

#include "ptx/code.h"
#include "ptx/lanes.h"
#include "ptx/launch.h"
#include "ptx/shadow/tracker.h"

#include <lockstep/text.h>
#include <stdatomic.h>

enum {
    BARRIERS = 16,
    RESERVED_SHARED_BYTES = 1024,
    RECENT_PAGE_BITS = 10,
    POLL_SLOTS = 13,
    ADDRESS_MARGIN = 8, /* before a warp's addresses, so that every lane has a predecessor */
    FRAME_CLASSES = 32,
    ORIGINS = LK_MARK_FRESH - 2 /* marks from 1 on; the last is for any computed value */
};

typedef enum { ORIGIN_MEMORY, ORIGIN_REGISTER, ORIGIN_SHUFFLE, ORIGIN_FORGOTTEN } lk_origin;

/* The bits of a value that nothing wrote, and where they came from. */
typedef struct {
    uint64_t bits;
    uint64_t address; /* that was read, or the lane that a shuffle named */
    uint32_t site;
    uint8_t origin;
    bool computed; /* and not just copied */
    /* The global or shared address from which it came all unwritten; 0 if it did not, or has since
     * been merged with another value. */
    uint64_t home;
} lk_mark;

/* Of one narrow register's place. */
typedef struct {
    uint32_t lanes;
    lk_mark marks[WARP_SIZE];
} lk_register_marks;

/* A store that some lanes made, by its place in the kernel's own code. */
typedef struct {
    uint32_t pc, site; /* pc 0: none */
    uint32_t lanes, warp;
} lk_last_store;

/* One call of a function, by some lanes of a warp. */
typedef struct lk_frame {
    unsigned char *registers;
    const unsigned char *constants_end;
    lk_register_marks *marks; /* made when needed; valid only while `marked` */
    uint32_t marked;          /* places that hold an unwritten value */
    const lk_ptx_function *function;
    struct lk_frame *parent; /* or the next spare frame */
    const lk_call *call;     /* in the parent */
    uint32_t lanes;          /* that have not returned */
    uint32_t return_pc, depth;
    uint32_t stack_used; /* the least that a GPU needs for it and its callers */
    uint32_t local_base; /* where its part of each lane's stack starts */
    /* The end of those of a kernel's constants, if it has an unset parameter. They count as one
     * marked place. */
    lk_register_marks *constant_marks;
} lk_frame;

typedef enum {
    PATH_READY,
    PATH_PARKED, /* it gave way to others, and resumes in the next round */
    PATH_AT_BARRIER,
    PATH_AT_RENDEZVOUS /* a shuffle, vote or the like whose other lanes have yet to arrive */
} lk_path_state;

/* Lanes that stand at the same instruction. */
typedef struct {
    uint32_t mask, pc;
    lk_frame *frame;
    lk_path_state state;
} lk_lane_group;

/* Part of an asynchronous copy that nothing has yet waited for. */
typedef struct lk_flight {
    struct lk_flight *next;
    lk_page *page;
    uint32_t begin, size; /* of the first lane; the others follow it */
    uint32_t lanes, age;
    uint32_t barrier; /* the shared address of the one that waits for it, or 0 */
} lk_flight;

typedef struct lk_warp {
    struct lk_block *block;
    unsigned index;
    uint32_t live;                  /* lanes that have not exited */
    uint32_t early;                 /* lanes that have yet to wait for the kernel before */
    lk_last_store last_store, left; /* the second of lanes that have since exited */
    bool started, arrived;
    uint8_t barrier;            /* at which the whole warp has arrived */
    uint64_t polls[POLL_SLOTS]; /* by instruction: a digest of what its last strong read saw */
    unsigned impatience;        /* grows while such reads see the same again */
    bool polled, stored, gives_way;
    lk_flight *flights;
    unsigned path_count;
    /* From here on, a warp keeps what it had in an earlier block. */
    unsigned char *stack; /* local memory, lane after lane, and then its marks */
    uint32_t stack_bytes; /* of each lane */
    lk_lane_group paths[WARP_SIZE];
} lk_warp;

typedef struct {
    unsigned warps, needed; /* needed 0: all that are live */
    unsigned threads, agreeing;
    bool has_passer_by; /* a warp arrived without waiting */
    lk_warp *first;     /* to wait at it */
    lk_knowledge knowledge;
} lk_barrier;

typedef struct lk_block {
    struct lk_block *next;  /* resident or spare */
    struct lk_block *older; /* of all that its worker has made */
    uint64_t index;
    uint32_t coordinates[3];
    unsigned live_warps;
    uint64_t clock;
    unsigned busy_waits; /* rounds in which it waited, yet changed memory */
    uint32_t barriers_in_use;
    lk_barrier barriers[BARRIERS];
    bool had_barrier;
    lk_last_store left;    /* by threads that have exited; after a barrier, just who they were */
    unsigned char *shared; /* and then its marks */
    lk_page *shared_pages;
    lk_warp *warps;
    lk_flight *flights; /* bulk copies, which belong to no warp */
    lk_block_order order;
} lk_block;

/* One try at a launch. Host threads only read it, but for the atomics and the workspace. */
typedef struct {
    const lk_ptx_launch *launch;
    const lk_ptx_kernel *kernel;
    lk_memory *memory;
    uint64_t block_count, budget;
    uint32_t threads, warps, multiprocessors;
    uint32_t (*thread_coordinates)[LK_BLOCK_THREADS];
    lk_shared_place dynamic_shared, reserved_shared;
    uint32_t shared_bytes, shared_page_count;
    unsigned worker_count;
    bool starts_early;
    lk_register_marks *constant_marks; /* for the kernel's frames */
    bool final;              /* one thread watches everything, so nothing will have to be undone */
    size_t watchpoint_count; /* not zero when the launch is run again for its watchpoints */
    lk_region workspace;     /* for grid.sync() */
    uint64_t batch;          /* blocks that a thread takes at a time */
    atomic_uint_fast64_t next_block;
    atomic_uint_fast64_t record_bytes, device_pages; /* see lk_records_are_too_many */
    atomic_bool abandoned;
} lk_attempt;

typedef enum {
    STOP_NONE,
    STOP_FAULT,
    STOP_ERROR,
    STOP_ABANDONED, /* another thread stopped */
    STOP_FOR_ONE_THREAD,
    STOP_TO_WATCH,
    STOP_FOR_FINAL /* try again */
} lk_stop;

typedef struct {
    const char *kind;
    uint64_t buffer;
    uint32_t file, line;
} lk_finding_key;

/* One host thread. */
typedef struct {
    _Alignas(64) unsigned char scratch[5 * WIDE_BYTES];
    uint64_t addresses[ADDRESS_MARGIN + WARP_SIZE];
    lk_attempt *attempt;
    lk_arena *arena;
    lk_tracker tracker;
    lk_order order;
    lk_stamp_pool stamps;
    bool read_unwritten; /* the current instruction did */
    bool has_own_value;  /* as lk_races has it, for some access since this was cleared */
    lk_mark *origins;    /* ORIGINS of them, or NULL */
    unsigned origin_count;
    uint64_t innocent_skip; /* the last pair of places that was no skipped barrier */
    bool has_footprint;     /* in its outcome, from its tracker */
    lk_page *recent[1 << RECENT_PAGE_BITS];
    const lk_block *recent_block; /* whose shared pages those are */
    lk_frame *spare_frames[FRAME_CLASSES];
    lk_block *spare_blocks, *newest_block;
    lk_flight *spare_flights;
    bool has_copied; /* asynchronously */
    uint64_t next_block, batch_end, record_bytes;
    uint64_t spent;   /* of the budget, since a block last finished */
    uint64_t changes; /* atomic and volatile writes that changed memory */
    bool waiting;     /* a path gave way because it seems to wait for another thread */
    lk_stop stop;
    uint64_t region_to_watch; /* its address; 0 for shared memory */
    lk_watch watch_needed;
    lk_error error;
    lk_ptx_outcome outcome;
    lk_finding_key *finding_keys;
    lk_text output, assert_output;
    struct lk_observation *observations;
} lk_worker;

/* Where the page that holds `address` is remembered, unless another has taken its place. */
static inline lk_page **recent_page(lk_worker *worker, uint64_t address)
{
    return &worker->recent[(address >> LK_PAGE_SHIFT) * UINT64_C(0x9E3779B97F4A7C15) >>
                           (64 - RECENT_PAGE_BITS)];
}

static inline lk_shared_place shared_place(const lk_attempt *attempt, uint32_t slot)
{
    if (slot == SHARED_SLOT_DYNAMIC)
        return attempt->dynamic_shared;
    if (slot == SHARED_SLOT_RESERVED)
        return attempt->reserved_shared;
    return slot < attempt->kernel->shared_slot_count ? attempt->kernel->shared[slot]
                                                     : (lk_shared_place){0};
}

static inline void unravel(uint64_t index, const uint32_t shape[3], uint32_t coordinates[3])
{
    coordinates[0] = (uint32_t)(index % shape[0]);
    coordinates[1] = (uint32_t)(index / shape[0] % shape[1]);
    coordinates[2] = (uint32_t)(index / shape[0] / shape[1]);
}
