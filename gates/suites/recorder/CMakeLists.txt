lockstep_suite(recorder .)
