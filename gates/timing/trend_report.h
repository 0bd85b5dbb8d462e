/* One judged history as a check, and as a chart. */
#pragma once

#include "nights.h"

#include <lockstep/text.h>

typedef struct {
    const char *name;
    const char *since; /* "", or why earlier nights are left out */
    const double *seconds;
    const lk_night *const *nights;
    size_t count;
    lk_trend trend;
} lk_judged_history;

void lk_trend_add_check(const lk_judged_history *history, lk_result *result);
void lk_trend_add_chart(const lk_judged_history *history, lk_result *result);

/* Appends "2027-01-31 (commit 0123abcd)". */
void lk_append_night(lk_text *text, const lk_night *night);
