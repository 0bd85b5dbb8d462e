# How every library, program, kernel image and unit test of the project is built.
#
# The build tree has the layout of an installation: bin/, lib/lockstep/mock/, libexec/lockstep/
# and share/lockstep/fixtures/.

set(LOCKSTEP_PREFIX ${PROJECT_BINARY_DIR})
file(MAKE_DIRECTORY ${LOCKSTEP_PREFIX}/share/lockstep)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/fixtures ${LOCKSTEP_PREFIX}/share/lockstep/fixtures SYMBOLIC)

# The toolkit's headers, without its libraries: the driver is loaded at run time.
add_library(lockstep_cuda_headers INTERFACE)
set(LOCKSTEP_AS_CUDA_13 "")
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  target_include_directories(lockstep_cuda_headers SYSTEM INTERFACE ${CMAKE_CURRENT_LIST_DIR}/cuda12)
  set(LOCKSTEP_AS_CUDA_13 -arch=sm_75 -include ${CMAKE_CURRENT_LIST_DIR}/cuda12/cuda13_runtime.h)
endif()
target_include_directories(lockstep_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})

# All that a user gets: what `./run` builds.
add_custom_target(lockstep_product)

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

# lockstep_library(NAME [INTO lockstep|solvers] [SOURCES pattern...] [PUBLIC target...]
#                  [PRIVATE target...])
# Builds the static library lockstep_NAME, by default from this folder's *.c. Its users see the
# include/ folder beside its CMakeLists.txt and those of its PUBLIC dependencies, and no other.
# INTO makes it a part of that shared library, and installs its include/lockstep/.
function(lockstep_library name)
  cmake_parse_arguments(arg "" "INTO" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  if(NOT arg_SOURCES)
    set(arg_SOURCES *.c)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  add_library(lockstep_${name} STATIC ${sources})
  lockstep_configure(lockstep_${name})
  target_include_directories(lockstep_${name} PUBLIC include PRIVATE .)
  target_link_libraries(lockstep_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_PARTS_${arg_INTO} lockstep_${name})
endfunction()

# lockstep_place(TARGET FOLDER)
# Builds a program or shared library into FOLDER of the tree, and installs it there. The folder
# tests/ is not installed, and what is in bin/ and lib/ is part of the CMake package.
function(lockstep_place target folder)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/${folder}
                        LIBRARY_OUTPUT_DIRECTORY ${LOCKSTEP_PREFIX}/${folder} LINKER_LANGUAGE C)
  if(folder STREQUAL "tests")
    return()
  endif()
  add_dependencies(lockstep_product ${target})
  # An old-style RPATH, unlike a RUNPATH, also serves what the bundled libraries need. For an
  # INSTALL_RPATH, CMake would keep room with empty entries, and each of those means the working folder.
  # The option is in a file, since versions of CMake quote its dollar sign differently.
  file(RELATIVE_PATH bundled /${folder} /lib/lockstep/bundled)
  set(options ${CMAKE_CURRENT_BINARY_DIR}/${target}.rpath)
  file(CONFIGURE OUTPUT ${options} CONTENT "-Wl,--disable-new-dtags,-rpath,$ORIGIN/${bundled}" @ONLY)
  target_link_options(${target} PRIVATE @${options})
  set(export "")
  if(folder STREQUAL "bin" OR folder STREQUAL "lib")
    set(export EXPORT LockstepTargets)
  endif()
  install(TARGETS ${target} ${export} DESTINATION ${folder})
endfunction()

# lockstep_program(NAME FOLDER [SOURCES pattern...] [LINK target...] [CUDA file.cu... [FLAGS ...]])
function(lockstep_program name folder)
  cmake_parse_arguments(arg "" "" "SOURCES;LINK;CUDA;FLAGS" ${ARGN})
  set(sources "")
  if(arg_SOURCES)
    file(GLOB sources CONFIGURE_DEPENDS ${arg_SOURCES})
  endif()
  add_executable(${name} ${sources})
  lockstep_configure(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  lockstep_place(${name} ${folder})
  if(arg_CUDA)
    lockstep_cuda_objects(${name} SOURCES ${arg_CUDA} FLAGS ${arg_FLAGS})
    target_link_libraries(${name} PRIVATE stdc++ m Threads::Threads)
  endif()
endfunction()

# lockstep_cuda_objects(TARGET SOURCES file.cu... [FLAGS nvcc flag...])
# Compiles Runtime API sources as a user would, and adds the objects to TARGET.
function(lockstep_cuda_objects target)
  cmake_parse_arguments(arg "" "" "SOURCES;FLAGS" ${ARGN})
  set(toolkit ${LOCKSTEP_AS_CUDA_13})
  if(arg_FLAGS MATCHES "-arch=|-gencode")
    list(REMOVE_ITEM toolkit -arch=sm_75)
  endif()
  foreach(source ${arg_SOURCES})
    cmake_path(GET source STEM stem)
    cmake_path(ABSOLUTE_PATH source)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}_${stem}.o)
    add_custom_command(
      OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS VERBATIM
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -c -Xcompiler=-fPIC,-Wall,-Wextra ${toolkit} ${arg_FLAGS}
              "$<$<BOOL:${LOCKSTEP_WERROR}>:--Werror=all-warnings>"
              -MD -MF ${object}.d -o ${object} ${source})
    target_sources(${target} PRIVATE ${object})
  endforeach()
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
# They find the toolkit's own ptxas first, since an older one refuses its PTX.
function(lockstep_unit_tests name)
  if(NOT LOCKSTEP_TESTS)
    return()
  endif()
  file(GLOB tests CONFIGURE_DEPENDS tests/*_test.c)
  file(GLOB support CONFIGURE_DEPENDS tests/*.c)
  list(FILTER support EXCLUDE REGEX "_test\\.c$")
  set(linked ${ARGN} PkgConfig::cmocka)
  if(support)
    add_library(${name}_test_support OBJECT ${support})
    lockstep_configure(${name}_test_support)
    target_include_directories(${name}_test_support PRIVATE .)
    target_link_libraries(${name}_test_support PRIVATE ${linked})
    list(PREPEND linked ${name}_test_support)
  endif()
  foreach(source ${tests})
    cmake_path(GET source STEM stem)
    lockstep_program(${name}_${stem} tests SOURCES ${source} LINK ${linked})
    target_include_directories(${name}_${stem} PRIVATE .)
    add_test(NAME ${name}_${stem} COMMAND ${name}_${stem})
    set_tests_properties(${name}_${stem} PROPERTIES LABELS unit TIMEOUT 300
                         ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CUDAToolkit_BIN_DIR})
  endforeach()
endfunction()
