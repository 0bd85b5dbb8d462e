# What a test or a command needs to steer the mock and read its results; the mock uses it too.
lockstep_library(mock_control INTO lockstep SOURCES control/*.c trace/*.c PUBLIC lockstep_core
                 PRIVATE lockstep_reports PkgConfig::zlib ${CMAKE_DL_LIBS})
lockstep_unit_tests(mock lockstep_gates)

lockstep_add_folders(loader ptx driver runtime libraries frameworks recorder conformance)
