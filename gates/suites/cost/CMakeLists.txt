lockstep_suite(cost .)
