lockstep_library(lbm_oracle PUBLIC lockstep_lbm_model PRIVATE OpenMP::OpenMP_C)
