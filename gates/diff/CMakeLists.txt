# Finds the first launch that differs between two runs: of two builds, or in two orders.
lockstep_library(diff PUBLIC lockstep_program lockstep_compare PRIVATE Threads::Threads m)
