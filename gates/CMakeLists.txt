# The verdicts know no solver, so an outside project can link them alone.
lockstep_library(gates SOURCES *.c compare/*.c timing/*.c profile/*.c contracts/*.c faults/*.c
  PUBLIC lockstep_reports $<TARGET_NAME_IF_EXISTS:lockstep_mock_control>
  PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
lockstep_embed(lockstep_gates lk_simg4ox_schema ../fixtures/timing/simg4ox.schema.json)
lockstep_unit_tests(gates lockstep_gates)
lockstep_add_folders(*)
