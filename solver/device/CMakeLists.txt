lockstep_library(device INTO lockstep PUBLIC lockstep_core PRIVATE lockstep_cuda_headers ${CMAKE_DL_LIBS})
lockstep_unit_tests(device lockstep_device lockstep_gates)
