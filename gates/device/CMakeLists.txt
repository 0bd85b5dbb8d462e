lockstep_library(device_choice INTO lockstep PUBLIC lockstep_reports
                 PRIVATE lockstep_device lockstep_contracts ${CMAKE_DL_LIBS})
target_compile_definitions(lockstep_device_choice PRIVATE LK_TOOLKIT_MAJOR=${CUDAToolkit_VERSION_MAJOR})
