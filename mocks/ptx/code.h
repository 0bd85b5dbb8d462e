/* The decoded form of a function: all that the reader and the executor share. */
#pragma once

#include "ptx/module.h"
#include "ptx/shadow/memory.h"
#include "ptx/sweep.h"
#include "ptx/types.h"

/* What the executor does with an instruction. */
typedef enum {
    OP_VECTOR, /* arithmetic on a whole warp at once */
    OP_SCALAR, /* arithmetic lane by lane */
    OP_LOAD_PARAM,
    OP_LOAD,
    OP_STORE,
    OP_ATOMIC,
    OP_FENCE,
    OP_SPECIAL,
    OP_LOCAL_ADDRESS,
    OP_ACTIVE_MASK,
    OP_COPY,
    OP_COPY_BULK,
    OP_COPY_GROUP,
    OP_COPY_ARRIVE,
    OP_PHASED_BARRIER,
    OP_TEXTURE,
    OP_AWAIT_KERNEL, /* for the one before it in its stream */
    OP_NOTHING,
    /* From here on, an instruction may change which lanes run next. */
    OP_BRANCH,
    OP_BRANCH_TABLE,
    OP_CALL,
    OP_RETURN,
    OP_EXIT,
    OP_TRAP,
    OP_BARRIER,
    OP_WARP_SYNC,
    OP_SHUFFLE,
    OP_VOTE,
    OP_MATCH,
    OP_REDUCE,
    OP_ELECT,
    OP_UNSUPPORTED
} lk_op_kind;

typedef enum { ROUND_DEFAULT, ROUND_NEAREST, ROUND_ZERO, ROUND_DOWN, ROUND_UP } lk_rounding;

/* A comparison is the set of relations for which it holds. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

/* Modifiers of which an instruction has at most one. */
typedef enum {
    MODE_NONE,
    MODE_LO,
    MODE_HI,
    MODE_WIDE,
    MODE_AND,
    MODE_OR,
    MODE_XOR,
    MODE_ADD,
    MODE_INC,
    MODE_DEC,
    MODE_MIN,
    MODE_MAX,
    MODE_CAS,
    MODE_EXCH,
    MODE_POPC,
    MODE_UP,
    MODE_DOWN,
    MODE_BFLY,
    MODE_IDX,
    MODE_ALL,
    MODE_ANY,
    MODE_UNI,
    MODE_BALLOT,
    MODE_F4E,
    MODE_B4E,
    MODE_RC8,
    MODE_ECL,
    MODE_ECR,
    MODE_RC16,
    MODE_FINITE,
    MODE_INFINITE,
    MODE_NUMBER,
    MODE_NOT_A_NUMBER,
    MODE_NORMAL,
    MODE_SUBNORMAL,
    MODE_LEFT,
    MODE_RIGHT,
    MODE_COMMIT,
    MODE_INIT,
    MODE_WAIT,
    MODE_EXPECT,
    MODE_COMPLETE,
    MODE_CLAIM /* a volatile load or store that stands in for a compare-and-swap */
} lk_mode;

enum {
    FLAG_FTZ = 1 << 0,
    FLAG_SAT = 1 << 1,
    FLAG_APPROX = 1 << 2,
    FLAG_FULL = 1 << 3,
    FLAG_CARRY_OUT = 1 << 4,
    FLAG_RELU = 1 << 5,
    FLAG_NAN = 1 << 6,
    FLAG_XORSIGN = 1 << 7,
    FLAG_SATFINITE = 1 << 8,
    FLAG_INTEGRAL = 1 << 9, /* rounds to a whole number */
    FLAG_SHIFT_AMOUNT = 1 << 10,
    FLAG_WRAP = 1 << 11,
    FLAG_TO = 1 << 12,
    FLAG_STRONG = 1 << 13, /* volatile, relaxed or stronger: meant to be seen by other threads */
    FLAG_RELEASE = 1 << 14,
    FLAG_BLOCK_SCOPE = 1 << 15,
    FLAG_ARRIVE = 1 << 16,
    FLAG_CACHE_HINT = 1 << 17,
    FLAG_RESULT_UNUSED = 1 << 18,
    FLAG_PARITY = 1 << 19,
    FLAG_DROP = 1 << 20,
    FLAG_ALL_LANES = 1 << 21 /* the results of lanes that do not run it may be overwritten too */
    ,
    FLAG_ABS = 1 << 22,
    FLAG_ACQUIRE = 1 << 23,
    FLAG_VOLATILE = 1 << 24,
    FLAG_SYSTEM_SCOPE = 1 << 25,
    FLAG_NON_COHERENT = 1 << 26,
    FLAG_ALIGNED = 1 << 27, /* a barrier that all its threads must reach at this very place */
    FLAG_POLLS = 1 << 28,   /* a loop repeats this read until its value changes */
    FLAG_TESTS = 1 << 29,   /* the value that it reads is only compared */
    FLAG_GUESS = 1 << 30    /* it may be stale, as that for a compare-and-swap of its address */
};

/* How unwritten bits of the sources reach the result. */
typedef enum {
    FLOW_MIXED,   /* any spoils all */
    FLOW_MOVED,   /* each bit of the result is one of a source */
    FLOW_SHIFTED, /* likewise, but only a shift by whole bytes is a mere copy */
    FLOW_AND,
    FLOW_OR,
    FLOW_XOR,
    FLOW_CARRIED, /* upwards only */
    FLOW_EQUALITY
} lk_flow;

/* What an instruction does to values that are linear in the thread's coordinates. */
typedef enum {
    LINEAR_NOT,
    LINEAR_MOVE, /* also between 32 and 64 bits, and into or out of a window */
    LINEAR_ADD,
    LINEAR_SUBTRACT,
    LINEAR_MULTIPLY, /* and perhaps adds */
    LINEAR_SHIFT,
    LINEAR_COMPARE,
    LINEAR_DIVIDE, /* from here on, they stay linear only over some ranges */
    LINEAR_SHIFT_RIGHT,
    LINEAR_REMAINDER,
    LINEAR_MINIMUM,
    LINEAR_MAXIMUM,
    LINEAR_AND,
    LINEAR_OR,
    LINEAR_SELECT
} lk_linearity;

/* What an OP_TEXTURE does. For the last two it finds the address, for a load or store that follows
 * and has the same action. */
typedef enum {
    TEXTURE_NONE,
    TEXTURE_FETCH,
    TEXTURE_AT_LEVEL,
    TEXTURE_BY_GRADIENTS,
    TEXTURE_GATHER, /* the option is the channel */
    TEXTURE_SIZE,   /* the option is the axis */
    SURFACE_SIZE,
    SURFACE_LOAD, /* the option is an lk_outside */
    SURFACE_STORE
} lk_texture_action;

typedef enum { OUTSIDE_TRAP, OUTSIDE_CLAMP, OUTSIDE_ZERO } lk_outside;

/* Special registers. Those with .x, .y and .z take three numbers. */
typedef enum {
    SPECIAL_TID = 0,
    SPECIAL_NTID = 3,
    SPECIAL_CTAID = 6,
    SPECIAL_NCTAID = 9,
    SPECIAL_LANE = 12,
    SPECIAL_LANES_EQ,
    SPECIAL_LANES_LT,
    SPECIAL_LANES_LE,
    SPECIAL_LANES_GT,
    SPECIAL_LANES_GE,
    SPECIAL_WARP,
    SPECIAL_SM,
    SPECIAL_SM_COUNT,
    SPECIAL_CLOCK,
    SPECIAL_CLOCK_HIGH,
    SPECIAL_DYNAMIC_SHARED,
    SPECIAL_TOTAL_SHARED,
    SPECIAL_WORKSPACE_HIGH,
    SPECIAL_WORKSPACE_LOW
} lk_special;

/* A register holds one value for each lane: 32 bits each, or 64 if it is wide. Narrower values
 * leave the upper bits undefined, and a predicate is all ones or all zeros. */
enum { NARROW_SHIFT = 7, NARROW_BYTES = 4 * WARP_SIZE, WIDE_BYTES = 8 * WARP_SIZE };

typedef struct {
    int32_t at; /* bytes into the frame's registers; if negative, back from the constants' end */
    bool wide;
    uint8_t type;
} lk_operand;

enum { MAX_ELEMENTS = 8, MAX_OPERANDS = 9 };
enum { GUARD_NONE, GUARD_IF, GUARD_UNLESS };

typedef struct lk_op lk_op;

/* One lane. Sources come extended to 64 bits; out[0] is the result, and any others follow. */
typedef void lk_scalar_function(const lk_op *op, const uint64_t *in, uint64_t *out);

struct lk_op {
    lk_vector_function *vector;
    uint8_t kind, guard, results, sources;
    int32_t guard_at;
    lk_operand operand[MAX_OPERANDS]; /* results, then sources; an address is the first source */
    lk_scalar_function *scalar;
    int64_t offset; /* added to an address; or a branch target, call, or special register */
    uint32_t flags;
    uint32_t site; /* index of the module's lk_site */
    uint8_t type, source_type, space, rounding, compare, mode, elements;
    uint8_t flow, controls; /* an lk_flow, and a bit for each source that steers it */
    uint8_t linearity;
    struct {
        uint8_t action, shape, option;
    } texture; /* the sources are then the handle, any layer, the coordinates and any level */
    uint32_t variable_begin, variable_end; /* of its frame, for a local access; no end if unknown */
};

/* Where an instruction stands. `file` is zero without -lineinfo. */
typedef struct {
    const char *text;              /* the PTX, from the instruction's name onwards */
    uint32_t ptx_line, file, line; /* `file` counts the module's from 1 */

} lk_site;

/* Where a shared variable lies among a block's bytes, and among its pages. */
typedef struct {
    uint32_t offset, size, first_page;
} lk_shared_place;

/* An empty place that follows `before`. */
static inline lk_shared_place shared_place_after(lk_shared_place before)
{
    return (lk_shared_place){(uint32_t)round_up(before.offset + before.size, 16), 0,
                             before.first_page + (before.size + LK_PAGE_BYTES - 1) / LK_PAGE_BYTES};
}

/* A stretch of a frame's local memory. */
typedef struct {
    uint32_t offset, size;
} lk_extent;

typedef struct lk_ptx_function lk_ptx_function;

typedef struct {
    lk_ptx_function *callee; /* NULL: the address is the instruction's source */
    lk_extent result;
    uint32_t first_argument, argument_count;
} lk_call;

enum {
    TRAIT_ORDERS_FINELY = 1, /* by other means than barriers of the whole block */
    TRAIT_AWAITS_KERNEL = 2,
    TRAIT_CALLEE_READS = 16, /* global memory, perhaps */
    TRAIT_CALLEE_WRITES = 32,
    TRAIT_GLOBAL_ATOMICS = 64,
    TRAIT_HAS_BARRIER = 128,
    TRAIT_LOOKS_BACK = 8, /* one of their scans, whose tiles wait for the status of earlier ones */
    TRAIT_OF_TOOLKIT = 4  /* Thrust's or CUB's: they read with __ldg what they go on to overwrite */
};

#define LK_NO_RUN UINT32_MAX

/* Which registers hold a value that is still to be read, at the start of each straight run of code.
 */
typedef struct {
    uint32_t *run_at; /* by instruction: the run that starts there, or LK_NO_RUN */
    uint64_t *sets;   /* `words` for each run; NULL if the function is too large to tell */
    size_t words;
} lk_liveness;

/* For the run that starts at an instruction. */
static inline const uint64_t *lk_live_in_run(const lk_liveness *liveness, size_t start)
{
    return liveness->sets + liveness->run_at[start] * liveness->words;
}

/* The register at `at` is number `at >> shift`. A constant is in no set. */
static inline bool lk_has_register(const uint64_t *set, int32_t at, unsigned shift)
{
    return at >= 0 && set[(at >> shift) / 64] >> (at >> shift) % 64 & 1;
}

/* Where an address may come from: a bit for each eight bytes of the kernel's parameters, counted
 * modulo POINTER_WORDS, and these. */
enum { POINTER_WORDS = 61, POINTER_IN_WINDOW = 61, POINTER_TO_VARIABLE, POINTER_UNKNOWN };

/* Of the addresses in global memory that a function reads, and that it changes: each distinct set.
 */
typedef struct {
    uint64_t *sets[2];
    size_t counts[2];
} lk_pointer_sources;

typedef struct {
    lk_op *ops;
    size_t op_count;
    lk_op *hoisted; /* run once before a launch; their results are constants */
    size_t hoisted_count;
    unsigned char *constants; /* laid out like registers */
    size_t constant_bytes, register_bytes;
    size_t lasting_bytes; /* the first registers; the others never outlive an unbroken stretch */
    uint32_t addressable_bytes; /* of local memory: the parameters and local variables */
    uint32_t frame_bytes;       /* these and the arguments of its calls */
    lk_call *calls;
    size_t call_count;
    lk_extent *arguments;
    size_t argument_count;
    uint32_t *shared_slots; /* those it names, with repeats */
    size_t shared_slot_count;
    lk_liveness liveness; /* of the places of its registers */
    lk_pointer_sources pointers;
    struct lk_plan *plan; /* the fast path's, in one allocation; made when it first comes here */
    struct lk_clean_logs *clean_logs; /* likewise */
    lk_operand *unset_registers;      /* some path reads them before it writes them */
    size_t unset_register_count;
    size_t doubtful_register_count; /* the first so many; threads drop what the others hold then */
    unsigned inexact;
    unsigned traits;
    uint8_t widest_store; /* bytes, of those that may go to global memory */
} lk_code;

/* What earlier launches taught about a kernel. It changes their speed, never their outcome. */
enum { REMEMBERED_REGIONS = 32 };
typedef struct {
    bool needs_one_thread;
    uint8_t shared_watch; /* an lk_watch */
    struct {
        uint64_t address;
        uint8_t watch;
    } regions[REMEMBERED_REGIONS];
    unsigned regions_learned; /* the oldest is forgotten first */
    uint64_t instructions_per_warp;
    unsigned fast_failures,
        fast_pause; /* launches in a row that the fast path gave up, and to leave out */
} lk_launch_hints;

struct lk_ptx_function {
    lk_ptx_module *module;
    uint32_t index, unit;
    bool is_weak, is_kernel, decoded, linked;
    bool has_register_params, needs_clusters;
    lk_ptx_signature signature;
    lk_extent result;          /* in its frame, after the parameters */
    const char *header, *body; /* in the module's text; no body if it is only declared */
    uint32_t header_line;
    lk_code code;

    /* Kernels only, once linked. */
    lk_ptx_properties properties;
    unsigned traits; /* of all that it can call */
    unsigned char *param_is_read;
    lk_shared_place *shared; /* by slot; size zero if the kernel does not use it */
    uint32_t shared_slot_count;
    lk_launch_hints hints;
};

static inline lk_scope scope_of(const lk_op *op)
{
    return op->flags & FLAG_BLOCK_SCOPE    ? LK_SCOPE_BLOCK
           : op->flags & FLAG_SYSTEM_SCOPE ? LK_SCOPE_SYSTEM
                                           : LK_SCOPE_DEVICE;
}

static inline bool lk_is_fetch(const lk_op *op)
{
    return op->kind == OP_TEXTURE && op->texture.action <= TEXTURE_GATHER;
}

/* A branch may go to any instruction from its offset up to this one, and others go to none. A
 * table's entries are branches, and follow the jump over them. */
static inline int64_t lk_end_of_targets(const lk_code *code, const lk_op *op)
{
    return op->kind == OP_BRANCH_TABLE ? code->ops[op->offset - 1].offset
                                       : op->offset + (op->kind == OP_BRANCH);
}

/* What an access makes of the value of its address register. */
static inline uint64_t generic_address(const lk_op *op, uint64_t base, bool wide)
{
    const uint64_t address = base + (uint64_t)op->offset;
    return op->space >= SPACE_SHARED ? WINDOW_OF(op->space) | (uint32_t)address
           : wide                    ? address
                                     : (uint32_t)address;
}

/* Whether a barrier names how many threads it is for. */
static inline bool barrier_is_counted(const lk_op *op)
{
    return op->sources - op->results > 1;
}

/* The function at a device address, or NULL. */
lk_ptx_function *lk_module_function_at(const lk_ptx_module *module, uint64_t address);

/* The name of the variable in a shared slot, cut to fit. */
void lk_module_shared_name(const lk_ptx_module *module, uint32_t slot, char *name, size_t size);

/* "file.cu:12", or "PTX line 345". */
void lk_module_place(const lk_ptx_module *module, uint32_t site, char *place, size_t size);

const lk_site *lk_module_site(const lk_ptx_module *module, uint32_t site);
