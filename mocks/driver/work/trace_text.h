/* The words of a trace line. A line is built for every launch, so none of this uses printf twice
 * for the same value. */
#pragma once

#include "driver/state/module.h"
#include "driver/state/record.h"

#include <lockstep/text.h>

/* "b3" or "@symbol". */
void lk_format_buffer(lk_text *line, const lk_buffer *buffer);

/* "b3", "b3+64", "b3-8", or "host" for pageable memory. */
void lk_format_address(lk_text *line, uint64_t address);

/* Writes a launch's arguments, and sets `args` and `passed` in `op` until the next call. */
void lk_format_arguments(lk_text *line, const lk_function *function, const unsigned char *params,
                         lk_mock_op *op);
