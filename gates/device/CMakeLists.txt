lockstep_library(device_choice INTO lockstep PUBLIC lockstep_reports
                 PRIVATE lockstep_device lockstep_contracts ${CMAKE_DL_LIBS})
