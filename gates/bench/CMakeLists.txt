# The harness knows no solver and no device; device/ joins it to the device layer.
lockstep_library(bench INTO lockstep PUBLIC lockstep_reports PRIVATE Threads::Threads)
lockstep_unit_tests(bench lockstep_bench lockstep_gates)
lockstep_add_folders(*)
