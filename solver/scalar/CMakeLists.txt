add_subdirectory(model)
add_subdirectory(case)
lockstep_library(scalar PUBLIC lockstep_scalar_model lockstep_device PRIVATE PkgConfig::zlib)
lockstep_kernels(lockstep_scalar lk_scalar_image kernels/scalar.cu)
