/* Tells trace/values.h what work on the mock writes. All is for runs with `values` set, and
 * those of `lockstep mutate`. */
#pragma once

#include "driver/work/job.h"
#include "trace/value_totals.h"

/* Before a launch first changes a buffer. */
void lk_values_prepare(lk_buffer *buffer);

/* Adds the observer that finds where values are stored, if `lockstep diff` asks for that. */
void lk_values_attend(lk_ptx_launch *launch);

/* Appends a finished launch's checksums to the trace's line. `function` is NULL for a library. */
void lk_values_note_launch(const lk_job *job, const lk_function *function,
                           const lk_footprint *footprint, const lk_mock_op *op, lk_text *line);

/* Its checksums for `lockstep mutate`. */
lk_value_totals lk_values_total_of(const lk_footprint *footprint);

/* Any work has accessed these bytes. */
void lk_values_note_access(const lk_job *job, lk_buffer *buffer, lk_access_mode mode,
                           const lk_byte_set *bytes);

/* Launches that nothing orders, from `operation` on, have updated these bytes together. */
void lk_values_note_joint(uint64_t operation, lk_buffer *buffer, const lk_byte_set *bytes);

void lk_values_reset(void);
