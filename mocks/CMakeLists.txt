# What a test or a command needs to steer the mock and read its results; the mock uses it too.
lockstep_library(mock_control SOURCES control/*.c trace/*.c PUBLIC lockstep_core
                 PRIVATE lockstep_reports PkgConfig::zlib ${CMAKE_DL_LIBS})
target_include_directories(lockstep_mock_control PRIVATE .)
lockstep_unit_tests(mock lockstep_gates)

lockstep_add_folders(ptx driver runtime)
