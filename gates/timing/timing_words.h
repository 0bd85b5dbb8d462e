/* What the gates on timings say alike. */
#pragma once

#include <lockstep/result.h>
#include <lockstep/text.h>

/* The unit, from "s" down to "ns", in which a time reads best; `*scale` is how many make a second.
 */
const char *lk_time_unit(double seconds, double *scale);

/* Appends "1.25 ms". */
void lk_append_time(lk_text *text, double seconds);

/* Does nothing if `name` is NULL. */
void lk_warn_of_shared_name(lk_result *result, const char *path, const char *name);
