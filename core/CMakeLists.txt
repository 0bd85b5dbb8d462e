# Of the C++ runtime, the linker takes the demangler alone, which is plain C.
lockstep_library(core INTO lockstep PUBLIC m PRIVATE supc++ ${CMAKE_DL_LIBS})
target_compile_definitions(lockstep_core PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
lockstep_unit_tests(core lockstep_core)
