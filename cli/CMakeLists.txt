# Each commands/NAME.c defines `const lk_command lk_command_NAME`.
file(GLOB commands CONFIGURE_DEPENDS commands/*.c)
set(command_list "")
foreach(source ${commands})
  cmake_path(GET source STEM name)
  string(APPEND command_list "LK_COMMAND(lk_command_${name})\n")
endforeach()
file(CONFIGURE OUTPUT command_list.h CONTENT "${command_list}")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(lockstep ${sources} ${commands})
lockstep_configure(lockstep)
set_target_properties(lockstep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/bin)
target_include_directories(lockstep PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(lockstep PRIVATE LOCKSTEP_VERSION="${PROJECT_VERSION}")
target_link_libraries(lockstep PRIVATE lockstep_all)
add_executable(Lockstep::cli ALIAS lockstep)

set(manual ${LOCKSTEP_PREFIX}/share/man/man1)
file(MAKE_DIRECTORY ${manual})
add_custom_command(TARGET lockstep POST_BUILD COMMAND lockstep --man > ${manual}/lockstep.1)
install(FILES ${manual}/lockstep.1 DESTINATION share/man/man1)

lockstep_unit_tests(cli lockstep_gates PkgConfig::jansson)
