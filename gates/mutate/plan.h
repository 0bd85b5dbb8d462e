/* The mutants of a clean run, and those of them that are to be run. */
#pragma once

#include <internal/effects.h>
#include <lockstep/mutate.h>

typedef enum {
    LK_CAUGHT_BY_PROGRAM,
    LK_CAUGHT_BY_MOCK,
    LK_ENDLESS,
    LK_SURVIVED,
    LK_UNCHANGED,
    LK_INVALID,
    LK_NOT_JUDGED,
    LK_FATES
} lk_fate;

/* Its texts last as long as the plan and the clean run's effects. */
typedef struct {
    const char *id, *kind, *words;
    const char *file, *function; /* "" where they are not known */
    unsigned line;
    const lk_listed_instruction *instruction; /* NULL for a call */
    const char *text;                         /* to put in its place */
    uint64_t rank;                            /* in the seed's order */
    lk_fate fate;
    const char *evidence;
    const char *source; /* the text of a survivor's line, or NULL */
} lk_planned_mutant;

/* Zero-initialised means empty. */
typedef struct {
    LK_LIST(lk_planned_mutant) mutants; /* by file and line */
    size_t possible;                    /* before the sample was drawn */
    uint32_t fingerprint;               /* of the sample, before the shard was taken */
    lk_table strings, paths;
} lk_mutant_plan;

/* Refuses bad choices, before anything is run. */
lk_status lk_mutant_plan_check(const lk_mutate *mutate, lk_error *err);

lk_status lk_mutant_plan_make(const lk_mutate *mutate, const lk_effects *clean,
                              lk_mutant_plan *plan, lk_error *err);
void lk_mutant_plan_free(lk_mutant_plan *plan);

/* A text that lasts as long as the plan. */
const char *lk_mutant_plan_keep(lk_mutant_plan *plan, const char *format, ...) LK_PRINTF(2, 3);
