lockstep_library(ranks PUBLIC lockstep_core PRIVATE ${CMAKE_DL_LIBS})

option(LOCKSTEP_MPI "Build the MPI module if MPI is found" ON)
if(LOCKSTEP_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(LOCKSTEP_MPI AND MPI_C_FOUND)
  add_library(lockstep_mpi MODULE mpi/module.c)
  lockstep_configure(lockstep_mpi)
  target_link_libraries(lockstep_mpi PRIVATE lockstep_ranks MPI::MPI_C)
  set_target_properties(lockstep_mpi PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/lib/lockstep INSTALL_RPATH_USE_LINK_PATH ON)
endif()
