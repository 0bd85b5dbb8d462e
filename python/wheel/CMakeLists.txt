# What scikit-build-core makes the wheel from: the tree of the tarball, inside the package.
cmake_minimum_required(VERSION 3.22)
project(LockstepWheel LANGUAGES NONE)

# A checkout's own build serves, if it has one.
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(tree ${PROJECT_BINARY_DIR}/product)
if(EXISTS ${root}/build/CMakeCache.txt)
  set(tree ${root}/build)
endif()

# pip's variables would hide the system's own pip, which may have to fetch NVIDIA's compiler.
add_custom_target(product ALL USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env --unset=PYTHONPATH --unset=PYTHONNOUSERSITE
          bash ${PROJECT_SOURCE_DIR}/build.sh ${tree})
install(CODE "set(tree [==[${tree}]==])")
install(SCRIPT Install.cmake)
