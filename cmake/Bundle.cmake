# Run after installing: copies the libraries that the tree needs into lib/lockstep/bundled, so that
# it runs on a node with only the NVIDIA driver. The C and C++ runtimes, CUDA and MPI must be the
# node's own.
cmake_policy(VERSION 3.22)
set(prefix "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}")
set(bundled "${prefix}/lib/lockstep/bundled")
file(GLOB libraries "${prefix}/lib/liblockstep.so" "${prefix}/lib/lockstep/liblockstep_frames.so"
     "${prefix}/lib/lockstep/mock/*.so.*")
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${prefix}/bin/lockstep" LIBRARIES ${libraries}
     RESOLVED_DEPENDENCIES_VAR needed CONFLICTING_DEPENDENCIES_PREFIX conflicting
     PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+|cuda|cudart|mpi.*)\\.so"
     POST_EXCLUDE_REGEXES "/lib/lockstep/mock/") # a stand-in there would displace NVIDIA's on a GPU

find_program(dpkg dpkg)
file(MAKE_DIRECTORY "${bundled}")
foreach(library IN LISTS needed)
  cmake_path(GET library FILENAME name)
  file(COPY_FILE "${library}" "${bundled}/${name}")

  # Its licence travels with it.
  set(owner "")
  if(dpkg)
    execute_process(COMMAND "${dpkg}" --search "*/${name}" OUTPUT_VARIABLE owner ERROR_QUIET)
    string(REGEX MATCH "^[^:]+" owner "${owner}")
  endif()
  if(EXISTS "/usr/share/doc/${owner}/copyright")
    file(COPY_FILE "/usr/share/doc/${owner}/copyright" "${bundled}/${name}.copyright")
  else()
    message(WARNING "Found no licence for ${name}; add it before you pass the tarball on.")
  endif()
endforeach()
