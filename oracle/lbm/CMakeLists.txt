lockstep_library(lbm_oracle INTO solvers PUBLIC lockstep_lbm_model PRIVATE OpenMP::OpenMP_C)
