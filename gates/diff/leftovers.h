/* The questions about what a run leaves in memory, where no match has covered that. */
#pragma once

#include "planner.h"

void lk_plan_leftovers(planner *p, const lk_names *names);
