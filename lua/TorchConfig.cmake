# find_package(Torch), for rocks of plain Lua that build with CMake.
get_filename_component(Torch_INSTALL_PREFIX ${CMAKE_CURRENT_LIST_DIR}/../../.. ABSOLUTE)
set(Torch_INSTALL_BIN_SUBDIR bin)
set(Torch_INSTALL_SHARE_SUBDIR share)

# luarocks builds into a folder of the rock's own, and moves these two into its tree.
if(CMAKE_INSTALL_PREFIX MATCHES "/luarocks/rocks[^/]*/")
  set(Torch_INSTALL_LUA_PATH_SUBDIR lua)
  set(Torch_INSTALL_LUA_CPATH_SUBDIR lib)
else()
  set(Torch_INSTALL_LUA_PATH_SUBDIR share/lua/5.1)
  set(Torch_INSTALL_LUA_CPATH_SUBDIR lib/lua/5.1)
endif()

# ADD_TORCH_PACKAGE(NAME "C SOURCES" "LUA FILES" ...)
function(add_torch_package package sources files)
  if(NOT sources STREQUAL "")
    message(FATAL_ERROR "${package} has C sources, which need libTH and libluaT. Relight has neither.")
  endif()
  install(FILES ${files} DESTINATION ${Torch_INSTALL_LUA_PATH_SUBDIR}/${package})
endfunction()
