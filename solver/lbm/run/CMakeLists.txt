lockstep_library(lbm_run INTO solvers PUBLIC lockstep_lbm lockstep_run PRIVATE PkgConfig::zlib)
lockstep_unit_tests(lbm_run lockstep_lbm_run lockstep_lbm_oracle lockstep_gates)
