/* The words for work in findings, and the finding of a race between two pieces of it. */
#pragma once

#include "driver/work/job.h"

/* One access of a job. */
typedef struct {
    const lk_job *job;
    lk_buffer *buffer;
    lk_actor actor;
    lk_access_mode mode;
} lk_job_access;

lk_actor lk_actor_of(const lk_job *job);

/* "kernel scale on stream 2 (operation 14)". */
void lk_actor_describe(const lk_actor *actor, lk_text *text);

/* "reads", "writes", "frees" and so on. */
const char *lk_access_verb(const lk_actor *actor, lk_access_mode mode);

typedef struct {
    char text[96];
} lk_race_key;

/* Buffers that one call stack allocated count as one, so that a loop gives one finding. `other`
 * is the name of the other actor, or NULL. */
lk_race_key lk_race_key_of(const lk_actor *actor, const lk_buffer *buffer, const char *other);

lk_ptx_watchpoint lk_race_watchpoint(const lk_buffer *buffer, lk_access_mode mode,
                                     const lk_conflict *conflict);

/* Adds the thread and the source line, if the launch at hand was run again with this watchpoint. */
void lk_watchpoint_describe(lk_ptx_watchpoint wanted, lk_text *message);

void lk_race_report(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                    const lk_conflict *conflict);
