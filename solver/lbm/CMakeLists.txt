add_subdirectory(model)
lockstep_library(lbm PUBLIC lockstep_lbm_model lockstep_device)
