# Case files, and what parity and the run loop need of a solver, whichever engine is behind it.
lockstep_library(scalar_case PUBLIC lockstep_scalar_model lockstep_run PRIVATE PkgConfig::zlib)
lockstep_unit_tests(scalar_case lockstep_scalar_case lockstep_scalar_oracle lockstep_gates)
