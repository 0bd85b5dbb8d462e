lockstep_library(scalar_bench INTO solvers PUBLIC lockstep_bench lockstep_scalar
                 PRIVATE lockstep_scalar_run lockstep_scalar_oracle lockstep_gates)
