# What a test framework, or another language, needs beside the verdicts themselves.
lockstep_library(testing INTO lockstep PUBLIC lockstep_compare lockstep_contracts lockstep_sweep
                 lockstep_bench PRIVATE lockstep_bench_device lockstep_loader
                 lockstep_cuda_headers ${CMAKE_DL_LIBS})
