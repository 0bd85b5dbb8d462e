# What the command and the entries of the solvers in suites/ have in common.
lockstep_library(command PUBLIC lockstep_bench_device lockstep_gates)
