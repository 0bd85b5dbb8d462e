# Linking this into a test program lets lk_sweep_run fail and count its host allocations.
add_library(lockstep_host_faults STATIC wrap.c)
lockstep_configure(lockstep_host_faults)
# Under AddressSanitizer the linker also wraps shared libraries' references, and refuses a hidden
# definition for those.
set_target_properties(lockstep_host_faults PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(lockstep_host_faults PUBLIC lockstep_sweep)

# --undefined takes the wrappers in even when only a library later on the link line allocates.
target_link_options(lockstep_host_faults INTERFACE LINKER:--undefined=__wrap_malloc)
foreach(name malloc calloc realloc aligned_alloc posix_memalign strdup strndup free)
  target_link_options(lockstep_host_faults INTERFACE LINKER:--wrap=${name})
endforeach()
