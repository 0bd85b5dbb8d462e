lockstep_library(runner INTO lockstep PUBLIC lockstep_gates PkgConfig::cmocka PRIVATE PkgConfig::zlib
                 ${CMAKE_DL_LIBS})

if(LOCKSTEP_TESTS)
  lockstep_program(runner_sample_suite tests SOURCES tests/sample/suite.c
                   LINK lockstep_runner ${CMAKE_DL_LIBS})
endif()
lockstep_unit_tests(runner lockstep_runner)
