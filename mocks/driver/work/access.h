/* Judges the bytes that a job touched against what other work did to them. */
#pragma once

#include "driver/work/race_report.h"

/* Before a job touches a buffer: opens its pages. If it writes where unordered work has, keeps the
 * bytes, since writing the same values again is no race. */
void lk_access_prepare(const lk_job *job, lk_buffer *buffer, bool writes);

/* After it: reports the races of one access and adds it to the buffer's history. Takes over
 * `bytes`. */
void lk_access_note(const lk_job *job, lk_buffer *buffer, lk_access_mode mode, lk_byte_set *bytes);

/* The same, with an actor of the caller's making. */
void lk_access_judge(const lk_job_access *now, lk_byte_set *bytes);

/* Only looks for a race. */
bool lk_access_find_race(const lk_job_access *now, const lk_byte_set *bytes, lk_conflict *conflict);

/* Flags and atomic operations do not race with each other, if each one's scope takes in the other.
 This
 * is the `counts` of a search, with an lk_job_access as its context. */
bool lk_accesses_can_race(const lk_actor *past, lk_access_mode mode, const void *context);

/* The first of the bytes that lies in no block of its pool, or that its permissions deny. */
bool lk_access_find_miss(const lk_job *job, const lk_buffer *buffer, lk_access_mode mode,
                         const lk_byte_set *bytes, uint64_t *offset, bool *denied);
