/* The atomic operations of some threads, side by side. */
#pragma once

#include "ptx/code.h"

/* Operands and results are 64 bits if `wide`. */
typedef struct {
    const lk_op *op;
    bool global, wide;
    unsigned char *data;
    size_t count;
    const uint32_t *offsets;
    const void *operands[2];
    void *results; /* or NULL */
} lk_updates;

/* One after the other. Returns how many changed memory, if the results are wanted. */
size_t lk_apply_updates(const lk_updates *all);
