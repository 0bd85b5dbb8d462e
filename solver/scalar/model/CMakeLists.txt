# All that the oracle shares with the solver: the case, its checks and the pointwise arithmetic.
lockstep_library(scalar_model INTO solvers PUBLIC lockstep_run PRIVATE PkgConfig::zlib)
lockstep_unit_tests(scalar_model lockstep_scalar_model lockstep_gates)
