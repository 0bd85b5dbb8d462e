# All that the oracle shares with the solver: the interface, case files and pointwise arithmetic.
lockstep_library(scalar_model PUBLIC lockstep_reports m)
lockstep_unit_tests(scalar_model lockstep_scalar_model)
