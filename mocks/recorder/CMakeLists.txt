# The recorder, which NVIDIA's driver loads into a program on a real GPU. It needs CUPTI's headers.
find_path(LOCKSTEP_CUPTI_HEADERS cupti.h NO_DEFAULT_PATH
          PATHS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)
if(NOT LOCKSTEP_CUPTI_HEADERS)
  message(STATUS "The toolkit has no cupti.h, so there will be no recorder for a real GPU")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c calls/*.c parity/*.c)
add_library(lockstep_recorder MODULE ${sources})
lockstep_configure(lockstep_recorder)
target_include_directories(lockstep_recorder SYSTEM PRIVATE ${LOCKSTEP_CUPTI_HEADERS})
lockstep_kernels(lockstep_recorder lk_digest_image digest.cu)
# The mock only lends its name: the libcuda.so.1 that loads the recorder is the one that it gets.
target_link_libraries(lockstep_recorder PRIVATE lockstep_mock_control lockstep_executor
                      lockstep_kokkos_races lockstep_cuda_headers lockstep_mock_driver m
                      Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lockstep_recorder PRIVATE LINKER:-z,nodelete LINKER:-z,lazy LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lockstep_recorder PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
lockstep_place(lockstep_recorder lib/lockstep/recorder)

lockstep_unit_tests(recorder lockstep_mock_control lockstep_executor lockstep_assert)
if(LOCKSTEP_TESTS)
  target_sources(recorder_nudge_test PRIVATE parity/nudge.c)
  add_subdirectory(tests)
endif()
