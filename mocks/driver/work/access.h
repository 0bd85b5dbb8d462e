/* Judges the bytes that a job touched against what other work did to them. */
#ifndef LOCKSTEP_DRIVER_ACCESS_H
#define LOCKSTEP_DRIVER_ACCESS_H

#include "driver/work/work.h"

#include <lockstep/text.h>

/* Before a job writes: keeps the bytes of `buffer`, or with NULL of every buffer, that unordered
 * work has written. Writing the same values again is then no race. Only small buffers are kept. */
void lk_access_prepare(const lk_job *job, lk_buffer *buffer);

/* After it: reports the races of one access and adds it to the buffer's history. Takes over
 * `bytes`. `name` is the job's, and interned. */
void lk_access_note(const lk_job *job, const char *name, lk_buffer *buffer, lk_access_mode mode,
                    lk_byte_set *bytes);

/* Drops what lk_access_prepare kept. */
void lk_access_finish(void);

/* "kernel scale on stream 2 (operation 14)". */
void lk_actor_describe(const lk_actor *actor, lk_text *text);

/* "reads", "writes" or "atomically updates". */
const char *lk_access_verb(lk_access_mode mode);

#endif
