/* Judges the bytes that a job touched against what other work did to them. */
#pragma once

#include "driver/work/job.h"
#include "ptx/launch.h"

#include <lockstep/text.h>

/* Before a job writes: keeps the bytes of `buffer`, or with NULL of every buffer, that unordered
 * work has written. Writing the same values again is then no race. Only small buffers are kept. */
void lk_access_prepare(const lk_job *job, lk_buffer *buffer);

/* After it: reports the races of one access and adds it to the buffer's history. Takes over
 * `bytes`. */
void lk_access_note(const lk_job *job, lk_buffer *buffer, lk_access_mode mode, lk_byte_set *bytes);

/* Likewise for all that a kernel touched. */
void lk_access_note_launch(const lk_job *job, lk_footprint *footprint);

/* Has a launch find the threads behind its races, for the findings that are to come. */
void lk_access_watch_races(const lk_job *job, lk_ptx_launch *launch);

/* Drops what lk_access_prepare kept. */
void lk_access_finish(void);

lk_actor lk_actor_of(const lk_job *job);

/* "kernel scale on stream 2 (operation 14)". */
void lk_actor_describe(const lk_actor *actor, lk_text *text);

/* "reads", "writes", "frees" and so on. */
const char *lk_access_verb(const lk_actor *actor, lk_access_mode mode);
