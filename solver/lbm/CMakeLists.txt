add_subdirectory(model)
lockstep_library(lbm INTO solvers SOURCES host/*.c host/*/*.c
                 PUBLIC lockstep_lbm_model lockstep_device)
lockstep_kernels(lockstep_lbm lk_lbm_kernels_fp32 kernels/lbm.cu -DLK_LBM_SINGLE)
lockstep_kernels(lockstep_lbm lk_lbm_kernels_fp64 kernels/lbm.cu)
add_subdirectory(run)
