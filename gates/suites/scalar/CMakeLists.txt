add_subdirectory(bench)
lockstep_solver(scalar lockstep_scalar_run lockstep_scalar_oracle lockstep_scalar_bench)
lockstep_suite(scalar gates lockstep_scalar_bench lockstep_scalar_run lockstep_scalar_oracle
               lockstep_exact_flows lockstep_bench_device)
