/* Logs of shared memory that have been found clean, with their effects. Every block of a kernel
 * tends to use it in the same way, in launch after launch. */
#pragma once

#include "ptx/fast/cells.h"

typedef struct {
    uint64_t hash;
    const unsigned char *bytes; /* which hold no pointer */
    size_t size;
} lk_log_text;

/* Returns whether the log is known, and then gives its effects. */
bool lk_find_clean_log(lk_runner *runner, lk_log_text log, const lk_shared_effect **effects,
                       size_t *count);

void lk_add_clean_log(lk_runner *runner, lk_log_text log, const lk_shared_effect *effects,
                      size_t count);

/* For the kernel's later launches, once the runners have ended. */
void lk_keep_clean_logs(lk_runner *const *runners, unsigned count);
