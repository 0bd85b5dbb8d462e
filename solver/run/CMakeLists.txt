lockstep_library(run INTO lockstep PUBLIC lockstep_reports PRIVATE PkgConfig::zlib)
lockstep_unit_tests(run lockstep_run lockstep_gates)
