# Torch7's C interface: the libraries TH and luaT, their headers, and find_package(Torch).
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
set(headers ${CMAKE_CURRENT_BINARY_DIR}/include)
include(headers.cmake)

add_library(TH SHARED general.c typed.c)
add_library(luaT SHARED luaT.c raising.c)
target_link_libraries(TH PRIVATE th m)
target_link_libraries(luaT PRIVATE TH th)
set_source_files_properties(typed.c PROPERTIES COMPILE_OPTIONS -O1) # It is a thousand small adapters.

get_filename_component(modules ${TH_INSTALL_MODULE_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
get_filename_component(library ${TH_INSTALL_LIBRARY_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_library ${modules}/torch ${library})
foreach(target TH luaT)
  target_include_directories(${target} PRIVATE include include/TH ${headers}/TH ${PROJECT_SOURCE_DIR}/lib)
  include_luajit(${target})
  # Other code keeps the addresses of these functions after the Lua state has closed.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TH_BUILT_MODULES}/torch
                                             INSTALL_RPATH "$ORIGIN;$ORIGIN/${to_library}")
endforeach()

# Writes the package to `file`. It finds the other folders from `home`, so that a whole tree can move.
function(write_package file home)
  cmake_parse_arguments(PARSE_ARGV 2 in "" "" "PREFIX;COMPAT_INCLUDE;COMPAT_LIB;CORE_INCLUDE;CORE_LIB")
  foreach(place PREFIX COMPAT_INCLUDE COMPAT_LIB CORE_INCLUDE CORE_LIB)
    set(${place} "")
    foreach(folder IN LISTS in_${place})
      file(RELATIVE_PATH relative ${home} ${folder})
      list(APPEND ${place} "\${CMAKE_CURRENT_LIST_DIR}/${relative}")
    endforeach()
  endforeach()
  configure_file(TorchConfig.cmake.in ${file} @ONLY)
endfunction()

set(home ${CMAKE_BINARY_DIR}/share/cmake/torch)
write_package(${home}/TorchConfig.cmake ${home} PREFIX ${CMAKE_BINARY_DIR}
              COMPAT_INCLUDE ${headers} COMPAT_LIB ${TH_BUILT_MODULES}/torch CORE_LIB ${TH_BUILT_MODULES}/torch
              CORE_INCLUDE ${PROJECT_SOURCE_DIR}/lib/include ${PROJECT_SOURCE_DIR}/lua/include)

set(tree ${CMAKE_INSTALL_PREFIX})
if(TH_ROCKS_TREE)
  # luarocks moves the libraries into its tree, and leaves the headers in the rock's own folder.
  get_filename_component(tree ${TH_ROCKS_TREE} ABSOLUTE)
  set(modules ${tree}/lib/lua/5.1)
  set(library ${modules}/torch)
endif()
get_filename_component(home ${TH_INSTALL_CMAKE_DIR} ABSOLUTE BASE_DIR ${tree})
write_package(installed/TorchConfig.cmake ${home} PREFIX ${tree}
              COMPAT_INCLUDE ${CMAKE_INSTALL_PREFIX}/include/torch7 COMPAT_LIB ${modules}/torch
              CORE_INCLUDE ${CMAKE_INSTALL_PREFIX}/include CORE_LIB ${library})

install(TARGETS TH luaT LIBRARY DESTINATION ${TH_INSTALL_MODULE_DIR}/torch)
install(DIRECTORY ${headers}/ DESTINATION include/torch7)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/TorchConfig.cmake DESTINATION ${TH_INSTALL_CMAKE_DIR})
