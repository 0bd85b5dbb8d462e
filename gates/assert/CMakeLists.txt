lockstep_library(assert INTO lockstep PUBLIC lockstep_testing)
lockstep_unit_tests(assert lockstep_gates lockstep_host_faults lockstep_mock_driver
                    lockstep_cuda_headers)
