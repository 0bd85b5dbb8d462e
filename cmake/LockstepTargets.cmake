# How every library, program, kernel image and unit test of the project is built.
#
# The build tree has the layout of an installation: bin/, lib/lockstep/mock/, libexec/lockstep/
# and share/lockstep/fixtures/.

set(LOCKSTEP_PREFIX ${PROJECT_BINARY_DIR})
file(MAKE_DIRECTORY ${LOCKSTEP_PREFIX}/share/lockstep)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/fixtures ${LOCKSTEP_PREFIX}/share/lockstep/fixtures SYMBOLIC)

# The toolkit's headers, without its libraries: the driver is loaded at run time.
add_library(lockstep_cuda_headers INTERFACE)
target_include_directories(lockstep_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# Every library of the project, for the programs that may use them all.
add_library(lockstep_all INTERFACE)

# Adds each named folder, or each folder that matches a pattern, that has a CMakeLists.txt.
function(lockstep_add_folders)
  foreach(pattern ${ARGN})
    file(GLOB lists CONFIGURE_DEPENDS ${pattern}/CMakeLists.txt)
    foreach(list ${lists})
      cmake_path(GET list PARENT_PATH folder)
      add_subdirectory(${folder})
    endforeach()
  endforeach()
endfunction()

# The project's dialect and warnings. Contraction is off so that host code rounds as kernels do.
function(lockstep_configure target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
                        C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -ffp-contract=off
                         -fno-math-errno $<$<BOOL:${LOCKSTEP_WERROR}>:-Werror>)
  if(LOCKSTEP_SANITIZE)
    set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE ${sanitize} -O1 -g1 -fno-omit-frame-pointer)
    target_link_options(${target} PRIVATE ${sanitize})
  endif()
endfunction()

# lockstep_library(NAME [SOURCES pattern...] [PUBLIC target...] [PRIVATE target...])
# Builds the static library lockstep_NAME, by default from this folder's *.c. Its users see the
# include/ folder beside its CMakeLists.txt and those of its PUBLIC dependencies, and no other.
function(lockstep_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.c)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(lockstep_${name} STATIC ${sources})
  lockstep_configure(lockstep_${name})
  target_include_directories(lockstep_${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(lockstep_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_property(TARGET lockstep_all APPEND PROPERTY INTERFACE_LINK_LIBRARIES lockstep_${name})
endfunction()

# lockstep_embed(TARGET SYMBOL FILE)
# Adds the file's bytes, and a NUL after them, to TARGET as `const unsigned char SYMBOL[]`.
function(lockstep_embed target symbol input)
  cmake_path(ABSOLUTE_PATH input)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  add_custom_command(
    OUTPUT ${output} DEPENDS ${input} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${input} -DOUTPUT=${output} -P ${script})
  target_sources(${target} PRIVATE ${output})
endfunction()

# lockstep_kernels(TARGET SYMBOL FILE.cu [nvcc flag...])
# Embeds the file's kernels in TARGET as `const unsigned char SYMBOL[]`: a fatbin with machine code
# for compute capability 9.0 and PTX for everything from 7.5 on. The kernels see TARGET's includes.
# With the flag -arch=compute_NN it holds that PTX alone.
function(lockstep_kernels target symbol source)
  cmake_path(ABSOLUTE_PATH source)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${symbol})
  set(code sm_90,compute_75)
  if(LOCKSTEP_SANITIZE)
    set(code compute_75) # builds sooner, and the mock reads only PTX
  endif()
  set(gencode "-gencode=arch=compute_75,code=[${code}]")
  if(ARGN MATCHES "-arch=compute_")
    set(gencode "")
  endif()
  add_custom_command(
    OUTPUT ${stem}.fatbin DEPENDS ${source} DEPFILE ${stem}.d COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -fatbin -fmad=false ${gencode}
            "$<$<NOT:$<IN_LIST:-G,${ARGN}>>:-lineinfo>"
            "-I$<JOIN:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,;-I>"
            "$<$<BOOL:${LOCKSTEP_WERROR}>:--Werror=all-warnings>" ${ARGN}
            -MD -MF ${stem}.d -o ${stem}.fatbin ${source})
  lockstep_embed(${target} ${symbol} ${stem}.fatbin)
endfunction()

# lockstep_unit_tests(NAME target...)
# Makes a CMocka program and a CTest test, NAME_x, of each tests/x_test.c. The other C files in
# tests/ are linked into each. Tests see this folder's private headers and run in their build folder.
function(lockstep_unit_tests name)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  file(GLOB tests CONFIGURE_DEPENDS tests/*_test.c)
  file(GLOB support CONFIGURE_DEPENDS tests/*.c)
  list(FILTER support EXCLUDE REGEX "_test\\.c$")
  foreach(source ${tests})
    cmake_path(GET source STEM stem)
    add_executable(${name}_${stem} ${source} ${support})
    lockstep_configure(${name}_${stem})
    set_target_properties(${name}_${stem} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/tests)
    target_include_directories(${name}_${stem} PRIVATE .)
    target_link_libraries(${name}_${stem} PRIVATE ${ARGN} PkgConfig::cmocka)
    add_test(NAME ${name}_${stem} COMMAND ${name}_${stem})
    set_tests_properties(${name}_${stem} PROPERTIES LABELS unit TIMEOUT 300)
  endforeach()
endfunction()
