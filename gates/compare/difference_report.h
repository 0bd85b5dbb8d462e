/* What `compare` says about each pair of arrays, in the result and in the listing alike. */
#pragma once

#include "comparison.h"

#include <lockstep/result.h>

/* A check and its line. */
void lk_report_array(const char *name, lk_check_status status, const char *message,
                     lk_text *listing, lk_result *result);

/* The same for a finished comparison, with counts, places and a histogram. A pair with no value to
 * compare is a skip. */
void lk_report_difference(const char *name, const lk_difference *found, lk_text *listing,
                          lk_result *result);
