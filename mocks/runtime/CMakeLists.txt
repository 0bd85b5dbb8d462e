# libcudart.so.13: the Runtime API as a thin layer over the mock driver, whose state it shares.
# libcudart.so.12 is a thinner one over that.

# Appends to `list` a line `format` for each match of `pattern` in the toolkit's named headers.
function(list_from_headers list pattern format)
  foreach(header ${ARGN})
    find_file(path_of_${header} ${header} PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
    if(path_of_${header})
      file(READ ${path_of_${header}} text)
      string(REGEX MATCHALL "${pattern}" matches "${text}")
      list(TRANSFORM matches REPLACE "${pattern}" "${format}")
      list(APPEND ${list} ${matches})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES ${list})
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

list_from_headers(calls "CUDARTAPI (cuda[A-Za-z0-9]+)\\(" "CALL(\\1)" cuda_runtime_api.h
                  cuda_gl_interop.h cuda_egl_interop.h cuda_vdpau_interop.h)
list_from_headers(calls "API_PTDS\\((cuda[A-Za-z0-9]+)\\)" "PER_THREAD_CALL(\\1, _ptds)" cuda_runtime_api.h)
list_from_headers(calls "API_PTSZ\\((cuda[A-Za-z0-9]+)\\)" "PER_THREAD_CALL(\\1, _ptsz)" cuda_runtime_api.h)
list_from_headers(errors "\n +(cudaSuccess|cudaError[A-Za-z0-9]+) += " "ERROR_NAME(\\1)" driver_types.h)
list(JOIN calls "\n" calls)
list(JOIN errors "\n" errors)
file(CONFIGURE OUTPUT call_names.h CONTENT "${calls}\n")
file(CONFIGURE OUTPUT error_names.h CONTENT "${errors}\n")

# per_stream/ is compiled twice. The second time the toolkit's headers rename its entry points, and
# the driver calls in them, to the forms whose stream 0 is the per-thread default stream.
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB per_stream CONFIGURE_DEPENDS per_stream/*.c)
add_library(lockstep_mock_runtime_per_thread OBJECT ${per_stream})
target_compile_definitions(lockstep_mock_runtime_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
add_library(lockstep_mock_runtime SHARED ${sources} ${per_stream})
add_library(lockstep_mock_runtime_12 SHARED cuda12/forward.c cuda12/older.c)

foreach(target lockstep_mock_runtime lockstep_mock_runtime_per_thread lockstep_mock_runtime_12)
  lockstep_configure(${target})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/mocks
                             ${PROJECT_SOURCE_DIR}/mocks/include ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PRIVATE lockstep_core lockstep_cuda_headers)
endforeach()
target_link_libraries(lockstep_mock_runtime PRIVATE lockstep_mock_runtime_per_thread
                      lockstep_mock_driver Threads::Threads)
target_link_libraries(lockstep_mock_runtime_12 PRIVATE lockstep_mock_runtime ${CMAKE_DL_LIBS})
target_link_options(lockstep_mock_runtime_12 PRIVATE LINKER:--no-as-needed)

function(place_runtime target version exports)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${exports})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME cudart ${version}
                        BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
  lockstep_place(${target} lib/lockstep/mock)
endfunction()
place_runtime(lockstep_mock_runtime "SOVERSION;13" exports.map)
place_runtime(lockstep_mock_runtime_12 "SUFFIX;.so.12" cuda12/exports.map)
