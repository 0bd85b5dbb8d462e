lockstep_library(ranks INTO lockstep PUBLIC lockstep_core PRIVATE ${CMAKE_DL_LIBS})

option(LOCKSTEP_MPI "Build the MPI module if MPI is found" ON)
option(LOCKSTEP_REQUIRE_MPI "Fail if MPI is not found" OFF)
if(LOCKSTEP_REQUIRE_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
elseif(LOCKSTEP_MPI)
  find_package(MPI COMPONENTS C)
endif()
if(NOT MPI_C_FOUND)
  return()
endif()

add_library(lockstep_mpi MODULE mpi/module.c)
lockstep_configure(lockstep_mpi)
target_link_libraries(lockstep_mpi PRIVATE lockstep_ranks MPI::MPI_C)
set_target_properties(lockstep_mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
lockstep_place(lockstep_mpi lib/lockstep)

# For tests on one machine: Open MPI may run as root, with more ranks than cores, over shared memory
# alone. It never frees all that it allocates.
set(test_environment LOCKSTEP_MPIEXEC=${MPIEXEC_EXECUTABLE}
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_odls_base_sigkill_timeout=0
  OMP_NUM_THREADS=1 LSAN_OPTIONS=detect_leaks=0)
set_target_properties(lockstep_mpi PROPERTIES TEST_ENVIRONMENT "${test_environment}")
