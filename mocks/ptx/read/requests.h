/* How many requests to global memory ptxas makes of each load. It drops one whose result is unused
 * or already at hand, takes one that a loop repeats out of the loop, and splits a vector of which
 * only two parts are used. */
#pragma once

#include "ptx/read/reader.h"

typedef struct {
    uint8_t count; /* 0, 1 or 2; 1 for every other instruction */
    uint8_t bytes; /* that the code uses, of each lane's */
    bool once;     /* it stands in the first straight run of a loop, and runs on entering that */
    bool repeats;  /* a branch back to such a run */
} lk_requests;

/* One for each instruction of a decoded function, for the caller to free. NULL without memory. */
lk_requests *lk_requests_find(const lk_ptx_function *function);

/* Whether an instruction has one of these first words, as "add sub". */
static inline bool lk_op_is(const lk_ptx_module *module, const lk_op *op, const char *names)
{
    const char *text = lk_module_site(module, op->site)->text;
    return lk_name_in((lk_name){text, strcspn(text, ". \t\r\n;")}, names);
}
