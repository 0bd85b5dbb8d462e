lockstep_library(runner PUBLIC lockstep_gates PkgConfig::cmocka PRIVATE PkgConfig::zlib
                 ${CMAKE_DL_LIBS})

if(LOCKSTEP_TESTS)
  add_executable(runner_sample_suite tests/sample/suite.c)
  lockstep_configure(runner_sample_suite)
  set_target_properties(runner_sample_suite PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/tests)
  target_link_libraries(runner_sample_suite PRIVATE lockstep_runner ${CMAKE_DL_LIBS})
endif()
lockstep_unit_tests(runner lockstep_runner)
