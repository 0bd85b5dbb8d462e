# The sources are part of lockstep_gates. The tests call the mock driver directly.
lockstep_unit_tests(contracts lockstep_host_faults lockstep_mock_driver lockstep_cuda_headers)
