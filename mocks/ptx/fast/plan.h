/* What the fast path knows about a function beforehand, and has learned about a kernel. */
#pragma once

#include "ptx/code.h"

/* The fast path assumes the best of a kernel. When that fails it learns one of these, and tries
 * again. */
enum {
    LESSON_WHOLE_BLOCKS = 1,     /* its threads know of each other */
    LESSON_SINGLE_BLOCKS = 2,    /* its blocks cannot run in step */
    LESSON_TURNS = 4,            /* what a block reads depends on those before it */
    LESSON_CELLS = 8,            /* it comes to bytes of a buffer in more than one way */
    LESSON_UNSET = 16,           /* registers hold unwritten values */
    LESSON_UNWRITTEN = 32,       /* so does memory */
    LESSON_LOCAL_BYTES = 64,     /* it uses parts of local words */
    LESSON_REHEARSAL = 128,      /* it changes too much to keep a copy */
    LESSON_NO_REHEARSAL = 256,   /* where it goes depends on what it has stored */
    LESSON_VOLATILE_FLAGS = 512, /* its volatile stores may be polled */
    /* This one comes from a launch that succeeded, and goes when one fails: but for the last, its
     * groups needed their turns only for tickets in their order, and then touched no buffer. */
    LESSON_TICKETS = 1024,
    LESSON_GRID_BARRIER = 2048, /* its groups wait for each other */
    LESSON_ONE_THREAD = 4096,   /* on more, this launch takes too much memory */
    LESSON_ALIKE = 8192,        /* its threads may meet where they store a constant */
    LESSON_SAME_GROUPS = 16384, /* its threads come to the same bytes in several rounds */
    LESSON_OWN_ATOMICS = 32768, /* a block stores bytes, and then updates them atomically */
    /* Times one more than a digit: its threads go through memory along that one, not the first. */
    LESSON_LEADING_DIGIT = 65536
};

/* What can be reached from an instruction: in shared memory only up to the next barrier. */
enum { AHEAD_READ = 1, AHEAD_WRITE = 2, AHEAD_ATOMIC = 4, AHEAD_IN_SHARED = 7, AHEAD_TURN = 8 };

/* About one instruction. */
typedef struct {
    lk_vector_function *vector; /* its own, or a loose one if any NaN will do for its result */
    uint32_t site;              /* its number among the function's accesses */
    uint8_t dying;              /* a bit for each source that is not read again */
    uint8_t ahead;              /* after it */
    uint8_t tested_after; /* an `or` whose result only goes, through more, to that instruction: a
                             comparison with a constant, or an `and` with one */
    bool steers : 1;      /* an address or a branch may depend on its results */
    bool addresses : 1;   /* they go into an address */
    bool may_widen : 1;   /* nothing but speed depends on whether they are uniform or linear */
    bool has_second_result : 1; /* that is read */
    bool is_unusual : 1;        /* an access with registers of another width, or an atomic vector */
    bool feeds_store : 1; /* its result is only stored, once the address has been worked out */
    bool may_be_linear : 1;
    bool needs_lanes : 1; /* no short cut applies to it, but for folding */
    bool may_divide
        : 1;          /* a product by a reciprocal, or a sum or a shift that may come after one */
    bool divides : 1; /* or starts to, with a reciprocal */
    bool shuffles_double : 1; /* it and the next four split 64 bits, shuffle the halves alike, and
                                 join them */
    bool is_copy : 1;         /* the store of an asynchronous copy */
    bool is_brief : 1;        /* its result is used up before what it loads or moves can change */
} lk_note;

enum { MOST_FACTORS = 4, MOST_DIVISORS = 8, DOUBLE_SHUFFLE = 5 /* instructions */ };

/* A constant that an instruction multiplies or divides by, perhaps as a shift or a mask. Or
 * else a word of the parameters, at `offset` from the constant that is their address. */
typedef struct {
    lk_operand operand;
    uint8_t linearity;
    uint8_t param_bytes; /* of that word, or 0 */
    uint16_t offset;
} lk_factor;

/* A kernel that uses %tid.x only in %ctaid.x * %ntid.x + %tid.x cannot tell where its blocks end.
 * Each axis of a block may be so merged with one of the grid. */
typedef struct {
    bool merges;
    uint8_t grid_axis, factor_count, divisor_count;
    lk_factor factors[MOST_FACTORS];   /* which must all be the block's size */
    lk_factor divisors[MOST_DIVISORS]; /* of the sum: perhaps the length of a row or a plane */
    uint8_t of_quotient;               /* a bit for each that divides a quotient of the sum */
} lk_merger;

/* The wall time for a warp when groups took turns one by one: on one thread, and on several. */
typedef struct {
    double alone, shared;
} lk_singly;

typedef struct lk_plan {
    uint32_t site_count;
    bool uses_warps, has_reciprocals, has_atomics, steers_by_memory, is_refined;
    bool reduces_for_kokkos; /* whose adapter accepts two harmless races */
    unsigned lessons;
    double seconds_per_warp[2]; /* that its last large launch took, and its last performance */
    lk_singly singly;
    unsigned tape_pause;     /* launches to go without tapes, which have not paid */
    uint64_t rehearses_from; /* threads in a launch, with LESSON_REHEARSAL */
    lk_merger mergers[3];
    lk_note notes[];
} lk_plan;

/* Made on first use, by any host thread. NULL if the function is too large, or without memory. */
lk_plan *lk_plan_for(const lk_ptx_function *function);

/* Adds what only repays the search in a large launch, while no host thread runs the function. */
void lk_refine_plan(const lk_code *code);

/* mergers.c. False without memory. */
bool lk_find_mergers(const lk_code *code, lk_merger mergers[3]);

/* Whether an instruction multiplies by a constant that may be a divisor's reciprocal. */
bool lk_may_be_reciprocal(const lk_code *code, const lk_op *op);

/* In the launch whose hoisted instructions ran last. */
uint64_t lk_factor_value(const lk_code *code, const void *params, size_t param_bytes,
                         lk_factor factor);

/* An access that is meant to be seen by other threads, and is no mere volatile data. */
static inline bool is_flag_access(const lk_op *op)
{
    return op->flags & FLAG_STRONG && (op->flags & (FLAG_VOLATILE | FLAG_TESTS)) != FLAG_VOLATILE;
}

/* A frame has these narrow registers after its function's, for the steps within one instruction. */
enum { SPARE_REGISTERS = 4 };

static inline size_t lk_place_count(const lk_code *code)
{
    return code->register_bytes / NARROW_BYTES + SPARE_REGISTERS;
}

static inline lk_operand lk_spare_register(const lk_code *code, unsigned i)
{
    return (lk_operand){(int32_t)(code->register_bytes + (size_t)i * NARROW_BYTES), false,
                        TYPE_B32};
}

static inline bool is_access(const lk_op *op)
{
    return op->kind >= OP_LOAD && op->kind <= OP_ATOMIC;
}

static inline unsigned ahead_kind(const lk_op *op)
{
    return op->kind == OP_LOAD ? AHEAD_READ : op->kind == OP_STORE ? AHEAD_WRITE : AHEAD_ATOMIC;
}

static inline bool is_collective(const lk_op *op)
{
    return op->kind >= OP_WARP_SYNC && op->kind <= OP_ELECT;
}
