lockstep_library(device PUBLIC lockstep_core PRIVATE lockstep_cuda_headers ${CMAKE_DL_LIBS})
