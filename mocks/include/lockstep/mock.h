/* Control of the mock driver from a test in the same process.
 *
 * The mock is a libcuda.so.1 that exports one symbol beside the Driver API. Nothing links against
 * it: lk_mock_open loads it and returns a table of functions. To run another program on the mock,
 * see lockstep/mock_child.h.
 *
 *     const lk_mock *mock;
 *     LK_TRY(lk_mock_open(NULL, &mock, err));
 *     LK_TRY(mock->reset(&(lk_mock_options){.record = true, .strict = true}, err));
 *     ... create, step and destroy a solver ...
 *     mock->check_leaks();
 *     const lk_mock_record record = mock->record();
 */
#ifndef LOCKSTEP_MOCK_H
#define LOCKSTEP_MOCK_H

#include <lockstep/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

LK_BEGIN_API

/* ---- Findings ---- */

typedef enum {
    LK_FINDING_LEAK,
    LK_FINDING_HANDLE_LEAK,
    LK_FINDING_DOUBLE_FREE,
    LK_FINDING_USE_AFTER_FREE,
    LK_FINDING_OUT_OF_BOUNDS,
    LK_FINDING_UNINITIALIZED,
    LK_FINDING_STREAM_RACE,
    LK_FINDING_HOST_RACE,
    LK_FINDING_SHARED_RACE,
    LK_FINDING_GLOBAL_RACE,
    LK_FINDING_IGNORED_ERROR,
    LK_FINDING_CONTRACT,
    LK_FINDING_DIVERGENCE,
    LK_FINDING_NAN,
    LK_FINDING_KINDS
} lk_finding_kind;

#define LK_FRAME_SEPARATOR "\x1f"

/* "leak", "handle-leak", ...: the names used in reports, in --allow and in suppression files. */
const char *lk_finding_kind_name(lk_finding_kind kind);

/* The inverse. An unknown name is LK_ERR_ARGUMENT, with the valid ones in the message. */
lk_status lk_finding_kind_parse(const char *name, lk_finding_kind *out, lk_error *err);

typedef struct {
    lk_finding_kind kind;
    const char *message; /* one line, about the first occurrence */
    uint64_t count;      /* occurrences folded into this one */
    bool allowed;        /* accepted by `allow` or a suppression, so no reason to fail */
    /* Where the host was, innermost first, between LK_FRAME_SEPARATOR: "/path/program+0x11c4", or
     * the words for a frame of an interpreter. */
    const char *stack;
} lk_mock_finding;

/* ---- Calls and failure injection ---- */

/* What a fallible call does. Calls that only ask (attributes, names, queries) are never failed. */
typedef enum {
    LK_CALL_ALLOC,   /* "alloc": device, pinned, managed or stream-ordered memory */
    LK_CALL_COPY,    /* "copy": uploads, downloads, other copies and memsets */
    LK_CALL_LAUNCH,  /* "launch": kernels, graphs and host functions */
    LK_CALL_CREATE,  /* "create": contexts, modules and their lookups, streams, events, graphs */
    LK_CALL_SYNC,    /* "sync": synchronisation, event records and waits */
    LK_CALL_RELEASE, /* "release": frees and destructions. One that is failed releases nothing. */
    LK_CALL_CLASSES
} lk_call_class;

const char *lk_call_class_name(lk_call_class type);

/* A program can do without an allocation or a stream, but it cannot succeed without a copy, a
 * launch or a wait, unless it makes another in its place. */
bool lk_call_must_succeed(lk_call_class type);

/* One fallible call of a run, and so one point of a failure sweep: "CALL:NTH" fails it. */
typedef struct {
    const char *call; /* as the program wrote it, with no _v2 or _ptsz: cuMemAlloc, cudaMalloc */
    lk_call_class type;
    uint64_t nth;     /* among the calls of that name, from 1 */
    uint64_t folded;  /* later calls from the same call stack that this one stands for */
    unsigned process; /* that made it, from 1 in the order of their first CUDA calls */
} lk_mock_point;

/* ---- Settings. All zeros is the default: every check on, nothing kept. ---- */

typedef struct {
    bool record;  /* keep each operation (in a child: write its trace) */
    bool points;  /* list the fallible calls */
    bool no_exec; /* check and record calls, but run no kernel */
    bool strict;  /* also leaked: what a context's end releases, and modules or contexts kept */
    bool quiet;   /* do not print findings on standard error as they occur */
    unsigned
        fold; /* list at most so many points for one call stack, but every allocation; 0: all */
    unsigned allow; /* 1U << kind for each kind of finding that is accepted */
    /* Path of a file of "KIND PATTERN" lines that accept findings by their message, or NULL. */
    const char *suppressions;
    /* "CALL:N" fails the Nth such call, counted from 1, and "CALL:N+" every one from then on. CALL
     * is a function, a class such as "alloc", or "any" for every class but "release". Either may
     * end in "@P" to hold for the Pth process alone. Up to 16, separated by commas; NULL for none.
     * A failed call has no effect and returns out of memory (alloc, create), launch out of
     * resources (launch) or unknown error. It does not stick. */
    const char *fail;
    uint64_t instruction_budget; /* per launch; 0: the executor's default */
    uint64_t device_memory;      /* bytes; 0: 80 GiB */
    unsigned compute_capability; /* 10 * major + minor; 0: 90 */
    unsigned threads;            /* host threads that run a kernel; 0: one for each core */
    unsigned devices;            /* how many to present, at most 16; 0: one */
    unsigned multiprocessors;    /* of each device; 0: 132 */
    bool allow_crash;            /* a program may abort once a call has been made to fail */
    bool values;                 /* with `record`: a launch's line has checksums of what it wrote */
    bool nan;                    /* making a NaN or an infinity from finite operands is a finding */
    bool reorders;               /* blocks, warps and streams run in the order of `schedule` */
    uint64_t schedule;           /* a seed; 0 is the plain order, and 1 its reverse */
    bool cost, coverage;         /* in a child: count them, for lk_mock_run */
} lk_mock_options;

/* Checks `fail`, reads the suppression file and so on, as the mock will, and changes nothing. */
lk_status lk_mock_options_check(const lk_mock_options *options, lk_error *err);

/* ---- The record ---- */

/* Streams, events, graphs and buffers are numbered from 1 in order of creation. */
enum { LK_MOCK_NO_STREAM = -1, LK_MOCK_LEGACY_STREAM = 0 };

/* A module's variables are buffers too, numbered apart so that they shift no other number. */
enum { LK_MOCK_FIRST_SYMBOL = 1 << 30 };

/* A place in a buffer. Buffer 0 is memory that the driver does not know: pageable, or none. */
typedef struct {
    unsigned buffer;
    uint64_t offset;
} lk_mock_place;

typedef enum { LK_ARG_INTEGER, LK_ARG_FLOAT, LK_ARG_POINTER, LK_ARG_STRUCT } lk_mock_arg_kind;

typedef struct {
    lk_mock_arg_kind kind; /* a null pointer cannot be told from the integer 0 */
    size_t size;
    const void *bytes;   /* as passed, aligned to 8 */
    int64_t integer;     /* LK_ARG_INTEGER, sign-extended */
    double real;         /* LK_ARG_FLOAT */
    lk_mock_place place; /* LK_ARG_POINTER */
} lk_mock_arg;

typedef struct {
    const unsigned *ids;
    size_t count;
} lk_mock_buffers;

typedef enum {
    LK_OP_ALLOC,    /* to, bytes */
    LK_OP_FREE,     /* to, bytes */
    LK_OP_UPLOAD,   /* host to device: from, to, bytes; for a symbol also name and data */
    LK_OP_DOWNLOAD, /* device to host: from, to, bytes; for a symbol also name */
    LK_OP_COPY,     /* any other copy: from, to, bytes */
    LK_OP_MEMSET,   /* to, bytes */
    LK_OP_LAUNCH,
    LK_OP_HOST_FUNCTION,
    LK_OP_GRAPH_LAUNCH, /* object; the graph's nodes follow as operations of the same stream */
    LK_OP_EVENT_RECORD, /* object */
    LK_OP_EVENT_WAIT,   /* object */
    LK_OP_SYNC,         /* of a stream, of the event `object`, or with neither, of the context */
    LK_OP_CREATE,       /* name ("stream", "event", "graph" or "graph-exec"), object */
    LK_OP_DESTROY,      /* likewise */
    LK_OP_PROFILER,     /* name ("start" or "stop") */
    LK_OP_FAILED,       /* a fallible call that returned an error: call, result */
    LK_OP_LIBRARY       /* a call of cuBLAS or its kin: name, read, written */
} lk_mock_op_kind;

typedef struct {
    lk_mock_op_kind kind;
    const char *call; /* the API function */
    const char *line; /* this operation in a trace, with no newline */
    const char *name; /* the kernel as in its PTX, or the symbol; "" if there is none */
    int result;
    int stream;
    unsigned object;
    lk_mock_place from, to;
    uint64_t bytes;
    const void *data; /* the `bytes` bytes uploaded to a symbol, else NULL */

    unsigned grid[3], block[3], shared_bytes;
    const lk_mock_arg *args;
    size_t arg_count;
    lk_mock_buffers passed;        /* in argument order, with pointers inside structures */
    lk_mock_buffers read, written; /* ascending; empty with no_exec; an atomic is in both */
} lk_mock_op;

typedef struct {
    const char *name;
    const char *label; /* "exact", or some of "may-fuse,approximate,order-dependent" */
    uint64_t launches;
} lk_mock_kernel;

/* What the mock has seen since the last reset. */
typedef struct {
    const lk_mock_op *ops; /* needs `record` */
    size_t op_count;
    const lk_mock_finding *findings;
    size_t finding_count;
    size_t failing_count;        /* of the findings, those not allowed */
    const lk_mock_point *points; /* needs `points` */
    size_t point_count;
    const lk_mock_kernel *kernels; /* those launched */
    size_t kernel_count;
    /* Calls and instructions that the mock could not follow, each with its remedy. While there is
     * one, the run cannot be said to pass. */
    const char *const *unsupported;
    size_t unsupported_count;

    uint64_t calls;                     /* API calls of every sort, queries included */
    uint64_t fallible[LK_CALL_CLASSES]; /* calls of each class */
    uint64_t injected;                  /* calls that `fail` made fail */
    const char *first_injected;         /* the first of them, as "cuMemAlloc:2"; else "" */
    uint64_t launches, allocations, frees;
    uint64_t live_bytes, peak_bytes; /* device and managed memory */
    uint64_t went_on;         /* copies and launches that went through after an injected failure */
    uint64_t errors_read;     /* how often the program fetched an error, or asked for its text */
    const char *unread_stack; /* as a finding's, of the latest error that nobody has asked about */
    const char *crash_stack; /* likewise, of an abort or a bad access that ended a process; or "" */
} lk_mock_record;

/* ---- The control table ---- */

#define LK_MOCK_SYMBOL "lockstep_mock_control" /* a const lk_mock; a real driver lacks it */
#define LK_MOCK_VERSION 2

typedef struct {
    unsigned version;

    /* Starts afresh with these settings (NULL: the defaults): empties the record, restarts the
     * counting of calls, finishes all work and clears sticky errors. What is still alive stays
     * usable and is never reported as a leak; numbering goes on after the highest living number.
     * On failure nothing changes. */
    lk_status (*reset)(const lk_mock_options *options, lk_error *err);

    /* Replaces `fail` (NULL: fail nothing). N counts from this call on. */
    lk_status (*inject)(const char *calls, lk_error *err);

    /* Empties the list of operations alone, as between set-up and the step under test. */
    void (*forget_ops)(void);

    /* A view, valid until the next CUDA call or the next reset, forget_ops or check_leaks. What the
     * operations point to (names, lines, arguments) lasts until reset or forget_ops. */
    lk_mock_record (*record)(void);

    /* Does what the end of the process does: makes a finding of each buffer and handle created
     * since the reset and still owned, and of a kernel's fault that no call has returned.
     * Returns how many; each is reported only once. */
    size_t (*check_leaks)(void);

    /* The buffer that holds a device, managed or pinned address. */
    lk_mock_place (*locate)(uint64_t address);

    /* Copies from a living buffer with no record, ordering or check. False if out of its range. */
    bool (*peek)(lk_mock_place from, size_t bytes, void *out);
} lk_mock;

/* Loads the mock from `path`, or with NULL from lib/lockstep/mock/ in this package. From then on
 * dlopen("libcuda.so.1") returns it, and it is never unloaded. May be called again. Fails if the
 * process has already loaded a real driver. */
lk_status lk_mock_open(const char *path, const lk_mock **out, lk_error *err);

LK_END_API

#endif
