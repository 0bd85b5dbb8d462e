/* The buffers that a kernel may use, before it has run. */
#pragma once

#include "driver/work/job.h"

typedef void lk_foreseen(void *context, const lk_buffer *buffer);

/* Those that its parameters point to, the variables of modules, and those that the first words of
 * any of them point to in turn. */
void lk_foresee_buffers(const lk_work *launch, lk_foreseen *found, void *context);
