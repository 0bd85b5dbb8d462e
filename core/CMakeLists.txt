lockstep_library(core PUBLIC m PRIVATE ${CMAKE_DL_LIBS})
lockstep_unit_tests(core lockstep_core)
