lockstep_library(euler_oracle INTO solvers PUBLIC lockstep_euler_model PRIVATE OpenMP::OpenMP_C m)
lockstep_unit_tests(euler_oracle lockstep_euler_oracle lockstep_gates m)
