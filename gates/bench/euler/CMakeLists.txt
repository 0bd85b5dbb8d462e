lockstep_library(euler_bench
  PUBLIC lockstep_euler lockstep_bench lockstep_ranks
  PRIVATE lockstep_euler_oracle lockstep_gates PkgConfig::jansson OpenMP::OpenMP_C m ${CMAKE_DL_LIBS})
lockstep_unit_tests(euler_bench lockstep_euler_bench lockstep_euler_oracle lockstep_gates m)
if(LOCKSTEP_TESTS)
  set_property(TEST euler_bench_api_test PROPERTY ENVIRONMENT OMP_WAIT_POLICY=passive)
endif()
