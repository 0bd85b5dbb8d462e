lockstep_library(core INTO lockstep PUBLIC m PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(lockstep_core PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
lockstep_unit_tests(core lockstep_core)
