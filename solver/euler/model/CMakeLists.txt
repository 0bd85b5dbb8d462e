# All that the oracle shares with the solver: the data and the pointwise arithmetic.
lockstep_library(euler_model INTO solvers PUBLIC lockstep_core PRIVATE OpenMP::OpenMP_C m)
