cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "Includes PTX, which the mock executes")
project(Heat LANGUAGES C CUDA)

# Unfused arithmetic gives the same bits on every device, and line numbers reach the mock's findings.
string(APPEND CMAKE_CUDA_FLAGS " -fmad=false -lineinfo -g")
string(APPEND CMAKE_C_FLAGS " -ffp-contract=off")

add_library(heat STATIC heat.cu oracle.c)
add_executable(heat_check check.c)
target_link_libraries(heat_check PRIVATE heat)

set(LOCKSTEP_URL "" CACHE STRING "Build Lockstep from this git repository, not find it installed")
if(LOCKSTEP_URL)
  include(FetchContent)
  FetchContent_Declare(Lockstep GIT_REPOSITORY ${LOCKSTEP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Lockstep)
else()
  find_package(Lockstep 0.1 REQUIRED COMPONENTS cmocka)
endif()
enable_testing()

# A program that knows nothing of Lockstep becomes heat.mock, heat.faults and heat.gpu.
lockstep_add_gate(heat COMMAND heat_check EXPECT heat.trace)

# Gates written with Lockstep's assertions become heat/NAME.
add_executable(heat_gates gates.c)
target_link_libraries(heat_gates PRIVATE heat Lockstep::cmocka)
lockstep_add_suite(heat_gates)
