/* One running program: how it is started, watched and ended. */
#pragma once

#include "process_orphans.h"

#include <lockstep/process.h>

#include <sys/types.h>

typedef struct {
    int fd;   /* -1 when not captured, or at its end */
    int echo; /* where it is passed on to; 0 for nowhere */
    char *bytes;
    size_t capacity, size, dropped;
    bool out_of_memory;
} lk_child_stream;

typedef struct {
    pid_t pid;
    int pidfd; /* readable once the program has ended; -1 after that, or if there is none */
    bool own_group, timed_out, follows_orphans;
    double start, timeout_seconds;
    size_t memory_limit;
    double weighed_at;
    bool too_large;
    double end; /* 0 until a program whose orphans are followed has been reaped */
    int status; /* from then on */
    lk_orphans orphans;
    size_t orphans_left;
    int lost_output;            /* the errno with which passing it on failed, or 0 */
    lk_child_stream streams[2]; /* standard output, standard error */
} lk_child;

/* On failure there is nothing to finish. */
lk_status lk_child_start(const lk_process *process, lk_child *child, lk_error *err);

/* Takes in waiting output, without blocking. True when the program has ended or its time is up. */
bool lk_child_poll(lk_child *child);

/* Kills whatever still runs, releases the child and fills the outcome, even when it fails. */
lk_status lk_child_finish(lk_child *child, lk_process_outcome *outcome, lk_error *err);
