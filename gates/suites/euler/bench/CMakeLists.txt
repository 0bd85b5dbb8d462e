lockstep_library(euler_bench INTO solvers PUBLIC lockstep_euler lockstep_bench lockstep_ranks
  PRIVATE lockstep_euler_oracle lockstep_gates OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
lockstep_unit_tests(euler_bench lockstep_euler_bench lockstep_euler_oracle lockstep_gates)
if(LOCKSTEP_TESTS)
  set_property(TEST euler_bench_api_test PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
