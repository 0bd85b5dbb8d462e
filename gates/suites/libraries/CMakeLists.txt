lockstep_suite(libraries .)
