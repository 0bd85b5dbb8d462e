/* Verdicts on costs, as checks and as a table. */
#pragma once

#include "cost_judge.h"

#include <lockstep/result.h>

typedef struct {
    lk_result *result;
    lk_cost_rule rule;
    lk_exhibit *failed, *others; /* tables, made when they are needed */
    size_t same, cheaper, costlier;
    bool lacks_spills; /* of a kernel whose spills the baseline knows */
} lk_cost_report;

/* Adds the check of a pair. `when` is "", or says which nights were compared. */
void lk_cost_report_pair(lk_cost_report *report, const lk_cost_pair *pair, const char *when);

void lk_cost_report_metrics(const lk_cost_report *report);
