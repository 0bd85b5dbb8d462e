lockstep_library(run PUBLIC lockstep_reports PRIVATE PkgConfig::zlib)
lockstep_unit_tests(run lockstep_run lockstep_gates)
