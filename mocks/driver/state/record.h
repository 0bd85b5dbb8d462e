/* The operations of a run, in the order in which they were asked for: as lines of the trace file,
 * or in memory for a test in this process. They are numbered from 1 even when none is kept. */
#pragma once

#include "driver/state/object.h"
#include "trace/lines.h"

/* The number of the next operation, for one that is recorded only once it has been performed. */
uint64_t lk_record_reserve(void);

void lk_record_view(lk_mock_record *record);
void lk_record_forget(void);

/* Under a launcher: whether operations are kept in memory too, from now on. */
void lk_record_keep(bool keep);

/* Also restarts the numbering. */
void lk_record_reset(void);

/* Operations that take the next number. `stream` may be LK_MOCK_NO_STREAM and `object` 0. */
void lk_record_object(lk_mock_op_kind kind, const char *name, unsigned number);
void lk_record_order(lk_mock_op_kind kind, int stream, unsigned object);
void lk_record_profiler(const char *name);
void lk_record_failure(int result);
void lk_record_failure_at(uint64_t operation, const char *call, int result);

/* An operation is begun, its words are added to lk_driver.record.line, and it is ended under the
 * number that it reserved. */
lk_mock_op lk_record_begin(lk_mock_op_kind kind, const char *call, int stream);
void lk_record_end(uint64_t number, lk_mock_op *op);

/* The name of a stream or an event outlives it, as its number does. NULL if it has none. */
void lk_record_keep_label(const lk_object *object);
const char *lk_record_label(lk_object_kind kind, unsigned number);

/* Adds the label of an object to the comment at the end of the line. */
void lk_record_name(char letter, const lk_object *object);
void lk_record_name_stream(int stream);
