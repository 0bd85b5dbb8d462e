# Read by CTest, not by CMake: asks a suite program for its gates. See lockstep_add_suite().
function(lockstep_discover target lockstep program)
  execute_process(COMMAND "${program}" --list OUTPUT_VARIABLE listing RESULT_VARIABLE failure
                  ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" lines "${listing}")
  if(failure OR NOT lines)
    # The runner fails on such a program too, and says why.
    add_test(${target}_lists_its_gates "${lockstep}" gates --from "${program}" --list)
    return()
  endif()
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^(([^/]+)/[^ ]+) (.+)$" line "${line}")
    add_test("${CMAKE_MATCH_1}" "${lockstep}" gates --from "${program}" --gate "${CMAKE_MATCH_1}"
             ${ARGN})
    set_tests_properties("${CMAKE_MATCH_1}" PROPERTIES
      LABELS "gate;${CMAKE_MATCH_2};${CMAKE_MATCH_3}"
      SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed, 1 skipped\n$")
  endforeach()
endfunction()
