/* All that the mock driver remembers for a process. Only the holder of its lock may touch it. */
#pragma once

#include "control/failure_plan.h"
#include "control/ledger.h"
#include "control/options.h"
#include "control/suppressions.h"
#include "driver/order/timeline.h"
#include "driver/runtime_hooks.h"
#include "ptx/launch.h"
#include "trace/journal.h"

/* The build defines __CUDA_API_VERSION_INTERNAL, so each name means the symbol of that name. */
#pragma GCC visibility push(default)
#include <cuda.h>
#include <cudaProfiler.h>
#pragma GCC visibility pop

#include <pthread.h>
#include <sys/queue.h>

typedef enum {
    LK_CONTEXT,
    LK_GRAPH_EXEC, /* from here on, in the order in which a context releases them */
    LK_GRAPH,
    LK_EVENT,
    LK_STREAM,
    LK_MODULE,
    LK_BUFFER,
    LK_POOL,
    LK_NODE,
    LK_FUNCTION,
    LK_LIBRARY,
    LK_KERNEL,
    LK_LINKER,
    LK_ALLOCATION, /* physical memory, for mapping */
    LK_USER_OBJECT,
    LK_HANDLE, /* of a library such as cuBLAS */
    LK_ARRAY,
    LK_MIPMAP,
    LK_TEXTURE,
    LK_SURFACE,
    LK_OBJECT_KINDS
} lk_object_kind;

enum { LK_QUARANTINE_SIZE = 4096, LK_MAX_PARAM_BYTES = 32764 };

typedef struct {
    const char *name;
    uint64_t nth;
} lk_numbered_call;
typedef struct {
    struct lk_object *object;
    uint32_t generation;
} lk_object_slot;
typedef struct {
    LK_LIST(const struct lk_buffer *) buffers;
    LK_LIST(unsigned) ids;
} lk_buffer_list;

typedef struct {
    lk_mock_options settings; /* with defaults in place of zeros, and without the two strings */
    lk_counters *counts;
    bool initialized;
    struct lk_context *primaries[LK_MAX_DEVICES];
    struct {
        pthread_mutex_t mutex;
        pthread_cond_t changed;
    } lock;
    struct {
        bool forked; /* from a process that had initialised the driver */
        lk_table strings, counts;
        lk_table exported_names; /* each to the interned name that programs write */
        lk_table stacks; /* to the points listed (high half) and the last one's entry (low half) */
        lk_failure_plan plan;
        lk_numbered_call last_failed[LK_CALL_CLASSES];
        uint64_t errors_seen; /* how often the program has asked for an error's name or text */
        const char *(*name_runtime_error)(int);
        bool (*describe_frames)(char *text, size_t size);
        void (*_Atomic cross)(bool entering);
        void (*runtime_check)(void), (*runtime_forget)(void);
    } calls;
    struct {
        bool started, reporting; /* to a folder */
        unsigned process;        /* this one's place there, from 1 */
        uint64_t generation;     /* changes when the ledger is emptied, and with it its indices */
        lk_counters own_counts;
        lk_journal entries, trace;
        lk_ledger ledger;
        lk_suppressions suppressions;
        char rank[32]; /* "rank 3: " under MPI, else "" */
    } report;
    struct {
        uint64_t reserved, stored;
        LK_LIST(lk_mock_op) kept;
        LK_LIST(lk_mock_op) early; /* from stored + 1 on; those still to come have no line */
        lk_table labels;
        /* The operation that is being written. */
        lk_text line, names;
        LK_LIST(lk_mock_arg) args;
        LK_LIST(unsigned) passed;
        lk_buffer_list used[2];
    } record;
    struct {
        LK_LIST(lk_object_slot) slots;
        LK_LIST(size_t) free_slots;
        TAILQ_HEAD(lk_object_list, lk_object) lists[LK_OBJECT_KINDS];
        unsigned last_numbers[LK_OBJECT_KINDS];
    } objects;
    struct {
        lk_memory space;
        struct {
            uint64_t begin, end, next;
        } arena;
        struct lk_buffer *quarantine[LK_QUARANTINE_SIZE]; /* freed, and still known by name */
        size_t quarantined;
        uint64_t bytes_used[LK_MAX_DEVICES], last_serial;
        unsigned symbols;
    } memory;
    struct {
        LK_LIST(void *) by_handle, destroyed; /* see state/texture.h */
    } textures;
    struct {
        LK_LIST(void *) dirty;                 /* handles of buffers */
        LK_LIST(struct lk_watchers) watchers;  /* by lane */
        LK_LIST(struct lk_buffer *) borrowers; /* see state/borrowed.h */
        LK_LIST(void *) peeked;                /* handles; see work/host_flags.h */
        _Atomic size_t adopted;                /* buffers in the program's own memory */
        lk_table signallers;                   /* by kernel, whether it sets flags */
        uint64_t page_bytes, steps;
        struct lk_interposer *interposer; /* NULL unless it is preloaded */
        LK_LIST(void *) waived;           /* handles */
        pthread_key_t thread_end;
    } guard;
    struct {
        uint64_t last_id, last_capture_id;
        LK_LIST(struct lk_capture *) captures;
        pthread_key_t thread_end;
    } streams;
    struct {
        TAILQ_HEAD(, lk_waiting) entries;
        size_t length;
        bool has_thread;
        bool reorders;        /* its work waits for no host function, only for a seeded order */
        lk_vclock wanted;     /* what the host waits for */
        bool hurries, stalls; /* all is wanted; nothing has come of that */
        uint64_t finished;    /* host functions */
        int waiter;           /* the id of a thread that waits for it, or 0 */
        LK_LIST(CUDA_HOST_NODE_PARAMS) destructors; /* of user objects, that are due */
        lk_table runs;                              /* of each host function */
        lk_table gates;                             /* those that have waited for the host */
    } queue;
    struct {
        lk_ptx_watchpoint watchpoints[LK_PTX_MAX_WATCHPOINTS];
        size_t watchpoint_count;
        LK_LIST(struct lk_published) published;
        lk_table traced; /* those that a launch has been run again for */
    } races;
    struct {
        _Alignas(16) unsigned char packed[LK_MAX_PARAM_BYTES];
        lk_text output;
        bool any_missed;
        bool block; /* CUDA_LAUNCH_BLOCKING */
    } launches;
} lk_driver_state;

extern lk_driver_state lk_driver;
