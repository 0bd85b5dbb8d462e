/* The state of a launch on the fast path: a team of runners, one on each host thread. */
#pragma once

#include "ptx/fast/area.h"
#include "ptx/fast/tiling.h"

#include <pthread.h>

enum { MAX_POINTER_PARAMS = 4096, MOST_WAITING = 32, MOST_VIEWS = 24, MOST_PREFETCHES = 32 };

/* base + slope . coordinates */
typedef struct {
    uint64_t base;
    int64_t slope[AXES];
} lk_line;

/* The last five have the bit SHAPE_VARYING. */
typedef enum {
    SHAPE_UNIFORM = 0, /* `base` */
    SHAPE_LINEAR = 1,  /* its line, modulo its width */
    SHAPE_VARYING = 2,
    SHAPE_MASK = 6,     /* a predicate, as the threads for which it is true */
    SHAPE_PRODUCT = 14, /* of its line and a number, not yet computed: see lk_product */
    SHAPE_FOLDED = 18,  /* its own lanes, which other groups of the tape have but for its drift */
    SHAPE_LISTED = 10 /* 64 bits: `base` and 32 for each thread. The slopes are the least of those,
                         the greatest, and bits that none has below its lowest */
} lk_shape;

typedef enum { LOAN_NONE, LOAN_LASTING, LOAN_BRIEF } lk_loan;

/* A register. Of a narrow one, the upper half of `base` is undefined and the slopes are signed. */
typedef struct {
    uint64_t base;
    int64_t slope[AXES];
    const unsigned char *lanes; /* NULL until it is written out */
    const int32_t *at;          /* by warp, as in lk_strides */
    unsigned char *room;        /* for one warp's wide lanes or a mask, and then for all lanes */
    uint32_t warps;             /* whose lanes can be read */
    uint8_t shape;
    uint8_t loan;   /* whether the lanes are those of memory, or of another register */
    lk_drift drift; /* of `base`, of folded lanes, or of a loan */
} lk_value;

/* The threads for which a register may be unwritten, and in which bits. */
typedef struct {
    lk_threads threads;
    /* Whether just those are, in all of them, as they were read: wholly unwritten, or in part. */
    enum { COPY_NOT, COPY_OF_WHOLE, COPY_OF_PART } copy;
    uint64_t bits;
} lk_doubt;

typedef struct {
    uint32_t pc;
    uint32_t rank; /* its pc; or the end of its loop, if its warps go round that one at a time */
    bool at_barrier;
    lk_threads threads;
} lk_waiting;

/* A function's state. Without recursion, each needs only one. */
typedef struct lk_fast_frame {
    struct lk_fast_frame *next, *caller;
    const lk_ptx_function *function;
    const lk_plan *plan;
    bool running;
    lk_value *values; /* by place; the constants come before */
    lk_doubt *doubts; /* by place, with LESSON_UNSET */
    unsigned doubt_count;
    lk_access_site *sites;
    uint64_t *held; /* places that waiting threads will read */
    unsigned waiting_count;
    uint32_t end; /* of the function, or of the stretch that runs in parts */
    uint32_t local_base;
    uint32_t *words;   /* local memory: [word][thread] */
    uint32_t *written; /* [word, or byte with LESSON_LOCAL_BYTES][warp]: the lanes that have */
    lk_waiting waiting[MOST_WAITING];
} lk_fast_frame;

/* A launch that changes much is first rehearsed, which checks all and stores nothing to a buffer.
 * It can then be performed with no check, and no copy to go back to. */
typedef enum { PASS_ONLY, PASS_REHEARSAL, PASS_PERFORMANCE } lk_pass;

/* Neighbouring groups that a runner is to run, unless another takes them. */
typedef struct {
    _Alignas(64) pthread_mutex_t lock;
    _Atomic uint64_t next, end;
} lk_share;

typedef struct {
    lk_attempt *attempt;
    struct lk_runner *const *runners;
    lk_footprint *footprint;
    unsigned lessons, runner_count;
    lk_pass pass;
    bool takes_turns, goes_singly; /* the second: each batch is one group */
    bool may_rehearse, rehearses_cheaply, skips, uses_tapes;
    size_t word_count;
    uint64_t pointer_words;

    /* From here on the runners write, each part in a cache line of its own. */
    _Alignas(64) atomic_uint_fast64_t next_group;
    atomic_uint started, running, retired;
    _Alignas(64) atomic_uint_fast64_t turn; /* the first group that may still update a buffer */
    uint64_t tickets;                       /* that blocks have drawn */
    _Alignas(64) atomic_uint_fast64_t copies;
    pthread_mutex_t map_lock;
    struct lk_map *maps;

    _Alignas(64) lk_tiling tiling;
    const lk_region *pointed[MAX_POINTER_PARAMS]; /* by each eight bytes of the parameters */
} lk_team;

/* What fences have done in a group. */
typedef struct {
    lk_threads fenced[2]; /* whose signals release: to the device, and to the system */
    lk_threads wrote;     /* since the last barrier */
    lk_threads unfenced;  /* of those, with no fence since */
    lk_threads owing;     /* whose signals would not release all that was written before it */
    lk_threads saw;       /* the thread that drew the last ticket */
    lk_threads informed;  /* that come after all that any block wrote before its ticket */
    uint32_t drew;        /* the warps of blocks that have drawn theirs */
    uint32_t last;        /* and of the grid's last block */
    bool barrier_informs;
    const lk_area *last_written; /* before a ticket */
} lk_fences;

/* Cache lines. */
typedef struct {
    uintptr_t start;
    uint32_t count;
} lk_lines;

typedef struct {
    uint32_t first, end;
    uint32_t end_before;              /* when the running group began */
    lk_lines ranges[MOST_PREFETCHES]; /* a ring */
} lk_prefetches;

typedef struct {
    lk_vector_function *function;
    unsigned char *result;
    const unsigned char *sources[3];
    lk_strides strides;
    lk_drift drifts[3];
} lk_vector_call;

typedef struct {
    struct lk_tape *recent, *recording; /* the first is a list; the second may be spoiled */
    size_t bytes;
    unsigned waste;
    unsigned unused;        /* in the list; they have never been replayed */
    uint64_t last_recorded; /* in groups that have been run */
    uint64_t groups;
    uint64_t recorded, replayed; /* groups */
} lk_tapes;

/* The threads of a flat launch that are being run, by their index. See rounds.h. */
typedef struct {
    uint64_t first, end; /* no end: the tiling has just these */
    uint64_t shift;      /* of the index from the threads' own */
    uint64_t spent;      /* by one group, in earlier rounds */
    uint64_t id;         /* of the registers with which they start; 0 at the kernel's start */
} lk_round;

typedef struct lk_runner {
    lk_fast_frame *frame;
    const lk_note *note; /* of the instruction that runs */
    const lk_tiling *tiling;
    bool gave_up;
    bool partial; /* a guard leaves out some of the running threads */
    bool skips;   /* what does not steer */
    lk_pass pass;
    unsigned lessons, learned;
    lk_active active;
    /* An instruction that waits for the store of its result, so that it can compute straight into
     * memory; or no function. Until then no room may be touched. */
    lk_vector_call pending;
    const struct lk_stretch *stretch; /* that is about to run in parts, or NULL */
    struct lk_tape *tape;             /* that records this group, or NULL */
    lk_tapes tapes;

    lk_team *team;
    const lk_attempt *attempt;
    lk_arena *arena;
    struct lk_observation *observations;
    const lk_region *misjudged; /* which it read, having taken it to be only written */
    uint64_t instructions, spent;
    uint64_t spent_by_block; /* at most, by any one of the group */
    lk_fast_frame *frames;
    struct lk_known_sets *known;
    lk_active tile; /* of a group that is cut short by nothing */

    uint64_t group, batch_start, batch_end, place[WAYS + 1];
    uint32_t origin[DIGITS];
    lk_round round;
    lk_threads live, worked, left_after_work;
    uint32_t furthest_store; /* its pc; or UINT32_MAX, for a copy or in a called function */
    bool had_barrier, awaited_kernel;
    unsigned shared_ahead; /* until the next barrier */

    lk_area *areas, *variables, **variable_in; /* the last by slot */
    unsigned view_count;
    lk_byte_node *spare_leaves;
    struct lk_saved_page *saved;
    uint64_t area_bytes, record_bytes;
    struct lk_permutations *permutations;
    struct lk_panels *panels;
    struct lk_visits *visits;
    struct lk_log *log;
    struct lk_clean_logs *clean_logs;
    struct lk_cells *cells;
    struct lk_owners *owners;
    struct lk_flights *flights;
    unsigned flight_count;
    struct lk_stretches *stretches;
    unsigned part_depth;
    struct lk_rounds *rounds;
    struct lk_later_box *later;
    unsigned later_count;

    bool stores_constant; /* that LESSON_ALIKE would excuse */
    bool is_crowded;      /* visits or cells should be settled where a loop goes round */
    bool has_turn, passed_turn;
    bool has_ticket,
        needs_results; /* this group; and some did otherwise than LESSON_TICKETS says */
    uint64_t groups_run, updates;
    uint64_t ticket, tickets; /* its address, and those drawn that the team has not yet counted */
    uint32_t ticket_bytes;
    unsigned displaced; /* times that another thread took its processor as it waited for the turn */
    bool contended;     /* many threads have just failed to swap */
    bool acquires, unsealed;
    uint64_t polled_at;
    unsigned polls, idle_polls;
    struct lk_backlog *backlog;
    lk_fences fences;

    struct lk_grid_barrier *grid_barrier;
    enum {
        GRID_WAIT_NONE,
        GRID_WAIT_POLL,
        GRID_WAIT_OPENING,
        GRID_WAIT_BARRIER
    } grid_wait; /* what is still to come */
    bool has_arrived;
    bool has_touched; /* memory, since the last barrier */

    double seconds;
    lk_share share;

    uint32_t *list;           /* a word for each thread */
    unsigned char *scratch;   /* a register's room, of the wide kind */
    lk_prefetches prefetches; /* from its ranges on, the runner starts undefined */
    lk_view views[MOST_VIEWS];
    lk_threads first_part;
} lk_runner;

static inline bool lk_give_up(lk_runner *runner)
{
    runner->gave_up = true;
    return false;
}

static inline bool lk_learn(lk_runner *runner, unsigned lessons)
{
    runner->learned |= runner->gave_up ? 0 : lessons;
    return lk_give_up(runner);
}

/* Whether these lessons were known. If not, they are now. */
static inline bool lk_require(lk_runner *runner, unsigned lessons)
{
    return (runner->lessons & lessons) == lessons || lk_learn(runner, lessons);
}

static inline bool lk_require_blocks(lk_runner *runner)
{
    return runner->tiling->whole_blocks || lk_learn(runner, LESSON_WHOLE_BLOCKS);
}

/* For an instruction. */
static inline void lk_spend(lk_runner *runner, unsigned block_warps)
{
    const unsigned warps = runner->active.warps;
    runner->spent += warps;
    runner->spent_by_block += warps < block_warps ? warps : block_warps;
}

/* A ticket may have been foretold wrongly, so nothing may come of it. */
static inline bool lk_may_touch_buffers(lk_runner *runner)
{
    runner->needs_results |= runner->has_ticket;
    runner->has_touched = true;
    return (!(runner->has_ticket && runner->lessons & LESSON_TICKETS) && !runner->grid_wait) ||
           lk_give_up(runner);
}

/* Zeroed if asked; NULL, having given up, without memory. */
static inline void *lk_runner_take(lk_runner *runner, size_t bytes, bool zeroed)
{
    void *taken =
        zeroed ? lk_arena_take_zeroed(runner->arena, bytes) : lk_arena_take(runner->arena, bytes);
    runner->gave_up |= !taken;
    return taken;
}

/* Takes a part of the runner on its first use, with so many bytes at its start zeroed. */
static inline void *lk_runner_part(lk_runner *runner, void *part, size_t bytes, size_t zeroed)
{
    if (part)
        return part;
    part = lk_runner_take(runner, bytes, false);
    return part ? memset(part, 0, zeroed) : NULL;
}

static inline uint64_t lk_offset_of(const lk_runner *runner, const lk_pattern *pattern,
                                    unsigned thread)
{
    if (pattern->list)
        return pattern->offset + pattern->list[thread];
    uint64_t offset = pattern->offset;
    for (unsigned axis = 0; axis < AXES; axis++)
        offset += (uint64_t)pattern->slope[axis] * runner->tiling->coordinates[axis][thread];
    return offset;
}
