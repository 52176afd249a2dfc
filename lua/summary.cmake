# Lists the parts that this build has and lacks: at the end of the build, and for `th --version`.
get_property(built GLOBAL PROPERTY TH_BUILT_PARTS)
get_property(missing GLOBAL PROPERTY TH_MISSING_PARTS)
string(REPLACE "/" "_" targets "${built}")
list(TRANSFORM targets APPEND _native)

# These two are rocks of their own, and torch is not optional.
list(REMOVE_ITEM built cutorch torch/distributed torch)
list(SORT built)
get_target_property(definitions th COMPILE_DEFINITIONS)
if(definitions MATCHES "TH_ONEDNN")
  list(APPEND built oneDNN)
elseif(TH_ONEDNN)
  string(APPEND missing "  oneDNN, for faster convolutions: install libdnnl-dev\n")
endif()
if(TARGET th_fourier_baseline)
  list(APPEND built "Fourier transforms")
else()
  string(APPEND missing "  Fourier transforms: install g++ and libkissfft-dev\n")
endif()
string(REPLACE ";" ", " built "${built}")
string(REPLACE "/" "." built "${built}")

set(summary "Built with: ${built}\n")
if(missing)
  string(APPEND summary "Left out:\n${missing}")
else()
  string(APPEND summary "Left out: nothing\n")
endif()

set(record ${TH_BUILT_MODULES}/torch/build.lua)
file(GENERATE OUTPUT ${record}
     CONTENT "-- Made by summary.cmake.\nreturn { version = '${PROJECT_VERSION}', parts = [[\n${summary}]] }\n")
install(FILES ${record} DESTINATION ${TH_INSTALL_LUA_DIR}/torch COMPONENT runtime)

file(GENERATE OUTPUT summary.txt CONTENT "Relight ${PROJECT_VERSION}\n${summary}")
add_custom_target(summary ALL ${CMAKE_COMMAND} -E cat ${CMAKE_BINARY_DIR}/summary.txt)
add_dependencies(summary ${targets} luaT)
