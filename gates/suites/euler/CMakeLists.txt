add_subdirectory(bench)
lockstep_solver(euler lockstep_euler_bench lockstep_euler_run lockstep_euler_oracle)
lockstep_suite(euler gates lockstep_euler_bench lockstep_euler_run lockstep_euler_oracle)
# The negative controls alter the solver's schedule and strides.
target_include_directories(suite_euler PRIVATE ${PROJECT_SOURCE_DIR}/solver/euler)
