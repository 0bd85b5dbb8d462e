# A libcuda.so.1 that passes for a GPU's and for CUPTI. It needs the mock by its path, since they have
# one name; and it learns that path from an empty library, which has it for its name.
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
add_library(path_of_mock SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(path_of_mock PROPERTIES NO_SONAME ON)
target_link_options(path_of_mock PRIVATE LINKER:-soname,$<TARGET_FILE:lockstep_mock_driver>)

add_library(gpu_stand_in SHARED stand_in/driver.c stand_in/cupti.c)
lockstep_configure(gpu_stand_in)
target_include_directories(gpu_stand_in SYSTEM PRIVATE ${LOCKSTEP_CUPTI_HEADERS})
target_compile_definitions(gpu_stand_in PRIVATE MOCK="$<TARGET_FILE:lockstep_mock_driver>")
target_link_libraries(gpu_stand_in PRIVATE -Wl,--no-as-needed $<TARGET_FILE:path_of_mock> lockstep_executor
                      lockstep_cuda_headers ${CMAKE_DL_LIBS})
target_link_options(gpu_stand_in PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(gpu_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/tests/gpu)
add_dependencies(gpu_stand_in path_of_mock lockstep_mock_driver lockstep_mock_runtime lockstep_recorder)
configure_file(stand_in/on_gpu.sh ${LOCKSTEP_PREFIX}/tests/gpu/on_gpu.sh COPYONLY)
