# Programs that hold the mock to a GPU. With no run path, they take whichever driver the loader finds.
add_subdirectory(harness)
lockstep_program(driver_probe libexec/lockstep SOURCES driver/*.c LINK probe_harness
                 lockstep_mock_driver lockstep_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
lockstep_program(launch_rate libexec/lockstep SOURCES launch_rate.c
                 LINK lockstep_mock_driver lockstep_cuda_headers)
set_target_properties(driver_probe launch_rate PROPERTIES SKIP_BUILD_RPATH ON)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.cu)
lockstep_program(runtime_probe libexec/lockstep LINK probe_harness CUDA::cudart CUDA ${sources}
                 FLAGS -I${PROJECT_SOURCE_DIR}/mocks)
lockstep_program(kernel_memory tests LINK CUDA::cudart CUDA kernel_memory.cu FLAGS -arch=compute_75)
add_subdirectory(kernel_rate)
