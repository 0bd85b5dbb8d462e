/* The parity loop: steps a solver and its oracle side by side, under the parity rule. */
#ifndef LOCKSTEP_PARITY_H
#define LOCKSTEP_PARITY_H

#include <lockstep/result.h>
#include <lockstep/stepper.h>

LK_BEGIN_API

typedef struct {
    uint64_t steps;
    uint64_t stride; /* steps in one call and between comparisons; 0 means 1 */
} lk_parity_plan;

typedef struct {
    uint64_t steps;    /* steps taken: all, or those up to the first difference */
    uint64_t values;   /* finite values that were compared, over all steps */
    uint64_t checksum; /* of the solver's last state, if it passed */
} lk_parity_outcome;

/* Compares the two states before the first step and after every stride. A difference, or a physical
 * value that is not finite, is LK_ERR_CHECK; its message names the step, the array, the place, and
 * both values with their bits. Any other status means that they could not be compared. */
lk_status lk_parity_run(const lk_stepper *solver, const lk_stepper *oracle, lk_parity_plan plan,
                        lk_parity_outcome *outcome, lk_error *err);

/* The same as the check "parity" of a result, with a map of the difference if there is one. A
 * difference is a failed check, and then the status is LK_OK. */
lk_status lk_parity_check(const lk_stepper *solver, const lk_stepper *oracle, lk_parity_plan plan,
                          lk_result *result, lk_error *err);

LK_END_API
#endif
