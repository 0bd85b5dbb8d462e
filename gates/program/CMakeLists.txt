# Runs another program on the mock, and judges the run.
lockstep_library(program INTO lockstep PUBLIC lockstep_loader lockstep_reports)
