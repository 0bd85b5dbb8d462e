/* The operations of a run, in the order in which they were asked for: as lines of the trace file,
 * or in memory for a test in this process. They are numbered from 1 even when none is kept. */
#ifndef LOCKSTEP_DRIVER_RECORD_H
#define LOCKSTEP_DRIVER_RECORD_H

#include "driver/work/work.h"

/* The number of the next operation, for one that is recorded only once it has been performed. */
uint64_t lk_record_reserve(void);

/* Stores a copy of an operation under a reserved number. */
void lk_record_put(uint64_t number, const lk_mock_op *op, size_t line_length);

void lk_record_view(lk_mock_record *record);
void lk_record_forget(void);

/* Also restarts the numbering. */
void lk_record_reset(void);

/* Operations that take the next number. `stream` may be LK_MOCK_NO_STREAM and `object` 0. */
void lk_record_object(lk_mock_op_kind kind, const char *name, unsigned number);
void lk_record_order(lk_mock_op_kind kind, int stream, unsigned object);
void lk_record_profiler(const char *name);
void lk_record_failure(int result);

/* Operations that have reserved theirs. The first also counts the allocation or the free. */
void lk_record_memory(lk_mock_op_kind kind, uint64_t number, int stream, const lk_buffer *buffer);
void lk_record_launch(const lk_job *job, const lk_function *function,
                      const lk_footprint *footprint);
void lk_record_copy(const lk_job *job);
void lk_record_fill(const lk_job *job);
void lk_record_lost(const lk_job *job); /* what it names no longer exists */

/* The buffer and offset of an address in or just beside one. */
lk_mock_place lk_place_of(uint64_t address);

#endif
