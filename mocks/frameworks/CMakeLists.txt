# What frameworks load so as to run on the mock: Kokkos this library, and Python python/ and then it.
set(folder lib/lockstep/frameworks)

# Findings are accepted in the driver itself, so that it works with no tool loaded.
target_sources(lockstep_mock_driver PRIVATE googletest.c)
lockstep_library(kokkos_races SOURCES kokkos_races.c symbols.c
                 PRIVATE lockstep_mock_control PkgConfig::libelf ${CMAKE_DL_LIBS})
target_include_directories(lockstep_kokkos_races PRIVATE ..)
target_link_libraries(lockstep_mock_driver PRIVATE lockstep_kokkos_races)

add_library(lockstep_frameworks SHARED kokkos.c python.c random_states.c ../libraries/curand/engine.c)
lockstep_configure(lockstep_frameworks)
target_include_directories(lockstep_frameworks PRIVATE .. ../include)
target_link_libraries(lockstep_frameworks PRIVATE lockstep_core lockstep_mock_driver ${CMAKE_DL_LIBS})
target_link_options(lockstep_frameworks PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
set_target_properties(lockstep_frameworks PROPERTIES BUILD_WITH_INSTALL_RPATH ON
                      INSTALL_RPATH $ORIGIN/../mock)
lockstep_place(lockstep_frameworks ${folder})

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} python/*.py python/*.ptx)
foreach(script ${scripts})
  configure_file(${script} ${LOCKSTEP_PREFIX}/${folder}/${script} COPYONLY)
endforeach()
install(DIRECTORY python DESTINATION ${folder} FILES_MATCHING PATTERN *.py PATTERN *.ptx)

if(NOT LOCKSTEP_TESTS)
  return()
endif()

lockstep_program(like_kokkos tests LINK CUDA::cudart ${CMAKE_DL_LIBS} CUDA tests/programs/like_kokkos.cu
                 FLAGS -std=c++17 -arch=compute_75)
add_library(package_pool SHARED tests/programs/pool.c)
lockstep_configure(package_pool)
target_link_libraries(package_pool PRIVATE CUDA::cudart)
lockstep_place(package_pool tests)
configure_file(tests/programs/like_packages.py ${LOCKSTEP_PREFIX}/tests/like_packages.py COPYONLY)

lockstep_unit_tests(frameworks lockstep_command PkgConfig::jansson)
foreach(test frameworks_kokkos_test frameworks_python_test)
  target_sources(${test} PRIVATE ${PROJECT_SOURCE_DIR}/cli/tests/command_run.c)
  target_include_directories(${test} PRIVATE ${PROJECT_SOURCE_DIR}/cli/tests)
endforeach()

# Python cannot load libraries that are built with AddressSanitizer.
find_program(LOCKSTEP_PYTHON python3)
target_compile_definitions(frameworks_python_test PRIVATE PYTHON="${LOCKSTEP_PYTHON}")
if(LOCKSTEP_SANITIZE OR NOT LOCKSTEP_PYTHON)
  set_property(TEST frameworks_python_test PROPERTY DISABLED ON)
endif()
