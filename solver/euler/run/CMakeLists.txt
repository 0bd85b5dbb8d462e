lockstep_library(euler_run INTO solvers PUBLIC lockstep_euler_model lockstep_run PRIVATE PkgConfig::zlib m)
