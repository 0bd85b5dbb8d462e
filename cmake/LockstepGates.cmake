# Registers a project's own programs with CTest as Lockstep gates. Part of the installed package.

option(LOCKSTEP_REQUIRE_GPU "Fail, rather than skip, the tests that need a GPU where there is none" OFF)

# lockstep_add_gate(NAME COMMAND target-or-program [arg...]
#                   [TESTS mock faults gpu] [EXPECT trace] [MOCK_OPTIONS option...]
#                   [FAULTS_OPTIONS option...] [LABELS label...] [TIMEOUT seconds]
#                   [WORKING_DIRECTORY folder])
#
# The program must exit with 0 exactly when its own checks pass. Adds up to three tests, each
# labelled with its kind and with "lockstep":
#   NAME.mock    runs it on the mock driver, and compares its calls with the trace EXPECT
#   NAME.faults  runs it once for each CUDA call that can fail, with that call failing
#   NAME.gpu     runs it on a real GPU; skipped, with the reason, where there is none
# Each writes its result under lockstep-results/ in the build folder, for `lockstep report`.
function(lockstep_add_gate name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXPECT;TIMEOUT;WORKING_DIRECTORY"
                        "COMMAND;TESTS;MOCK_OPTIONS;FAULTS_OPTIONS;LABELS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "lockstep_add_gate(${name}): expected COMMAND and a value for each keyword, "
                        "found '${ARGN}'")
  endif()
  list(POP_FRONT arg_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  if(NOT DEFINED arg_TESTS)
    set(arg_TESTS mock faults gpu)
  endif()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  set(options_mock ${arg_MOCK_OPTIONS})
  set(options_faults ${arg_FAULTS_OPTIONS})
  set(options_gpu "")
  if(LOCKSTEP_REQUIRE_GPU)
    set(options_gpu --required)
  endif()
  if(DEFINED arg_EXPECT)
    cmake_path(ABSOLUTE_PATH arg_EXPECT)
    list(APPEND options_mock --expect ${arg_EXPECT})
  endif()

  foreach(kind IN LISTS arg_TESTS)
    if(NOT kind MATCHES "^(mock|faults|gpu)$")
      message(FATAL_ERROR "lockstep_add_gate(${name}): TESTS takes mock, faults or gpu, not '${kind}'")
    endif()
    set(test ${name}.${kind})
    add_test(NAME ${test} WORKING_DIRECTORY ${arg_WORKING_DIRECTORY}
             COMMAND Lockstep::cli ${kind} --out ${CMAKE_BINARY_DIR}/lockstep-results/${test}
                     ${options_${kind}} -- ${program} ${arg_COMMAND})
    set_property(TEST ${test} PROPERTY LABELS lockstep ${kind} ${arg_LABELS})
    if(DEFINED arg_TIMEOUT)
      set_property(TEST ${test} PROPERTY TIMEOUT ${arg_TIMEOUT})
    endif()
    # Only for `lockstep gpu` does exit 3 mean no more than "no GPU".
    if(kind STREQUAL "gpu" AND NOT LOCKSTEP_REQUIRE_GPU)
      set_property(TEST ${test} PROPERTY SKIP_RETURN_CODE 3)
    endif()
  endforeach()
endfunction()

# lockstep_add_suite(TARGET [FIXTURES folder])
#
# Adds a test SUITE/GATE for each gate of a program written with LK_SUITE, labelled "gate", with its
# suite, and with where it runs: host, any, mock or gpu. The gates are listed when CTest starts.
# They write their results under lockstep-results/TARGET/. With LOCKSTEP_REQUIRE_GPU, those that can
# run on a GPU must.
function(lockstep_add_suite target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "FIXTURES" "")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "lockstep_add_suite(${target}): expected [FIXTURES folder], found '${ARGN}'")
  endif()
  set(fixtures "")
  if(DEFINED arg_FIXTURES)
    cmake_path(ABSOLUTE_PATH arg_FIXTURES)
    set(fixtures "--fixtures [==[${arg_FIXTURES}]==]")
  endif()
  set(device auto)
  if(LOCKSTEP_REQUIRE_GPU)
    set(device gpu)
  endif()
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${target}_gates)
  file(GENERATE OUTPUT ${stem}$<CONFIG>.cmake CONTENT
"include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/LockstepDiscover.cmake]==])
lockstep_discover(${target} [==[$<TARGET_FILE:Lockstep::cli>]==] [==[$<TARGET_FILE:${target}>]==]
  [==[${CMAKE_BINARY_DIR}/lockstep-results/${target}]==] ${device} ${fixtures})
")
  set(config ${CMAKE_BUILD_TYPE})
  if(CMAKE_CONFIGURATION_TYPES)
    set(config "\${CTEST_CONFIGURATION_TYPE}")
  endif()
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${stem}${config}.cmake)
endfunction()
