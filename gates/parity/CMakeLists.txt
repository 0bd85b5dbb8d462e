lockstep_library(parity INTO lockstep PUBLIC lockstep_run PRIVATE lockstep_compare)
lockstep_unit_tests(parity lockstep_gates)
