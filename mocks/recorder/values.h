/* Feeds trace/values.h with what launches change on the GPU, which must be idle. */
#pragma once

#include "recorder/work.h"

void lk_gpu_values_before(const lk_gpu_launch *launch);

/* Appends the checksum to the line in hand. */
void lk_gpu_values_after(const lk_gpu_launch *launch);

/* Whether copies and memsets are to be told, after their lines have ended. */
bool lk_gpu_values_want_transfers(void);

/* `name` is that of an LK_EVENT_TRANSFER, or NULL for a download. */
void lk_gpu_values_transfer(const char *name, const lk_gpu_buffer *buffer,
                            const lk_byte_set *bytes);
