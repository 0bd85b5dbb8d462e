add_subdirectory(bench)
lockstep_solver(lbm lockstep_lbm_run lockstep_lbm_oracle lockstep_lbm_bench)
lockstep_suite(lbm gates lockstep_lbm lockstep_lbm_oracle)
lockstep_suite(physics physics lockstep_lbm_run lockstep_lbm_oracle lockstep_exact_flows)
lockstep_suite(bench harness lockstep_lbm_bench lockstep_bench_device)
lockstep_program(kernel_rate libexec/lockstep SOURCES kernel_rate.c
                 LINK lockstep_lbm lockstep_lbm_oracle lockstep_gates OpenMP::OpenMP_C)
