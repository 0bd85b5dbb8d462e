/* Whether a kernel, or a program's calls, cost more than they did. */
#pragma once

#include <internal/cost_file.h>
#include <lockstep/text.h>

/* The measures are the costs, and these. */
enum { LK_MEASURE_REGISTERS = LK_COSTS, LK_MEASURE_SPILLS, LK_MEASURE_OCCUPANCY, LK_MEASURES };

const char *lk_measure_name(size_t measure);

/* NaN if it is not known. */
double lk_measure_of(const lk_cost_owner *owner, size_t measure);

typedef struct {
    double threshold; /* a fraction */
    size_t only;      /* the one measure to judge, by the threshold alone; or LK_MEASURES */
} lk_cost_rule;

/* `metric` is NULL or a measure's name. */
lk_status lk_cost_rule_make(double threshold, const char *metric, lk_cost_rule *rule,
                            lk_error *err);

typedef struct {
    const lk_cost_owner *base, *next;
    bool of_program;
    uint64_t steps; /* for a program: the launches of its busiest kernel */
} lk_cost_pair;

/* A bit for each measure that has become worse by enough to matter. */
uint32_t lk_cost_judge(const lk_cost_pair *pair, lk_cost_rule rule);

/* Where a measure has grown the most: a line of pair->next, or its total. */
const lk_cost_line *lk_cost_blame(const lk_cost_pair *pair, size_t measure);
