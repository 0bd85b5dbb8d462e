# Read by CTest, not by CMake: asks a suite program for its gates. See lockstep_add_suite().
#
# Each gate leaves its result in a folder under `results`. `device` is for the gates that can use a
# GPU, and further arguments go to `lockstep gates`.
function(lockstep_discover target lockstep program results device)
  execute_process(COMMAND "${program}" --list OUTPUT_VARIABLE listing RESULT_VARIABLE failure
                  ERROR_QUIET)
  string(REGEX MATCHALL "[^\n]+" lines "${listing}")
  set(command "${lockstep}" gates --from "${program}" ${ARGN})
  if(failure OR NOT lines)
    # The runner fails on such a program too, and says why.
    add_test(${target}_lists_its_gates ${command} --out "${results}/listing failed")
    return()
  endif()

  file(GLOB outdated "${results}/*")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "^(([^/]+)/([^ ]+)) (.+)$" line "${line}")
    set(test "${CMAKE_MATCH_1}")
    set(out "${results}/${CMAKE_MATCH_3}")
    set(labels gate "${CMAKE_MATCH_2}" "${CMAKE_MATCH_4}")
    set(where auto)
    if(CMAKE_MATCH_4 MATCHES "^(any|gpu)$")
      set(where ${device})
    endif()
    add_test("${test}" ${command} --gate "${test}" --device ${where} --out "${out}")
    set_tests_properties("${test}" PROPERTIES LABELS "${labels}"
                         SKIP_REGULAR_EXPRESSION "\n0 passed, 0 failed, 1 skipped\n$")
    list(REMOVE_ITEM outdated "${out}")
  endforeach()
  # A gate that is gone must not live on in a report.
  foreach(folder IN LISTS outdated)
    file(REMOVE "${folder}/result.json" "${folder}/junit.xml")
  endforeach()
endfunction()
