# Runs a program with one thing altered at a time, and judges how much its checks catch.
lockstep_library(mutate INTO lockstep PUBLIC lockstep_program PRIVATE lockstep_sweep)
lockstep_unit_tests(mutate lockstep_gates)
