# Installs the build in `tree` with the libraries that it needs, and does without its links, which a
# wheel cannot hold.
cmake_policy(VERSION 3.22)
set(prefix "${CMAKE_INSTALL_PREFIX}")
foreach(component Unspecified bundled)
  execute_process(COMMAND "${CMAKE_COMMAND}" --install "${tree}" --prefix "${prefix}" --strip
                  --component ${component} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
endforeach()

# Programs load a library by its soname. Its other names are for the linker, which reads scripts.
file(GLOB libraries "${prefix}/lib/*.so.*.*.*")
foreach(library IN LISTS libraries)
  cmake_path(REMOVE_EXTENSION library LAST_ONLY OUTPUT_VARIABLE soname)
  cmake_path(GET soname FILENAME name)
  string(REGEX REPLACE "(\\.[0-9]+)+$" "" plain "${library}")
  file(REMOVE "${soname}" "${plain}")
  file(RENAME "${library}" "${soname}")
  file(WRITE "${library}" "INPUT(${name})\n")
  file(WRITE "${plain}" "INPUT(${name})\n")
endforeach()

# A program may load a stand-in by either name, and a copy would have a second state. So the short
# name is an empty library that needs the real one.
load_cache("${tree}" READ_WITH_PREFIX "" CMAKE_C_COMPILER)
file(GLOB links "${prefix}/lib/lockstep/mock/*.so")
foreach(link IN LISTS links)
  if(IS_SYMLINK "${link}")
    file(REAL_PATH "${link}" library)
    file(REMOVE "${link}")
    execute_process(COMMAND "${CMAKE_C_COMPILER}" -shared -o "${link}" -Wl,--no-as-needed "${library}"
                    "-Wl,-rpath,$ORIGIN" COMMAND_ERROR_IS_FATAL ANY)
  endif()
endforeach()
