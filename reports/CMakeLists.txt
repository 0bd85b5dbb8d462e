find_library(LOCKSTEP_LIBCSV csv REQUIRED) # libcsv ships no pkg-config file
lockstep_library(reports SOURCES *.c csv/*.c arrays/*.c profile/*.c timing/*.c report/*.c
  PUBLIC lockstep_core PkgConfig::jansson
  PRIVATE PkgConfig::zlib PkgConfig::libzip PkgConfig::libpng ${LOCKSTEP_LIBCSV})
lockstep_embed(lockstep_reports lk_report_style report/style.css)
lockstep_unit_tests(reports lockstep_reports PkgConfig::zlib)
