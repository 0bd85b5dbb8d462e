lockstep_library(profile INTO lockstep PUBLIC lockstep_reports)
