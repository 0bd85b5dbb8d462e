# Writes, from the toolkit's headers in HEADERS, what lets any Driver API program load:
#   entry_points.c  every exported name as a weak function that reports itself as unsupported, and
#                   the table behind cuGetProcAddress
#   per_thread.c    the _ptsz and _ptds forms, each calling the plain one
#   error_names.h   the names of the results

# What CUDA 13 added is declared there too, if the toolkit is older.
set(newest ${HEADERS}/cuda.h)
file(STRINGS ${newest} older REGEX "^#define CUDA_VERSION 12")
if(older)
  set(newest ${CMAKE_CURRENT_LIST_DIR}/../../cmake/cuda12/cuda.h)
endif()

execute_process(COMMAND ${COMPILER} -E -P -D__CUDA_API_VERSION_INTERNAL -include cudaProfiler.h
                        -I${HEADERS} -include ${newest} -x c /dev/null
                OUTPUT_VARIABLE declarations COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "[ \t\r\n]+" " " declarations "${declarations}")

string(REGEX MATCHALL "CUDA_(SUCCESS|ERROR_[A-Z_]+) =" errors "${declarations}")
list(TRANSFORM errors REPLACE "(.*) =" "LK_ERROR(\\1)\n")
file(WRITE error_names.h ${errors})

string(REGEX MATCHALL "CUresult cu[A-Za-z0-9_]+ ?\\([^)]*\\)" prototypes "${declarations}")
list(REMOVE_DUPLICATES prototypes)
list(TRANSFORM prototypes REPLACE "CUresult ([A-Za-z0-9_]+).*" "\\1" OUTPUT_VARIABLE names)

set(wrappers "#include \"driver/state/call.h\"\n")
foreach(prototype ${prototypes})
  if(NOT prototype MATCHES "CUresult (([A-Za-z0-9_]+)_pt(sz|ds)) ?\\((.*)\\)")
    continue()
  endif()
  set(name ${CMAKE_MATCH_1})
  set(plain ${CMAKE_MATCH_2})
  string(REGEX REPLACE "[^,]*[ *]([A-Za-z0-9_]+) ?(,|$)" "\\1\\2" arguments "${CMAKE_MATCH_4}")
  list(FIND names ${plain} position)
  if(position GREATER -1 AND NOT wrapped_${name})
    set(wrapped_${name} ON)
    string(APPEND wrappers "${prototype}\n{\n    lk_call.per_thread = true;\n"
           "    const CUresult lk_result = ${plain}(${arguments});\n"
           "    lk_call.per_thread = false;\n    return lk_result;\n}\n")
  endif()
endforeach()
file(WRITE per_thread.c "${wrappers}")

# The graphics headers need other libraries' headers, so they are only searched.
file(GLOB graphics ${HEADERS}/cudaGL.h ${HEADERS}/cudaEGL.h ${HEADERS}/cudaVDPAU.h)
foreach(header ${graphics})
  file(READ ${header} text)
  string(REGEX MATCHALL "CUDAAPI cu[A-Za-z0-9_]+|cu[A-Za-z0-9]+_v[0-9]" found "${text}")
  list(TRANSFORM found REPLACE "CUDAAPI " "")
  string(REGEX MATCHALL "PT(DS|SZ)\\(cu[A-Za-z0-9_]+" per_thread "${text}")
  list(TRANSFORM per_thread REPLACE "PTDS\\((.*)" "\\1_ptds")
  list(TRANSFORM per_thread REPLACE "PTSZ\\((.*)" "\\1_ptsz")
  list(APPEND names ${found} ${per_thread})
endforeach()
list(REMOVE_DUPLICATES names)

set(source "#include \"driver/api/entry_points.h\"\n")
foreach(name ${names})
  set(exported_${name} ON)
  string(APPEND source "__attribute__((weak, visibility(\"default\"))) int ${name}(void)\n"
         "{\n    return lk_unsupported_call(__func__);\n}\n")
endforeach()

# The typedefs date each form of a call. The second oldest is exported as _v2, and so on.
file(GLOB typedef_headers ${HEADERS}/cuda*Typedefs.h)
set(forms "")
foreach(header ${typedef_headers} ${newest})
  file(READ ${header} text)
  string(REGEX MATCHALL "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" found "${text}")
  list(APPEND forms ${found})
endforeach()
list(REMOVE_DUPLICATES forms)
list(SORT forms COMPARE NATURAL)

string(APPEND source "const lk_entry_point lk_entry_points[] = {\n")
foreach(form ${forms})
  string(REGEX MATCH "PFN_(.*)_v([0-9]+)" form "${form}")
  set(name ${CMAKE_MATCH_1})
  set(version ${CMAKE_MATCH_2})
  math(EXPR count_${name} "0${count_${name}} + 1")
  set(symbol ${name})
  if(count_${name} GREATER 1)
    set(symbol ${name}_v${count_${name}})
  endif()
  set(per_thread ${symbol})
  foreach(suffix _ptsz _ptds)
    if(exported_${symbol}${suffix})
      set(per_thread ${symbol}${suffix})
    endif()
  endforeach()
  if(exported_${symbol})
    string(APPEND source "    {\"${name}\", ${version}, ${symbol}, ${per_thread}},\n")
  endif()
endforeach()
file(WRITE entry_points.c "${source}    {NULL, 0, NULL, NULL}};\n")
