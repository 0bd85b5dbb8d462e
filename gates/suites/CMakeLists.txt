# Each folder is one suite: a program built from its C files and linked with all of Lockstep. A
# CMakeLists.txt in the folder, if there is one, may add to the target suite_NAME.
file(GLOB all_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(TRANSFORM all_sources REPLACE "/.*" "" OUTPUT_VARIABLE suites)
list(REMOVE_DUPLICATES suites)

foreach(suite ${suites})
  file(GLOB sources ${suite}/*.c)
  add_executable(suite_${suite} ${sources})
  lockstep_configure(suite_${suite})
  set_target_properties(suite_${suite} PROPERTIES OUTPUT_NAME ${suite}
                        RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/libexec/lockstep/suites)
  target_include_directories(suite_${suite} PRIVATE .)
  target_link_libraries(suite_${suite} PRIVATE lockstep_all lockstep_host_faults)
  if(TARGET lockstep_mock_driver)
    add_dependencies(suite_${suite} lockstep_mock_driver)
  endif()
  if(LOCKSTEP_TESTS)
    lockstep_add_suite(suite_${suite})
  endif()
endforeach()
lockstep_add_folders(*)

list(JOIN suites "\n" suite_list)
file(CONFIGURE OUTPUT ${LOCKSTEP_PREFIX}/share/lockstep/suites.txt CONTENT "${suite_list}\n")
