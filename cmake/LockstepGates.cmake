# Registers a project's own programs with CTest as Lockstep gates. Part of the installed package.

option(LOCKSTEP_REQUIRE_GPU "Fail, rather than skip, the tests that need a GPU where there is none" OFF)

# lockstep_add_gate(NAME COMMAND target-or-program [arg...]
#                   [TESTS mock faults gpu] [EXPECT trace [VALUES] [EXPECT_ON_GPU]]
#                   [NAN] [SCHEDULES count] [PARITY] [KERNEL_TABLE file]
#                   [BASE target-or-program [arg...]] [COST baseline] [COVERAGE file]
#                   [MIN_SCORE share] [<KIND>_OPTIONS option...]
#                   [LABELS label...] [TIMEOUT seconds] [WORKING_DIRECTORY folder])
#
# The program must exit with 0 exactly when its own checks pass. Adds these tests, each labelled
# with its kind and with "lockstep":
#   NAME.mock    runs it on the mock driver, and compares its calls with the trace EXPECT
#   NAME.faults  runs it once for each CUDA call that can fail, with that call failing
#   NAME.gpu     runs it on a real GPU; skipped, with the reason, where there is none
#   NAME.parity  with PARITY: repeats the GPU's launches on the CPU; likewise skipped
#   NAME.kernels with KERNEL_TABLE: times its kernels on a GPU; likewise skipped
#   NAME.diff    with BASE: compares each launch with that command's
#   NAME.cost    with COST: compares the counts of NAME.mock with that file
#   NAME.mutate  with MIN_SCORE: its checks must catch that share of its mutants
# Each writes its result under lockstep-results/ in the build folder, for `lockstep report`.
function(lockstep_add_gate name)
  set(kinds mock faults gpu parity kernels diff cost mutate)
  string(TOUPPER "${kinds}" option_lists)
  list(TRANSFORM option_lists APPEND _OPTIONS)
  cmake_parse_arguments(PARSE_ARGV 1 arg "VALUES;EXPECT_ON_GPU;NAN;PARITY"
    "EXPECT;SCHEDULES;KERNEL_TABLE;COST;COVERAGE;MIN_SCORE;TIMEOUT;WORKING_DIRECTORY"
    "COMMAND;BASE;TESTS;LABELS;${option_lists}")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "lockstep_add_gate(${name}): expected COMMAND and a value for each keyword, "
                        "found '${ARGN}'")
  endif()
  if((arg_VALUES OR arg_EXPECT_ON_GPU) AND NOT DEFINED arg_EXPECT)
    message(FATAL_ERROR "lockstep_add_gate(${name}): VALUES and EXPECT_ON_GPU need EXPECT")
  endif()
  if(NOT DEFINED arg_TESTS)
    set(arg_TESTS mock faults gpu)
  endif()
  foreach(kind IN LISTS arg_TESTS)
    if(NOT kind MATCHES "^(mock|faults|gpu)$")
      message(FATAL_ERROR "lockstep_add_gate(${name}): TESTS takes mock, faults or gpu, not '${kind}'")
    endif()
  endforeach()
  if(NOT DEFINED arg_WORKING_DIRECTORY)
    set(arg_WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  endif()
  _lockstep_command(program ${arg_COMMAND})
  foreach(kind IN LISTS kinds)
    string(TOUPPER ${kind} upper)
    set(words_${kind} ${arg_${upper}_OPTIONS})
  endforeach()
  _lockstep_gate_options()

  list(REMOVE_DUPLICATES arg_TESTS)
  foreach(kind IN LISTS arg_TESTS)
    set(test ${name}.${kind})
    set(out --out ${CMAKE_BINARY_DIR}/lockstep-results/${test})
    set(words ${kind} ${out} ${words_${kind}} -- ${program})
    if(kind STREQUAL "cost")
      set(words timing compare ${out} ${words_cost})
    elseif(kind STREQUAL "kernels")
      list(TRANSFORM words REPLACE kernels gpu AT 0)
    endif()
    add_test(NAME ${test} WORKING_DIRECTORY ${arg_WORKING_DIRECTORY} COMMAND Lockstep::cli ${words})
    set_property(TEST ${test} PROPERTY LABELS lockstep ${kind} ${arg_LABELS})
    if(DEFINED arg_TIMEOUT)
      set_property(TEST ${test} PROPERTY TIMEOUT ${arg_TIMEOUT})
    endif()
    # Exit 3 has other causes too, and those are failures.
    if(kind MATCHES "^(gpu|parity|kernels)$" AND NOT LOCKSTEP_REQUIRE_GPU)
      set_property(TEST ${test} PROPERTY SKIP_REGULAR_EXPRESSION "skip  .*no GPU")
    endif()
  endforeach()
  if(DEFINED arg_COST)
    set_property(TEST ${name}.mock PROPERTY FIXTURES_SETUP ${name}.counts)
    set_property(TEST ${name}.cost PROPERTY FIXTURES_REQUIRED ${name}.counts)
  endif()
endfunction()

function(_lockstep_command variable program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  set(${variable} ${program} ${ARGN} PARENT_SCOPE)
endfunction()

# Gives the tests of a kind some options, and adds that kind.
macro(_lockstep_test_with kind)
  list(APPEND words_${kind} ${ARGN})
  list(APPEND arg_TESTS ${kind})
endmacro()

# Turns the keywords of lockstep_add_gate into options.
macro(_lockstep_gate_options)
  if(LOCKSTEP_REQUIRE_GPU)
    foreach(kind gpu parity kernels)
      list(APPEND words_${kind} --required)
    endforeach()
  endif()
  if(DEFINED arg_EXPECT)
    cmake_path(ABSOLUTE_PATH arg_EXPECT)
    set(expect --expect ${arg_EXPECT})
    if(arg_VALUES)
      list(APPEND expect --values)
    endif()
    list(APPEND words_mock ${expect})
    if(arg_EXPECT_ON_GPU)
      _lockstep_test_with(gpu ${expect})
    endif()
  endif()
  if(arg_NAN)
    _lockstep_test_with(mock --nan)
  endif()
  if(DEFINED arg_SCHEDULES)
    _lockstep_test_with(mock --schedules ${arg_SCHEDULES})
  endif()
  if(DEFINED arg_COVERAGE)
    _lockstep_test_with(mock --coverage ${arg_COVERAGE})
  endif()
  if(DEFINED arg_COST)
    cmake_path(ABSOLUTE_PATH arg_COST)
    _lockstep_test_with(mock --cost ${CMAKE_CURRENT_BINARY_DIR}/${name}.cost.json)
    _lockstep_test_with(cost ${arg_COST} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cost.json)
  endif()
  if(DEFINED arg_KERNEL_TABLE)
    _lockstep_test_with(kernels --kernel-table ${arg_KERNEL_TABLE})
  endif()
  if(arg_PARITY)
    _lockstep_test_with(parity)
  endif()
  if(DEFINED arg_BASE)
    _lockstep_command(base ${arg_BASE})
    list(TRANSFORM base REPLACE "'" "'\\\\''")
    list(JOIN base "' '" base)
    list(APPEND words_diff --base "'${base}'")
    _lockstep_test_with(diff)
  endif()
  if(DEFINED arg_MIN_SCORE)
    _lockstep_test_with(mutate --min-score ${arg_MIN_SCORE})
  endif()
endmacro()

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
