# Stand-ins for NVIDIA's libraries. They need none of their headers, and load what computes for them
# only when it is first called for.

lockstep_library(stand_in SOURCES common/*.c dense/*.c PUBLIC lockstep_core lockstep_cuda_headers
                 lockstep_mock_driver m ${CMAKE_DL_LIBS})
target_include_directories(lockstep_stand_in PUBLIC ${PROJECT_SOURCE_DIR}/mocks
                           ${PROJECT_SOURCE_DIR}/mocks/include)
target_compile_options(lockstep_stand_in PUBLIC -fcx-limited-range -Wno-missing-field-initializers)
add_custom_target(lockstep_mock_libraries)

# stand_in(FOLDER FILE PREFIX VERSIONS number... HEADERS name... [UNVERSIONED])
# Builds libFILE.so.NUMBER for each version, the first as the target lockstep_mock_FOLDER. Each
# function of the toolkit's HEADERS that FOLDER does not define is exit 3.
function(stand_in folder file prefix)
  cmake_parse_arguments(arg "UNVERSIONED" "" "VERSIONS;HEADERS" ${ARGN})
  set(names "")
  foreach(header ${arg_HEADERS})
    find_file(path_of_${header} ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS} NO_CACHE)
    if(path_of_${header})
      file(READ ${path_of_${header}} text)
      string(REGEX MATCHALL "(API|_t|\\*)[ \n]+${prefix}[A-Z][A-Za-z0-9_]* ?\\(" found "${text}")
      list(TRANSFORM found REPLACE ".*[ \n](${prefix}[A-Za-z0-9_]+) ?\\(" "MISSING(\\1)")
      list(APPEND names ${found})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES names)
  list(JOIN names "\n" names)
  file(CONFIGURE OUTPUT ${folder}/function_names.h CONTENT "${names}\n")

  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  set(objects lockstep_${folder}_objects)
  add_library(${objects} OBJECT ${sources} missing.c)
  lockstep_configure(${objects})
  target_include_directories(${objects} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  target_link_libraries(${objects} PUBLIC lockstep_stand_in)

  set(target lockstep_mock_${folder})
  foreach(version ${arg_VERSIONS})
    set(soname lib${file}.so.${version})
    add_library(${target} SHARED)
    lockstep_configure(${target})
    target_link_libraries(${target} PRIVATE ${objects})
    if(arg_UNVERSIONED)
      set(soname_in_map "")
    else()
      set(soname_in_map ${soname})
    endif()
    file(CONFIGURE OUTPUT ${soname}.map CONTENT "${soname_in_map} { global: ${prefix}*; local: *; };\n")
    target_link_options(${target} PRIVATE LINKER:-z,nodelete,-Bsymbolic,--as-needed,--no-undefined
                        LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/${soname}.map)
    set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
    if(target STREQUAL lockstep_mock_${folder})
      set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} SOVERSION ${version})
    else()
      set_target_properties(${target} PROPERTIES OUTPUT_NAME ${file} SUFFIX .so.${version})
    endif()
    lockstep_place(${target} lib/lockstep/mock)
    add_dependencies(lockstep_mock_libraries ${target})
    string(APPEND target _older)
  endforeach()
endfunction()

stand_in(curand curand curand VERSIONS 10 HEADERS curand.h)
stand_in(nvml nvidia-ml nvml VERSIONS 1 HEADERS nvml.h UNVERSIONED)
stand_in(cublas cublas cublas VERSIONS 13 12 HEADERS cublas_api.h cublas.h cublasXt.h)
stand_in(cublaslt cublasLt cublasLt VERSIONS 13 12 HEADERS cublasLt.h)
stand_in(cusolver cusolver cusolver VERSIONS 12 11
         HEADERS cusolver_common.h cusolverDn.h cusolverSp.h cusolverRf.h cusolverSp_LOWLEVEL_PREVIEW.h)
stand_in(cusparse cusparse cusparse VERSIONS 12 HEADERS cusparse.h)
# The sparse solvers read cuSPARSE's descriptions, and its matrices as it does.
target_sources(lockstep_cusolver_objects PRIVATE cusparse/band.c cusparse/rows.c)
target_link_libraries(lockstep_cusolver_objects PUBLIC lockstep_mock_cusparse)
stand_in(cufft cufft cufft VERSIONS 12 11 HEADERS cufft.h cufftXt.h)

add_library(lockstep_transform STATIC)
set_target_properties(lockstep_transform PROPERTIES LINKER_LANGUAGE C)
lockstep_cuda_objects(lockstep_transform SOURCES cufft/transform.cpp
                      FLAGS -std=c++17 -O2 -Xcompiler=-fcx-limited-range,-ffp-contract=off)
target_link_libraries(lockstep_cufft_objects PUBLIC lockstep_transform stdc++)
# KISS FFT is compiled in, so its licence travels with the tarball.
install(FILES /usr/share/doc/libkissfft-dev/copyright RENAME kissfft.copyright
        DESTINATION lib/lockstep/bundled COMPONENT bundled EXCLUDE_FROM_ALL OPTIONAL)
stand_in(nccl nccl nccl VERSIONS 2 HEADERS nccl.h UNVERSIONED)
