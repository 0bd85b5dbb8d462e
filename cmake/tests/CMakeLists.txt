# Tests of the product as its users get it: the tarball, unpacked somewhere else.
set(prefix "${CMAKE_CURRENT_BINARY_DIR}/unpacked elsewhere")

function(package_test name labels)
  add_test(NAME package_${name} ${ARGN} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh)
  set(environment "PREFIX=${prefix}" "SOURCE=${PROJECT_SOURCE_DIR}" "BUILD=${PROJECT_BINARY_DIR}"
      "CUDACXX=${CUDAToolkit_NVCC_EXECUTABLE}" "CC=${CMAKE_C_COMPILER}")
  set_tests_properties(package_${name} PROPERTIES LABELS "package;${labels}" TIMEOUT 900
                       ENVIRONMENT "${environment}")
  if(name STREQUAL "unpack")
    set_property(TEST package_${name} PROPERTY FIXTURES_SETUP tarball)
  else()
    set_property(TEST package_${name} PROPERTY FIXTURES_REQUIRED tarball)
  endif()
endfunction()

foreach(name unpack layers api manual contracts)
  package_test(${name} "")
endforeach()

# These are slow, and run only with `ctest -C Thorough`.
foreach(name gates fetch_content tutorial nightly)
  package_test(${name} thorough CONFIGURATIONS Thorough)
endforeach()
