/* Results in managed or pinned memory need no download, so one that a kernel has left out shows
 * only when host code reads it. After a wait, the pages that still hold poison stay closed for a
 * while. */
#pragma once

#include "driver/state/buffer.h"
#include "driver/state/fault.h"

/* The device is about to write the buffer. */
void lk_results_expect(lk_buffer *buffer);

/* The host has waited. */
void lk_results_arrive(void);

/* The host touches a closed page of the buffer. Whether it uses a value that nothing wrote. */
bool lk_results_lack(lk_buffer *buffer, const lk_fault *fault);
