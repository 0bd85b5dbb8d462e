# All that the solver and its oracle have in common.
lockstep_library(lbm_model INTO solvers PUBLIC lockstep_reports)
lockstep_unit_tests(lbm_model lockstep_lbm_model)
