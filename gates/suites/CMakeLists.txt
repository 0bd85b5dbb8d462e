# lockstep_suite(NAME FOLDER [target...]) builds the C files of FOLDER as a shipped suite of gates.
function(lockstep_suite name folder)
  lockstep_program(suite_${name} libexec/lockstep/suites SOURCES ${folder}/*.c
                   LINK ${ARGN} lockstep_runner lockstep_host_faults)
  set_target_properties(suite_${name} PROPERTIES OUTPUT_NAME ${name})
  add_dependencies(suite_${name} lockstep_mock_driver lockstep_mock_runtime)
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_SUITES ${name})
  if(LOCKSTEP_TESTS)
    lockstep_add_suite(suite_${name})
  endif()
endfunction()

# lockstep_solver(NAME target...) adds lk_solver_NAME, from solver.c and bench_*.c, to the list.
function(lockstep_solver name)
  lockstep_library(${name}_entry SOURCES solver.c bench_*.c PRIVATE lockstep_command ${ARGN})
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_SOLVERS ${name})
endfunction()

lockstep_suite(driver driver)
lockstep_suite(mock mock)
lockstep_suite(timing timing)
lockstep_add_folders(*)

get_property(suites GLOBAL PROPERTY LOCKSTEP_SUITES)
list(SORT suites)
list(JOIN suites "\n" suites)
file(CONFIGURE OUTPUT ${LOCKSTEP_PREFIX}/share/lockstep/suites.txt CONTENT "${suites}\n")

get_property(solvers GLOBAL PROPERTY LOCKSTEP_SOLVERS)
list(JOIN solvers ", lk_solver_" names)
string(REPLACE " " " &" addresses "${names}")
file(CONFIGURE OUTPUT solvers.c CONTENT "#include <internal/solver.h>
extern const lk_solver lk_solver_${names};
const lk_solver *const lk_solvers[] = {&lk_solver_${addresses}, NULL};\n")
list(TRANSFORM solvers REPLACE ".+" "lockstep_\\0_entry")
lockstep_library(solver_list SOURCES ${CMAKE_CURRENT_BINARY_DIR}/solvers.c
                 PUBLIC lockstep_command PRIVATE ${solvers})
