lockstep_library(sweep INTO lockstep PUBLIC lockstep_program
                 PRIVATE lockstep_contracts Threads::Threads)
add_subdirectory(host_faults)
lockstep_unit_tests(sweep lockstep_sweep lockstep_gates)
