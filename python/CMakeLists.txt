# The tests that need nothing but Python. .ci/wheel runs the others, and wheel/ builds the package.
find_program(LOCKSTEP_PYTHON python3)
if(LOCKSTEP_TESTS AND LOCKSTEP_PYTHON AND NOT LOCKSTEP_SANITIZE)
  add_test(NAME python_native_test
           COMMAND ${LOCKSTEP_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tests/native_test.py)
  set(environment PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} LOCKSTEP_PREFIX=${LOCKSTEP_PREFIX}
      CC=${CMAKE_C_COMPILER})
  set_tests_properties(python_native_test PROPERTIES LABELS unit ENVIRONMENT "${environment}")
endif()
