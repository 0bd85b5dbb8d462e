/* The state of one host thread on the fast path. */
#pragma once

#include "ptx/execute/machine.h"

enum {
    AXES = 3,
    MAX_POINTER_PARAMS = 4096,
    OPEN_BOXES = 8,
    MOST_WAITING = 32,
    MOST_VISITS = 1024,
    VISIT_BUCKETS = 256,
    RECENT_AREAS = 256
};

/* Some threads of a block. */
typedef struct {
    uint32_t occupied; /* warps; the lanes of the others are undefined */
    uint32_t lanes[LK_BLOCK_WARPS];
} lk_threads;

/* Those that run an instruction, and the least box of coordinates known to hold them. */
typedef struct {
    lk_threads threads;
    bool whole, fills_box;
    uint32_t first[AXES], count[AXES];
    uint32_t warps; /* how many are occupied */
} lk_active;

typedef enum {
    SHAPE_UNIFORM, /* `base` */
    SHAPE_LINEAR,  /* base + slope . coordinates, modulo its width */
    SHAPE_VARYING
} lk_shape;

/* A register. Of a narrow one, the upper half of `base` is undefined and the slopes are signed. */
typedef struct {
    uint64_t base;
    int64_t slope[AXES];
    const unsigned char *lanes; /* NULL until a uniform or linear value is written out */
    ptrdiff_t step;             /* from warp to warp; 0 if they are all alike */
    lk_shape shape;
    bool borrowed;       /* the lanes are those of memory that does not change */
    unsigned char *room; /* for one warp's wide lanes, and then for the whole block's */
} lk_value;

typedef struct {
    uint32_t pc;
    bool at_barrier;
    lk_threads threads;
} lk_waiting;

/* A function's state. Without recursion, each needs only one. */
typedef struct lk_fast_frame {
    struct lk_fast_frame *next, *caller;
    const lk_ptx_function *function;
    bool running;
    lk_value *values; /* by place; the constants come before */
    uint64_t *held;   /* places that waiting threads will read */
    unsigned waiting_count;
    uint32_t local_base;
    uint32_t *words;   /* local memory: [word][thread] */
    uint32_t *written; /* [word][warp]: the lanes that have */
    lk_waiting waiting[MOST_WAITING];
} lk_fast_frame;

/* Bytes at `offset`, repeated along up to three strides, which ascend. Unused counts are 1. */
typedef struct {
    uint64_t offset, bytes;
    uint64_t stride[AXES], count[AXES];
} lk_box;

/* How bytes were used. Each way has a set, and is in conflict with some. */
typedef enum {
    USE_READ,
    USE_WRITE,
    USE_UPDATE, /* read and then written by one thread */
    USE_REREAD, /* written and then read by one */
    USE_ATOMIC,
    USES
} lk_use;

/* A buffer or a shared variable. */
typedef struct lk_area {
    struct lk_area *next;
    uint64_t address, size;
    unsigned char *data;
    lk_region *region;
    bool may_read, may_write; /* as far as can be told beforehand */
    bool announced[2];
    bool stores[2], polled; /* plain and volatile ones; atomic operations whose results are used */
    lk_scope atomic_scope;

    /* A buffer has sets for the whole launch. A variable has bitmaps, since the last barrier. */
    lk_byte_set read, written, reread, atomic;
    lk_byte_set saved; /* pages, by number */
    uint64_t saved_pages;
    uint64_t *bitmaps, *defined; /* read, written and atomic, one after the other */
    size_t words;
    uint32_t layer_bytes; /* from one block's variable to the next's */
    bool changed, marked, has_atomics, all_defined;

    unsigned char *map[2]; /* a byte for each element read, or updated atomically, in no order */
    unsigned map_shift[2];
    uint64_t scattered[2]; /* such accesses so far */

    uint64_t prefetched, prefetched_for; /* an offset, and the block plus one */

    unsigned box_count, next_box;
    lk_box boxes[OPEN_BOXES]; /* not yet in the sets, since they may grow */
    uint8_t box_uses[OPEN_BOXES];
} lk_area;

/* Where each active thread goes in an area: linearly, or by a list. */
typedef struct {
    uint64_t offset; /* of thread 0, or what the list is counted from */
    int64_t slope[AXES];
    const uint32_t *list;
    uint32_t size;
} lk_pattern;

/* Accesses in which each thread touches the same bytes. They cannot race with each other. */
typedef struct {
    lk_area *area;
    lk_pattern pattern;
    uint32_t older; /* in its bucket, counted from 1 */
    uint32_t bucket;
    bool apart; /* a non-coherent read, which no write may join */
    bool reads_first, reads, writes;
    lk_active threads; /* all of them */
    bool uneven;       /* some did otherwise than the rest; these say who did what */
    lk_threads early_readers, readers, writers;
} lk_visit;

typedef struct lk_saved_page {
    struct lk_saved_page *older;
    const lk_area *area;
    uint64_t offset, order;
    _Alignas(64) unsigned char bytes[];
} lk_saved_page;

/* An atomic operation that waits for its turn. */
typedef struct {
    const lk_op *op;
    unsigned char *data;
    size_t count;
} lk_deferred;

/* What the runners of a launch share. */
typedef struct {
    lk_attempt *attempt;
    /* Small flat blocks run several at a time, as the layers of a deeper one.
     * They are neighbours along `axis` of the grid. */
    uint32_t layers, axis, grid[AXES];
    uint64_t block_count;
    uint32_t (*coordinates)[LK_BLOCK_THREADS];
    lk_active all;
    bool rows_repeat; /* each warp has the same x coordinates */
    uint64_t batch;
    const lk_region *pointed[MAX_POINTER_PARAMS]; /* by each eight bytes of the parameters */
    size_t word_count;
    uint64_t pointer_words;
    atomic_uint_fast64_t turn; /* the first block whose atomic operations have not been applied */
    atomic_uint_fast64_t copies;
} lk_team;

typedef struct lk_runner {
    lk_team *team;
    const lk_attempt *attempt;
    lk_arena *arena;
    unsigned warps, threads;
    uint32_t shape[AXES];
    bool gave_up;
    const lk_region *misjudged; /* which it read, having taken it to be only written */
    uint64_t instructions, spent;

    uint64_t block, batch_start;
    uint32_t coordinates[AXES];
    lk_fast_frame *frames, *frame;
    lk_active active;
    bool partial; /* a guard leaves out some of the running threads */
    lk_threads live;
    bool had_barrier, stored, left_after_work, awaited_kernel;
    uint32_t shared_warps,
        sole_warp; /* that have used shared memory since the barrier, and alone may */

    lk_area *areas, *variables, *recent[RECENT_AREAS];
    lk_saved_page *saved;
    lk_visit *visits;
    unsigned visit_count;
    uint32_t buckets[VISIT_BUCKETS];
    uint32_t *lists; /* of the visits */
    size_t lists_used;

    bool has_turn;
    lk_deferred *deferred;
    size_t deferred_count, deferred_lanes;
    uint32_t *deferred_offsets;
    uint64_t *deferred_values;

    uint32_t *list;         /* a word for each thread */
    unsigned char *scratch; /* four wide values for each */
} lk_runner;

static inline bool lk_give_up(lk_runner *runner)
{
    runner->gave_up = true;
    return false;
}

/* Zeroed if asked; NULL, having given up, without memory. */
static inline void *lk_runner_take(lk_runner *runner, size_t bytes, bool zeroed)
{
    void *taken =
        zeroed ? lk_arena_take_zeroed(runner->arena, bytes) : lk_arena_take(runner->arena, bytes);
    runner->gave_up |= !taken;
    return taken;
}

static inline uint32_t lanes_in(const lk_threads *threads, unsigned warp)
{
    return threads->occupied >> warp & 1 ? threads->lanes[warp] : 0;
}

static inline unsigned first_thread(const lk_threads *threads)
{
    const unsigned warp = first_lane(threads->occupied);
    return warp * WARP_SIZE + first_lane(threads->lanes[warp]);
}

static inline void add_threads(lk_threads *to, const lk_threads *more)
{
    EACH_LANE (warp, more->occupied)
        to->lanes[warp] = lanes_in(to, warp) | more->lanes[warp];
    to->occupied |= more->occupied;
}

static inline void remove_threads(lk_threads *from, const lk_threads *gone)
{
    EACH_LANE (warp, from->occupied & gone->occupied) {
        from->lanes[warp] &= ~gone->lanes[warp];
        from->occupied &= from->lanes[warp] ? UINT32_MAX : ~lk_lane_bits[warp];
    }
}

static inline bool holds_threads(const lk_threads *all, const lk_threads *some)
{
    uint32_t others = some->occupied & ~all->occupied;
    EACH_LANE (warp, others ? 0 : some->occupied)
        others |= some->lanes[warp] & ~all->lanes[warp];
    return !others;
}

/* Field by field, and no more than is in use: these are copied at every branch. */
static inline void copy_threads(lk_threads *to, const lk_threads *from)
{
    to->occupied = from->occupied;
    EACH_LANE (warp, from->occupied)
        to->lanes[warp] = from->lanes[warp];
}

static inline bool same_threads(const lk_threads *a, const lk_threads *b)
{
    return a->occupied == b->occupied && holds_threads(a, b) && holds_threads(b, a);
}

/* The rows of a box of threads, each by its y and z. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the names are being declared */
#define EACH_ROW(active, y, z)                                                                     \
    for (uint32_t z = (active)->first[2]; z < (active)->first[2] + (active)->count[2]; z++)        \
        for (uint32_t y = (active)->first[1]; y < (active)->first[1] + (active)->count[1]; y++)
/* NOLINTEND(bugprone-macro-parentheses) */
