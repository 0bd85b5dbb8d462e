/* This process's part in a run of `lockstep mutate`: see control/mutation.h. */
#pragma once

#include "control/mutation.h"
#include "driver/state/report.h"
#include "ptx/alter.h"

typedef struct {
    bool lists;
    lk_alteration code; /* without a function unless that is the order */
    const char *call;   /* likewise, its id */
    uint64_t most_instructions, most_work;
} lk_mutant_order;

/* NULL outside such a run. */
const lk_mutant_order *lk_mutant(void);

/* Appends a line to the process's effects. */
void lk_mutant_tell(char letter, const char *format, ...) LK_PRINTF(2, 3);

/* Ends the process, whose mutant would go on and on. */
_Noreturn void lk_mutant_stop(const char *what, const char *why);

/* The text to load in place of a module's own: that, or its mutant, valid until the next call. */
const lk_text *lk_mutant_ptx(const lk_text *ptx);
