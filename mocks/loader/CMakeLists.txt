# Leads an unchanged program to the mock, and reads its file.
lockstep_library(loader INTO lockstep SOURCES *.c audit/object.c PUBLIC lockstep_mock_control)
target_include_directories(lockstep_loader PUBLIC ${PROJECT_SOURCE_DIR}/mocks)

add_library(lockstep_frames MODULE frames/frames.c)
lockstep_configure(lockstep_frames)
target_include_directories(lockstep_frames PRIVATE ${PROJECT_SOURCE_DIR}/mocks)
target_link_libraries(lockstep_frames PRIVATE PkgConfig::libdw)
lockstep_place(lockstep_frames lib/lockstep)
add_dependencies(lockstep_loader lockstep_frames)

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
target_sources(lockstep_audit PRIVATE ${PROJECT_SOURCE_DIR}/core/table.c)
target_include_directories(lockstep_audit PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
