# Every verdict. They know no solver, so an outside project can link them alone.
add_library(lockstep_gates INTERFACE)
foreach(verdict assert compare contracts device_choice mutate parity profile program sweep timing)
  target_link_libraries(lockstep_gates INTERFACE lockstep_${verdict})
endforeach()
lockstep_unit_tests(gates lockstep_gates)
lockstep_add_folders(*)
