add_native_module(trepl interrupts.c)
target_link_libraries(trepl_native PRIVATE th rt)
# Its signal handler outlives the Lua state.
target_link_options(trepl_native PRIVATE LINKER:-z,nodelete)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(EDIT IMPORTED_TARGET libedit)
endif()
if(EDIT_FOUND)
  add_native_module(trepl/editor editor.c)
  target_link_libraries(trepl_editor_native PRIVATE PkgConfig::EDIT)
  # libedit has no way to free its state.
  target_link_options(trepl_editor_native PRIVATE LINKER:-z,nodelete)
else()
  leave_out_module(trepl/editor "libedit-dev and pkg-config")
endif()
