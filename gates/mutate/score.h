#pragma once

#include "plan.h"

#include <lockstep/text.h>

/* Appends a `lockstep mutate` command for the program, with these further options. */
void lk_mutate_command(const lk_mutate *mutate, const char *options, lk_text *command);

/* Adds the verdict on a plan whose mutants have all met their fates. */
lk_status lk_score_mutants(const lk_mutate *mutate, lk_mutant_plan *plan, lk_result *result,
                           lk_error *err);
