# The kernel side of the mock: the PTX reader, the executor and the checks on each access.
lockstep_library(executor SOURCES *.c image/*.c read/*.c semantics/*.c execute/*.c fast/*.c shadow/*.c
                 PUBLIC lockstep_core
                 PRIVATE PkgConfig::libzstd PkgConfig::liblz4 PkgConfig::libelf Threads::Threads)
target_include_directories(lockstep_executor PUBLIC ${PROJECT_SOURCE_DIR}/mocks)

# A register is read as whatever type an instruction names.
target_compile_options(lockstep_executor PRIVATE -fno-strict-aliasing)

# Arithmetic has to compute both sides of a choice to be vectorised. It runs under every rounding mode,
# but only formats.c has code that the compiler could fold as if it did not. A loop that became a memcpy
# would take its lanes through the stack.
file(GLOB arithmetic semantics/*.c)
set(no_memcpy $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
set_source_files_properties(${arithmetic} PROPERTIES COMPILE_OPTIONS "-fno-trapping-math;${no_memcpy}")
set_source_files_properties(semantics/formats.c PROPERTIES COMPILE_OPTIONS -frounding-math)

# Pairing a few fields that have just been stored one by one stalls the processor.
file(GLOB bookkeeping fast/*.c execute/access.c execute/collective.c execute/unwritten*.c shadow/history.c)
set_source_files_properties(${bookkeeping} PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

if(LOCKSTEP_TESTS)
  add_library(executor_test_kernels OBJECT)
  target_include_directories(executor_test_kernels PRIVATE tests)
  lockstep_kernels(executor_test_kernels test_kernels tests/kernels.cu -arch=compute_75)
endif()
lockstep_unit_tests(executor lockstep_executor executor_test_kernels)
