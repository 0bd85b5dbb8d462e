# PTX alone, so that a GPU compiles the very text that the mock executes.
add_library(suite_ptx_kernels OBJECT)
lockstep_kernels(suite_ptx_kernels plain_optimised plain_kernels.cu -arch=compute_75)
lockstep_kernels(suite_ptx_kernels plain_debug plain_kernels.cu -arch=compute_75 -G)
lockstep_kernels(suite_ptx_kernels library_75 library_kernels.cu -arch=compute_75)
lockstep_kernels(suite_ptx_kernels library_90 library_kernels.cu -arch=compute_90)
target_include_directories(suite_ptx_kernels PRIVATE .)
lockstep_suite(ptx . suite_ptx_kernels lockstep_executor lockstep_device)
