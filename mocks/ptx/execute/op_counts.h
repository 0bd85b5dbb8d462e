/* The state of an observer that keeps a row of counters for each instruction. */
#pragma once

#include "ptx/execute/observer.h"

typedef struct lk_function_counts {
    struct lk_function_counts *next;
    const lk_ptx_function *function;
    uint64_t rows[];
} lk_function_counts;

typedef struct {
    lk_arena *arena;
    lk_function_counts *first; /* of the functions that have run, the latest first */
} lk_op_counts;

static inline void lk_op_counts_start(void *context, void *state, lk_arena *arena)
{
    (void)context;
    ((lk_op_counts *)state)->arena = arena;
}

/* An instruction's row; NULL without memory. */
static inline uint64_t *lk_op_counts_row(lk_op_counts *counts, const lk_ptx_function *function,
                                         const lk_op *op, size_t columns)
{
    lk_function_counts *found = counts->first;
    if (!found || found->function != function) {
        lk_function_counts **link = &counts->first;
        while (*link && (*link)->function != function)
            link = &(*link)->next;
        found = *link
                    ?: lk_arena_take_zeroed(counts->arena, sizeof *found + function->code.op_count *
                                                                               columns *
                                                                               sizeof(uint64_t));
        if (!found)
            return NULL;
        *link = found->next;
        found->next = counts->first;
        found->function = function;
        counts->first = found;
    }
    return found->rows + (size_t)(op - function->code.ops) * columns;
}
