#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Checksums of all that a launch stored, and of what it changed: see trace/values.h. */
typedef struct {
    uint64_t stored, changed;
    bool host_visible; /* one of the buffers is */
} lk_value_totals;
