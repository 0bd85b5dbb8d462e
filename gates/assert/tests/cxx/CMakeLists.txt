# A user's project, which python/tests/test_cxx.py builds against the installed package and runs.
cmake_minimum_required(VERSION 3.22)
set(CMAKE_CUDA_ARCHITECTURES 75)
project(Cases LANGUAGES CXX CUDA)
set(CMAKE_CXX_STANDARD 20)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wconversion;-Wshadow;-Werror>")
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(Lockstep REQUIRED)
find_package(GTest REQUIRED)
find_package(Catch2 REQUIRED)

add_library(solver solver.cu)
target_compile_options(solver PRIVATE -lineinfo)

add_executable(plain_gtest plain_gtest.cpp)
target_link_libraries(plain_gtest solver GTest::gtest_main)

add_executable(gtest_cases gtest_cases.cpp)
target_link_libraries(gtest_cases solver Lockstep::lockstep GTest::gtest_main)

add_executable(catch2_cases catch2_cases.cpp)
target_link_libraries(catch2_cases solver Lockstep::lockstep Catch2::Catch2)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_link_libraries(catch2_cases Catch2::Catch2WithMain)
endif()

enable_testing()
add_test(NAME sound COMMAND plain_gtest --gtest_filter=*is_sound)
add_test(NAME racy COMMAND plain_gtest --gtest_filter=*races*)
