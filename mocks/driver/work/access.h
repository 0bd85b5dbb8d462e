/* Judges the bytes that a job touched against what other work did to them. */
#pragma once

#include "driver/work/job.h"
#include "ptx/launch.h"

#include <lockstep/text.h>

/* Before a job touches a buffer: opens its pages. If it writes where unordered work has, keeps the
 * bytes, since writing the same values again is no race. */
void lk_access_prepare(const lk_job *job, lk_buffer *buffer, bool writes);

/* After it: reports the races of one access and adds it to the buffer's history. Takes over
 * `bytes`. */
void lk_access_note(const lk_job *job, lk_buffer *buffer, lk_access_mode mode, lk_byte_set *bytes);

/* Likewise for all that a kernel touched. */
void lk_access_note_launch(const lk_job *job, lk_footprint *footprint);

/* Judges what a programmatic dependent launch touched before it waited for the kernel ahead. */
void lk_access_check_early(const lk_job *job, lk_footprint *early);

/* Has a launch prepare its buffers, and find the threads behind its races. */
void lk_access_attend(const lk_job *job, lk_ptx_launch *launch);

/* Tells other processes of the unfinished work on a buffer that has just become shared. */
void lk_access_publish_unfinished(const lk_buffer *buffer);

lk_actor lk_actor_of(const lk_job *job);

/* "kernel scale on stream 2 (operation 14)". */
void lk_actor_describe(const lk_actor *actor, lk_text *text);

/* "reads", "writes", "frees" and so on. */
const char *lk_access_verb(const lk_actor *actor, lk_access_mode mode);
