/* Holds what a device computed against what an H100 did. */
#pragma once

#include "values.h"

#include <lockstep/array.h>
#include <lockstep/device.h>
#include <stdbool.h>

/* Opens the gate's device, or skips the gate on one too old to load PTX for an H100. */
lk_device *answers_device(void);

/* Writes NAME.npy in the folder $LOCKSTEP_PTX_ANSWERS, if that is set. With the files of a GPU and
 * of the mock, `lockstep compare` finds the case in which they differ. */
void answers_keep(const char *name, const lk_array *answers);

/* The values of fixtures/ptx/NAME.npy, which must be `count`. They last as long as `set`. */
const uint64_t *answers_recorded(const char *name, size_t count, lk_arrays *set);

/* Whether two values of a floating-point kind are both NaN, or at most `ulp` apart. */
bool answers_close(value_kind kind, uint64_t a, uint64_t b, uint64_t ulp);
