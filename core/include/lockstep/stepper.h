/* Anything that advances in steps and can show its state: a solver, or its oracle. */
#ifndef LOCKSTEP_STEPPER_H
#define LOCKSTEP_STEPPER_H

#include <lockstep/array.h>
#include <stdint.h>

LK_BEGIN_API

typedef struct {
    void *self;
    lk_status (*step)(void *self, uint64_t steps, lk_error *err);
    /* Adds to the empty set `state` every array that parity compares. The caller frees the set,
     * after a failure too. */
    lk_status (*read)(void *self, lk_arrays *state, lk_error *err);
    /* Optional. LK_ERR_CHECK, with the place, if a physical value is not finite. The parity rule
     * lets NaN pass as a storage mask, so a stepper with such a mask needs this. */
    lk_status (*check_finite)(void *self, lk_error *err);
    /* Optional. */
    void (*destroy)(void *self);
} lk_stepper;

LK_END_API
#endif
