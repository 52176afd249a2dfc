set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)

find_program(LUAJIT_PROGRAM luajit HINTS ${LUA_BINDIR} REQUIRED)
find_path(LUAJIT_INCLUDE_DIR luajit.h HINTS ${LUA_INCDIR} PATH_SUFFIXES luajit-2.1 REQUIRED)

# The FFI declarations and the functions behind them both come from the public headers.
set(headers base storage tensor device file linalg math nn random)
list(TRANSFORM headers REPLACE ".+" "${PROJECT_SOURCE_DIR}/lib/include/th/\\0.h")
list(APPEND headers ${CMAKE_CURRENT_SOURCE_DIR}/native/access.h)
set(shims ${CMAKE_CURRENT_BINARY_DIR}/shims.c)
set(declarations ${TH_BUILT_MODULES}/torch/header.lua)
file(MAKE_DIRECTORY ${TH_BUILT_MODULES}/torch)
add_custom_command(
  OUTPUT ${shims} ${declarations}
  COMMAND ${LUAJIT_PROGRAM} ${CMAKE_CURRENT_SOURCE_DIR}/native/generate.lua ${shims}
          ${declarations} ${headers}
  DEPENDS native/generate.lua ${headers})

function(add_lua_module package)
  add_library(${package}_native MODULE ${ARGN})
  target_include_directories(${package}_native PRIVATE native)
  target_include_directories(${package}_native SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIR})
  set_target_properties(
    ${package}_native PROPERTIES PREFIX "" OUTPUT_NAME native LIBRARY_OUTPUT_DIRECTORY
                                                              ${TH_BUILT_MODULES}/${package})
  install(TARGETS ${package}_native LIBRARY DESTINATION ${TH_INSTALL_MODULE_DIR}/${package})
  install(DIRECTORY ${package} DESTINATION ${TH_INSTALL_LUA_DIR})
endfunction()

install(DIRECTORY graph nn nngraph optim sys xlua DESTINATION ${TH_INSTALL_LUA_DIR})
add_lua_module(paths native/paths.c)
add_lua_module(torch native/module.c native/handles.c native/memory.c native/loans.c ${shims})
target_link_libraries(torch_native PRIVATE th ${CMAKE_DL_LIBS})
target_compile_options(torch_native PRIVATE -fno-plt)
# Loans and placeholders belong to the process, and must outlive any one Lua state.
target_link_options(torch_native PRIVATE LINKER:-z,nodelete)

get_filename_component(module_dir ${TH_INSTALL_MODULE_DIR}/torch ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
get_filename_component(library_dir ${TH_INSTALL_LIBRARY_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_library ${module_dir} ${library_dir})
set_target_properties(torch_native PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")
install(FILES ${declarations} DESTINATION ${TH_INSTALL_LUA_DIR}/torch)
