# libcuda.so.1: the mock driver.

set(generated ${CMAKE_CURRENT_BINARY_DIR}/entry_points.c ${CMAKE_CURRENT_BINARY_DIR}/per_thread.c
              ${CMAKE_CURRENT_BINARY_DIR}/error_names.h)
find_path(LOCKSTEP_CUDA_HEADERS cuda.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE REQUIRED)
add_custom_command(
  OUTPUT ${generated} VERBATIM
  DEPENDS Generate.cmake ${LOCKSTEP_CUDA_HEADERS}/cuda.h ${PROJECT_SOURCE_DIR}/cmake/cuda12/cuda.h
  COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_C_COMPILER} -DHEADERS=${LOCKSTEP_CUDA_HEADERS}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Generate.cmake)

file(GLOB sources CONFIGURE_DEPENDS api/*.c state/*.c work/*.c order/*.c)
add_library(lockstep_mock_driver SHARED ${sources} ${generated} ../frameworks/accepted.c)
lockstep_configure(lockstep_mock_driver)
target_compile_definitions(lockstep_mock_driver PRIVATE __CUDA_API_VERSION_INTERNAL)
target_include_directories(lockstep_mock_driver PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(lockstep_mock_driver PRIVATE lockstep_mock_control lockstep_executor
                      lockstep_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(lockstep_mock_driver PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic LINKER:--as-needed
                    LINKER:-z,now LINKER:--wrap=pthread_create
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lockstep_mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
lockstep_place(lockstep_mock_driver lib/lockstep/mock)

# It is preloaded into programs that have no sanitizer, so it has none, and takes in only its needs.
# It depends on tail calls, and a program's own sanitizer needs its frame pointers.
file(GLOB wrappers CONFIGURE_DEPENDS host/*.c)
add_library(lockstep_mock_host SHARED ${wrappers} ../ptx/shadow/poison.c)
lockstep_configure(lockstep_mock_host)
target_include_directories(lockstep_mock_host PRIVATE ..)
target_compile_options(lockstep_mock_host PRIVATE -O2 -ftree-vectorize -fno-omit-frame-pointer
    -fno-sanitize=all -fno-builtin -ffunction-sections)
target_link_options(lockstep_mock_host PRIVATE -fno-sanitize=all LINKER:--gc-sections)
target_link_libraries(lockstep_mock_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(lockstep_mock_host PROPERTIES OUTPUT_NAME lockstep_host)
lockstep_place(lockstep_mock_host lib/lockstep/mock)
add_dependencies(lockstep_mock_driver lockstep_mock_host)

lockstep_unit_tests(driver lockstep_mock_driver lockstep_gates lockstep_cuda_headers Threads::Threads)
