/* Runs other programs, with a time limit and their output captured. No shell is involved. */
#ifndef LOCKSTEP_PROCESS_H
#define LOCKSTEP_PROCESS_H

#include <lockstep/status.h>

#include <stdbool.h>
#include <stddef.h>

LK_BEGIN_API

/* Of each captured stream, the first and the last half of this many bytes are kept. */
enum { LK_PROCESS_OUTPUT_LIMIT = 8 << 20 };
enum { LK_PROCESS_GRACE_SECONDS = 2 };

typedef enum {
    LK_OUTPUT_CAPTURE, /* standard output in `out`, standard error in `err`; no input */
    LK_OUTPUT_MERGE,   /* both in `out`, in the order written; no input */
    LK_OUTPUT_INHERIT, /* the program shares the caller's input, output and terminal */
    /* Likewise, but both streams go through the caller, which also keeps them in `out`. */
    LK_OUTPUT_TEE,
} lk_process_output;

typedef struct {
    const char *const *argv;        /* ends with NULL; argv[0] is looked up in PATH */
    const char *const *environment; /* NULL, or changes: "NAME=value" sets, "NAME" unsets */
    const char *directory;          /* NULL for the caller's */
    double timeout_seconds;         /* 0 for no limit */
    lk_process_output output;
    /* Waits up to LK_PROCESS_GRACE_SECONDS for all that the program leaves running, and kills the
     * rest. Meanwhile the caller must start no other child, so this is not for a parallel batch. */
    bool follows_orphans;
    /* 0, or the resident bytes past which the program, or one of its descendants, ends the run as
     * its time limit would. */
    size_t memory_limit;
} lk_process;

typedef enum { LK_PROCESS_EXITED, LK_PROCESS_SIGNALLED, LK_PROCESS_TIMED_OUT } lk_process_end;

typedef struct {
    lk_process_end end;
    int exit_code; /* -1 unless the program exited by itself */
    int signal;    /* 0 unless a signal ended it */
    double seconds;
    size_t orphans;  /* with follows_orphans: those that had to be killed */
    char *out, *err; /* NUL-terminated; empty, not NULL, when nothing was captured */
    char ending[64]; /* "exited with 2", "was killed by signal 11 (...)", "timed out after 30 s" */
} lk_process_outcome;

/* Runs a program to its end. A crash or a timeout is an outcome; only a program that cannot be
 * started is an error. Unless output is passed on, whatever the program started is killed when it
 * ends or times out. Release the outcome with lk_process_outcome_free, even after an error. */
lk_status lk_process_run(const lk_process *process, lk_process_outcome *outcome, lk_error *err);

void lk_process_outcome_free(lk_process_outcome *outcome);

typedef struct {
    size_t count;    /* of programs */
    size_t parallel; /* how many run at once; 0 for one per usable processor */
    /* Describes program `index`, just before it starts, in order of index. What it points to need
     * only last until the next call of either function. */
    lk_status (*describe)(void *context, size_t index, lk_process *process, lk_error *err);
    /* Receives each outcome, in order of ending. The outcome is freed when it returns. */
    lk_status (*finished)(void *context, size_t index, const lk_process_outcome *outcome,
                          lk_error *err);
    void *context;
} lk_process_batch;

/* Runs many programs side by side. Both functions are called on the calling thread; an error from
 * either kills the programs still running and is returned. */
lk_status lk_process_run_batch(const lk_process_batch *batch, lk_error *err);

/* Between these two, SIGINT, SIGTERM and SIGHUP only make the running of programs fail, so that the
 * caller can tidy up. The second then lets such a signal take its course. They do not nest. */
void lk_process_defer_interrupts(void);
void lk_process_deliver_interrupts(void);

/* The number of processors that this process may run on; at least 1. */
size_t lk_processor_count(void);

LK_END_API
#endif
