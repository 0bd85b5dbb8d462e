/* What requests to global memory ptxas makes of each load. It drops one whose result is unused or
 * already at hand, takes one that a loop repeats out of the loop, moves one into the only branch
 * that needs it, and splits a vector of which only two parts are used. */
#pragma once

#include "ptx/read/reader.h"

enum { LK_MOST_UNROLLED_ACCESSES = 25, LK_MOVED_LOADS = 16 };

typedef struct {
    uint8_t count;  /* 0, 1 or 2; 1 for every other instruction */
    uint8_t bytes;  /* that the code uses, of each lane's */
    bool once;      /* it stands in the first straight run of a loop, and runs on entering that */
    bool repeats;   /* a branch back to such a run */
    bool unrolled;  /* a global access, or the branch back, of a loop as in execute/unrolled.h */
    uint8_t family; /* not 0: loads with the same number may serve each other in later passes */
    uint8_t moved;  /* not 0: a load that is made further on, and its number among those */
    uint16_t makes; /* a bit for each moved load that is made before this instruction */
} lk_requests;

/* One for each instruction of a decoded function, for the caller to free. NULL without memory. */
lk_requests *lk_requests_find(const lk_ptx_function *function);

/* Whether an instruction has one of these first words, as "add sub". */
static inline bool lk_op_is(const lk_ptx_module *module, const lk_op *op, const char *names)
{
    const char *text = lk_module_site(module, op->site)->text;
    return lk_name_in((lk_name){text, strcspn(text, ". \t\r\n;")}, names);
}

/* The last instruction from `first` to just before `end` that sets a register; or NULL. */
static inline const lk_op *lk_setter_of(const lk_op *first, const lk_op *end, int32_t place)
{
    while (end-- > first)
        for (unsigned i = 0; i < end->results; i++)
            if (end->operand[i].at == place)
                return end;
    return NULL;
}
