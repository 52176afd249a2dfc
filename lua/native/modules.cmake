# How a Lua package gets its compiled half, PACKAGE/native.so.
include_guard()

find_program(LUAJIT_PROGRAM luajit HINTS ${LUA_BINDIR} REQUIRED)
find_path(LUAJIT_INCLUDE_DIR luajit.h HINTS ${LUA_INCDIR} PATH_SUFFIXES luajit-2.1 REQUIRED)

function(include_luajit target)
  # Another Lua's headers may lie one folder up, as in a conda environment, and must not come first.
  if(EXISTS ${LUAJIT_INCLUDE_DIR}/../lua.h)
    target_include_directories(${target} PRIVATE ${LUAJIT_INCLUDE_DIR})
  else()
    target_include_directories(${target} SYSTEM PRIVATE ${LUAJIT_INCLUDE_DIR})
  endif()
endfunction()

# add_native_module(PACKAGE SOURCE... [FFI HEADER...]) makes the target PACKAGE_native. The TH_API
# functions of the headers become callable through extend.library.
function(add_native_module package)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" FFI)
  string(REPLACE "/" "_" target ${package}_native)
  set(folder ${TH_BUILT_MODULES}/${package})
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  file(MAKE_DIRECTORY ${folder})
  file(REMOVE ${folder}/native.lua)
  set_property(GLOBAL APPEND PROPERTY TH_BUILT_PARTS ${package})
  add_library(${target} MODULE ${module_UNPARSED_ARGUMENTS})
  if(module_FFI)
    list(TRANSFORM module_FFI PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/ REGEX "^[^/]")
    add_custom_command(
      OUTPUT ${target}_shims.c ${folder}/header.lua
      COMMAND ${LUAJIT_PROGRAM} ${here}/generate.lua ${target}_shims.c ${folder}/header.lua ${module_FFI}
      DEPENDS ${here}/generate.lua ${module_FFI})
    target_sources(${target} PRIVATE ${target}_shims.c)
    target_link_libraries(${target} PRIVATE th)
    # What it hands to the library can outlive the Lua state that loaded it.
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
    install(FILES ${folder}/header.lua DESTINATION ${TH_INSTALL_LUA_DIR}/${package})
  endif()
  target_include_directories(${target} PRIVATE ${here} ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/include)
  include_luajit(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME native LIBRARY_OUTPUT_DIRECTORY ${folder})
  install(TARGETS ${target} LIBRARY DESTINATION ${TH_INSTALL_MODULE_DIR}/${package})
endfunction()

# In place of a module whose libraries were not found, one that says which Debian packages have them.
function(leave_out_module package needed)
  string(REPLACE "/" "." name ${package})
  set(notice "${name} was left out of this build. Install ${needed}, and then install the rock again.")
  set_property(GLOBAL APPEND_STRING PROPERTY TH_MISSING_PARTS "  ${name}: install ${needed}\n")
  set(folder ${TH_BUILT_MODULES}/${package})
  file(REMOVE ${folder}/native.so)
  file(WRITE ${folder}/native.lua "error('${notice}', 0)\n")
  install(FILES ${folder}/native.lua DESTINATION ${TH_INSTALL_LUA_DIR}/${package})
endfunction()

# For a rock of its own. torch has loaded the library by the time such a module is, so an empty one of
# its name is enough to link to.
macro(stand_in_for_library)
  if(NOT TARGET th)
    file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
    add_library(th SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
    set(CMAKE_SKIP_BUILD_RPATH ON)
    add_link_options(LINKER:--no-as-needed)
  endif()
endmacro()
