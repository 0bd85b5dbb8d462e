cmake_minimum_required(VERSION 3.22)
project(Lockstep VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Validation and regression gates for CUDA solvers")

option(LOCKSTEP_TESTS "Build the tests and register them with CTest" ${PROJECT_IS_TOP_LEVEL})
option(LOCKSTEP_WERROR "Treat compiler warnings as errors" OFF)
option(LOCKSTEP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  # The mock must be quick in a debug build of its user too. Later flags override this one.
  string(PREPEND CMAKE_C_FLAGS "-O2 ")
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(CUDAToolkit 12.9 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
foreach(library cmocka jansson zlib libzip libpng libzstd liblz4 libelf libdw)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()

enable_testing()
include(cmake/LockstepTargets.cmake)
include(cmake/LockstepGates.cmake)

lockstep_add_folders(core reports mocks solver oracle fixtures gates cli python)

include(cmake/LockstepInstall.cmake)
if(LOCKSTEP_TESTS AND PROJECT_IS_TOP_LEVEL AND NOT LOCKSTEP_SANITIZE)
  add_subdirectory(cmake/tests)
endif()
