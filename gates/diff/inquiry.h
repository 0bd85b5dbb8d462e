/* Compares two finished runs, process by process. */
#pragma once

#include "measure.h"
#include "runs.h"

#include <lockstep/compare_files.h>

/* Of all outputs of one match. */
typedef struct {
    double launch, max_absolute, max_ulp, differing;
} lk_growth_point;

typedef struct {
    const lk_compare_files_options *rules;
    bool *rule_used;
    lk_dtype type;
    const char *base_words; /* what messages call the base: "the base" */

    /* The answer. Zeroed before. */
    lk_text difference; /* empty if the runs agree */
    bool needs_type;    /* it may lie within the tolerance, if only the type were known */
    bool is_unsteady;   /* a program gave other values when it ran again */
    const char *kernel; /* as in its PTX, or NULL */
    uint64_t launch;    /* of the new run, at which it is */
    uint64_t launches[LK_SIDES], unmatched[LK_SIDES], equal, tolerated;
    LK_LIST(lk_growth_point) growth; /* of the last process that had other bits */
} lk_inquiry;

lk_status lk_inquire(lk_inquiry *inquiry, lk_run_series *series, const lk_history_run *base,
                     const lk_history_run *other, lk_error *err);

/* Adds the growth as series, and as a table of text unless `listing` is NULL. */
void lk_inquiry_draw(const lk_inquiry *inquiry, const char *check, lk_text *listing,
                     lk_result *result);

void lk_inquiry_free(lk_inquiry *inquiry);
