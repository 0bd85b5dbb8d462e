# The shared libraries for outside projects, the installed tree and the tarball.
#
# Folders have fixed names, since the programs find each other relative to themselves.

# lockstep_shared_library(NAME FILE)
# Joins the static libraries that go INTO it as libFILE.so, known outside as Lockstep::NAME.
function(lockstep_shared_library name file)
  set(target lockstep_shared_${name})
  add_library(${target} SHARED)
  add_library(Lockstep::${name} ALIAS ${target})
  lockstep_configure(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} EXPORT_NAME ${name}
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  lockstep_place(${target} lib)
  target_link_options(${target} PRIVATE LINKER:--no-undefined
                      LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
  if(NOT name STREQUAL "lockstep")
    target_link_libraries(${target} PUBLIC lockstep_shared_lockstep)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  endif()
  get_property(parts GLOBAL PROPERTY LOCKSTEP_PARTS_${name})
  foreach(library ${parts})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${library}>)
    target_link_libraries(${target} PRIVATE ${library})
    get_target_property(folder ${library} SOURCE_DIR)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${folder}/include>)
    install(DIRECTORY ${folder}/include/lockstep DESTINATION include OPTIONAL)
  endforeach()
endfunction()

lockstep_shared_library(lockstep lockstep)
lockstep_shared_library(solvers lockstep_solvers)

# For lockstep/gate.h and lockstep/assert.h. LockstepConfig.cmake has the installed counterpart.
add_library(lockstep_with_cmocka INTERFACE)
add_library(Lockstep::cmocka ALIAS lockstep_with_cmocka)
target_link_libraries(lockstep_with_cmocka INTERFACE Lockstep::lockstep ${cmocka_LINK_LIBRARIES})
target_include_directories(lockstep_with_cmocka SYSTEM INTERFACE ${cmocka_INCLUDE_DIRS})

# Outside, the allocation wrappers must report to the shared library, not to a second, static copy.
add_library(lockstep_outside_host_faults STATIC $<TARGET_OBJECTS:lockstep_host_faults>)
add_library(Lockstep::host_faults ALIAS lockstep_outside_host_faults)
set_target_properties(lockstep_outside_host_faults PROPERTIES OUTPUT_NAME lockstep_host_faults
  EXPORT_NAME host_faults LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/lib)
get_target_property(wrappers lockstep_host_faults INTERFACE_LINK_OPTIONS)
target_link_options(lockstep_outside_host_faults INTERFACE ${wrappers})
target_link_libraries(lockstep_outside_host_faults INTERFACE lockstep_shared_lockstep)
install(TARGETS lockstep_outside_host_faults EXPORT LockstepTargets DESTINATION lib)
add_dependencies(lockstep_product lockstep_outside_host_faults)

include(CMakePackageConfigHelpers)
set(package ${PROJECT_BINARY_DIR}/package)
write_basic_package_version_file(${package}/LockstepConfigVersion.cmake
                                 COMPATIBILITY SameMajorVersion)
configure_file(cmake/lockstep.pc.in ${package}/lockstep.pc @ONLY)
install(EXPORT LockstepTargets NAMESPACE Lockstep:: FILE LockstepImports.cmake
        DESTINATION lib/cmake/Lockstep)
install(FILES cmake/LockstepConfig.cmake cmake/LockstepGates.cmake cmake/LockstepDiscover.cmake
              ${package}/LockstepConfigVersion.cmake DESTINATION lib/cmake/Lockstep)
install(FILES ${package}/lockstep.pc DESTINATION lib/pkgconfig)
install(FILES ${LOCKSTEP_PREFIX}/share/lockstep/suites.txt DESTINATION share/lockstep)
install(DIRECTORY fixtures examples DESTINATION share/lockstep USE_SOURCE_PERMISSIONS)
install(DIRECTORY docs DESTINATION share/doc/lockstep)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/lockstep)

install(SCRIPT cmake/Bundle.cmake COMPONENT bundled EXCLUDE_FROM_ALL)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME lockstep-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} Lockstep ALL /
                                   ${PROJECT_BINARY_DIR} Lockstep bundled /)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()
