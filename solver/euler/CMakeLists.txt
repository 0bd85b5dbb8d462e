lockstep_add_folders(model run)
lockstep_library(euler INTO solvers SOURCES host/*.c host/cpu/*.c
  PUBLIC lockstep_euler_model lockstep_device PRIVATE OpenMP::OpenMP_C PkgConfig::zlib m)
# A state that slips into local memory changes no result, so only this warning shows it.
lockstep_kernels(lockstep_euler lk_euler_image_fp32 kernels/fp32.cu -Xptxas=--warn-on-local-memory-usage)
lockstep_kernels(lockstep_euler lk_euler_image_fp64 kernels/fp64.cu -Xptxas=--warn-on-local-memory-usage)
# Lets the compiler turn selections into vector blends. No result changes.
set_source_files_properties(host/cpu/fp32.c host/cpu/fp64.c PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
lockstep_unit_tests(euler lockstep_euler lockstep_gates m)
