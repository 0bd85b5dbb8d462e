/* Runs one kernel launch to its end, checking every access. The same launch on the same memory
 * gives the same bytes, findings and output, however many host threads are used. */
#pragma once

#include "ptx/module.h"
#include "ptx/shadow/memory.h"

/* Warp instructions that may run without any block finishing: some seconds of an endless loop. */
#define LK_PTX_DEFAULT_BUDGET UINT64_C(1000000000)

/* A byte of global memory, and the first thread to touch it in the given way. */
typedef struct {
    uint64_t address;
    bool reads, writes; /* both for an atomic operation */
    char thread[320];   /* "thread (1,0,0) of block (2,0,0) at file.cu:12"; "" if it is not known */
} lk_ptx_watchpoint;

enum { LK_PTX_MAX_WATCHPOINTS = 8 };

/* The caller has checked the shape against the device's limits. */
typedef struct {
    lk_ptx_kernel *kernel;
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
    const void *params;       /* packed as the signature says */
    bool cooperative;         /* grid.sync() is allowed */
    bool starts_early;        /* before the kernel ahead of it ends: see the outcome's `early` */
    bool checks_every_byte;   /* takes no short cut; the findings are the same */
    uint64_t budget;          /* 0 for LK_PTX_DEFAULT_BUDGET */
    unsigned host_threads;    /* at most this many; 0 for one on each processor */
    unsigned multiprocessors; /* for %nsmid; 0 for 132 */
    /* Optional. Sees the finished launch's footprint, and returns how many bytes to watch. The
     * launch is then run again to find their threads. */
    size_t (*set_watchpoints)(const void *context, const lk_footprint *footprint,
                              lk_ptx_watchpoint *watchpoints);
    /* Optional. Called before the launch's first read of a region, and before its first change of
     * it, on any of its host threads but one at a time. */
    void (*first_use)(const void *context, lk_region *region, bool writes);
    /* Optional. The texture or surface object of a handle, or NULL; asked on any host thread. */
    const struct lk_texture *(*find_texture)(const void *context, uint64_t handle);
    const void *context;
    lk_ptx_watchpoint *watchpoints; /* LK_PTX_MAX_WATCHPOINTS of them */
    uint64_t heap_bytes;            /* for malloc in kernels; 0 for 8 MiB */
    uint64_t stack_bytes;           /* of a thread that recurses; 0 for 512 KiB */
    bool keeps_plain_order; /* of atomic operations, as an observed launch has it: no fast path */
    uint64_t schedule; /* orders blocks and warps as in execute/schedule.h; needs one host thread */
    const struct lk_observer *observers; /* a list, or NULL: see execute/observer.h */
} lk_ptx_launch;

/* What ended a kernel early. A GPU reports the first five at the next synchronisation. */
typedef enum {
    LK_FAULT_NONE,
    LK_FAULT_ILLEGAL_ADDRESS, /* always comes with a finding */
    LK_FAULT_MISALIGNED,
    LK_FAULT_ASSERT,
    LK_FAULT_TRAP,
    LK_FAULT_STACK_OVERFLOW,
    LK_FAULT_DEADLOCK, /* threads wait for others that never come; always with a finding */
    LK_FAULT_BUDGET
} lk_ptx_fault;

/* Repeats by the same instruction on the same buffer are folded into `count`. An access that misses
 * a buffer narrowly is a finding but no fault, as on a GPU: it reads zeros and writes nothing. */
typedef struct {
    const char *kind;        /* "out-of-bounds", "use-after-free", "uninitialized", "shared-race",
                                "global-race", "divergence", "double-free" or "nan" */
    const lk_region *region; /* NULL for shared and local memory and for wild addresses */
    int64_t offset;          /* in the region or variable */
    uint64_t count;
    char place[256];   /* "file.cu:12" with -lineinfo, else "PTX line 345" */
    char message[768]; /* access, buffer, offset, threads and places; not the kernel's name */
} lk_ptx_finding;

typedef struct {
    lk_ptx_fault fault;
    char fault_message[768];
    lk_ptx_finding *findings;
    size_t finding_count;
    lk_footprint footprint;
    lk_footprint early; /* with starts_early: what was touched before griddepcontrol.wait */
    char *output;       /* what printf wrote, for standard output; NULL if nothing */
    size_t output_size;
    char *assert_output;   /* failed assertions as CUDA words them, for standard error, or NULL */
    uint64_t instructions; /* warp instructions */
    bool took_fast_path;
    uint64_t replayed_groups; /* of threads, which that path did not have to interpret */
} lk_ptx_outcome;

/* LK_OK means that the launch was judged, faults and findings included. Reaching an instruction or
 * a function that the executor lacks is LK_ERR_UNAVAILABLE, with its name and place; a malformed
 * body is LK_ERR_INPUT. Release *outcome with lk_ptx_outcome_clear in every case. */
lk_status lk_ptx_run(const lk_ptx_launch *launch, lk_memory *memory, lk_ptx_outcome *outcome,
                     lk_error *err);

void lk_ptx_outcome_clear(lk_ptx_outcome *outcome);

/* A launch's host threads wait a moment for the next. This ends them now. */
void lk_ptx_end_threads(void);
