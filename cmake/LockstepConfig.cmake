# find_package(Lockstep) gives
#   Lockstep::lockstep  the verdicts: comparison, results, control of the mock
#   Lockstep::cmocka    the same with CMocka, for assertions and suites (COMPONENTS cmocka)
#   Lockstep::host_faults  lets a failure sweep fail the program's host allocations too
#   Lockstep::solvers   the shipped solvers and their oracles
#   Lockstep::cli       the lockstep command
# and the functions lockstep_add_gate() and lockstep_add_suite().
cmake_policy(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/LockstepImports.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LockstepGates.cmake")

find_path(LOCKSTEP_CMOCKA_INCLUDE_DIR cmocka.h)
find_library(LOCKSTEP_CMOCKA_LIBRARY cmocka)
if(LOCKSTEP_CMOCKA_INCLUDE_DIR AND LOCKSTEP_CMOCKA_LIBRARY AND NOT TARGET Lockstep::cmocka)
  add_library(Lockstep::cmocka INTERFACE IMPORTED)
  target_include_directories(Lockstep::cmocka INTERFACE "${LOCKSTEP_CMOCKA_INCLUDE_DIR}")
  target_link_libraries(Lockstep::cmocka INTERFACE Lockstep::lockstep "${LOCKSTEP_CMOCKA_LIBRARY}")
endif()

foreach(component IN LISTS Lockstep_FIND_COMPONENTS)
  if(TARGET Lockstep::${component})
    set(Lockstep_${component}_FOUND TRUE)
  elseif(Lockstep_FIND_REQUIRED_${component})
    set(Lockstep_FOUND FALSE)
    set(Lockstep_NOT_FOUND_MESSAGE "The component ${component} is missing. The components are \
lockstep, host_faults, solvers, cli and cmocka, which needs CMocka's development files.")
  endif()
endforeach()
