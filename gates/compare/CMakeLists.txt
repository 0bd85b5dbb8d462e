lockstep_library(compare INTO lockstep PUBLIC lockstep_reports)
lockstep_unit_tests(compare lockstep_gates)
