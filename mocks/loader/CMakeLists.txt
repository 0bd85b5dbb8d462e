# Leads an unchanged program to the mock, and reads its file.
lockstep_library(loader INTO lockstep PUBLIC lockstep_mock_control
                 PRIVATE PkgConfig::libelf PkgConfig::libdw)
target_include_directories(lockstep_loader PUBLIC ${PROJECT_SOURCE_DIR}/mocks)

# These two enter every process of a run, a shell too, so they need only the C library and no sanitizer.
set(LOCKSTEP_SANITIZE OFF)
foreach(name audit preload)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(lockstep_${name} MODULE ${sources})
  lockstep_configure(lockstep_${name})
  target_include_directories(lockstep_${name} PRIVATE ${PROJECT_SOURCE_DIR}/mocks)
  target_link_libraries(lockstep_${name} PRIVATE ${CMAKE_DL_LIBS})
  lockstep_place(lockstep_${name} lib/lockstep/mock)
  add_dependencies(lockstep_loader lockstep_${name})
endforeach()
