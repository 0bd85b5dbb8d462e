# All that the oracle shares with the solver: the interface and the pointwise arithmetic.
lockstep_library(scalar_model PUBLIC lockstep_core m)
lockstep_unit_tests(scalar_model lockstep_scalar_model lockstep_gates)
