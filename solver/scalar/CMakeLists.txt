lockstep_add_folders(model run)
lockstep_library(scalar INTO solvers SOURCES host/*.c
                 PUBLIC lockstep_scalar_model lockstep_device PRIVATE PkgConfig::zlib)
lockstep_kernels(lockstep_scalar lk_scalar_image kernels/scalar.cu)

lockstep_unit_tests(scalar lockstep_scalar lockstep_gates)
