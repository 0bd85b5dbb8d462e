/* The mock's buffers and launches in the terms of trace/lines.h. */
#pragma once

#include "driver/state/module.h"
#include "driver/state/record.h"
#include "driver/work/job.h"

/* Both add the buffer's label to the comment of the line. */
lk_trace_place lk_traced_buffer(const lk_buffer *buffer);
lk_trace_place lk_traced_address(uint64_t address);

/* Writes a launch up to its arguments, and sets `args` and `passed` in `op` until the next call. */
void lk_trace_launch(const lk_job *job, const lk_function *function, lk_mock_op *op);
