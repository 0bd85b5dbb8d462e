lockstep_library(scalar_bench PUBLIC lockstep_bench lockstep_scalar
                 PRIVATE lockstep_scalar_case lockstep_gates)
