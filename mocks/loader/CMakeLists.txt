# Leads an unchanged program to the mock, and reads its file.
lockstep_library(loader INTO lockstep PUBLIC lockstep_mock_control
                 PRIVATE PkgConfig::libelf PkgConfig::libdw)
target_include_directories(lockstep_loader PUBLIC ${PROJECT_SOURCE_DIR}/mocks)
