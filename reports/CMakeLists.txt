find_library(LOCKSTEP_LIBCSV csv REQUIRED) # libcsv ships no pkg-config file
foreach(library expat libdeflate liblzma)
  pkg_check_modules(${library} REQUIRED IMPORTED_TARGET ${library})
endforeach()
lockstep_library(reports INTO lockstep SOURCES result/*.c page/*.c formats/*.c formats/*/*.c
  PUBLIC lockstep_core PkgConfig::jansson
  PRIVATE PkgConfig::zlib PkgConfig::libzip PkgConfig::libpng ${LOCKSTEP_LIBCSV}
                         PkgConfig::expat PkgConfig::libdeflate PkgConfig::liblz4 PkgConfig::liblzma
                         ${CMAKE_DL_LIBS})
target_include_directories(lockstep_reports PRIVATE formats)
lockstep_embed(lockstep_reports lk_report_style page/style.css)
lockstep_unit_tests(reports lockstep_reports PkgConfig::zlib)
