/* What the processes of one run have told: see control/mutation.h. */
#pragma once

#include "control/containers.h"
#include "control/mutation.h"

#include <lockstep/status.h>

typedef struct {
    const char *function; /* as in the PTX */
    uint64_t key, offset;
    const char *file; /* "" if there are no source lines, and then `line` is the PTX's */
    unsigned line;
    const char *text;
} lk_listed_instruction;

typedef struct {
    const char *id, *words, *stack;
} lk_listed_call;

/* Sums of checksums, which do not depend on the order of threads and processes. */
typedef struct {
    uint64_t written, changed;
} lk_effect_sums;

/* Zero-initialised means empty. */
typedef struct {
    LK_LIST(lk_listed_instruction) instructions; /* that ran, each once */
    LK_LIST(lk_listed_call) calls;
    lk_effect_sums all, to_host;
    lk_table written_by; /* each kernel and call to its sum */
    uint64_t largest_launch, work;
    bool altered;
    const char *invalid, *endless; /* the reasons, or NULL */
    lk_table strings, names, seen;
} lk_effects;

/* Free them even after a failure. */
lk_status lk_effects_read(const char *folder, lk_effects *effects, lk_error *err);
void lk_effects_free(lk_effects *effects);

/* A kernel or call that wrote other bytes in one run than in the other, or NULL. */
const char *lk_effects_difference(const lk_effects *a, const lk_effects *b);
