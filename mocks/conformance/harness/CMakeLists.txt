add_library(probe_harness OBJECT harness.c)
lockstep_configure(probe_harness)
target_include_directories(probe_harness PUBLIC ${PROJECT_SOURCE_DIR}/mocks)
lockstep_unit_tests(probe probe_harness)
