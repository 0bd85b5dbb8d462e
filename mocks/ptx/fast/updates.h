/* The atomic operations of some threads, side by side. */
#pragma once

#include "ptx/fast/thread_set.h"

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

/* Whether operations on one word can be made one, whose operand lk_combine_operands gives. */
bool lk_may_combine(const lk_op *op);
uint64_t lk_combine_operands(const lk_op *op, const lk_threads *threads, const unsigned char *lanes,
                             const int32_t *at);

/* One after the other. Returns how many changed memory, if the results are wanted. */
size_t lk_apply_updates(const lk_updates *all);
