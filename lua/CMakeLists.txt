set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME runtime)
include(native/modules.cmake)

file(GLOB packages CONFIGURE_DEPENDS */init.lua)
list(TRANSFORM packages REPLACE "/init.lua$" "")
install(DIRECTORY ${packages} DESTINATION ${TH_INSTALL_LUA_DIR})
foreach(command th t7)
  install(PROGRAMS ../bin/th DESTINATION ${TH_INSTALL_PROGRAM_DIR} RENAME ${command})
endforeach()
install(DIRECTORY include/ ../lib/include/ DESTINATION include)

# The FFI declarations and the functions behind them both come from the public headers.
set(headers base storage tensor device file linalg math nn random transformer)
list(TRANSFORM headers REPLACE ".+" "${PROJECT_SOURCE_DIR}/lib/include/th/\\0.h")
add_native_module(torch native/module.c native/handles.c native/memory.c native/nursery.c
                  native/heap/layout.c native/heap/marking.c native/heap/search.c native/loans.c
                  native/borrowed.c native/dlpack.c FFI ${headers} native/access.h native/foreign.h)
target_link_libraries(torch_native PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(torch_native PRIVATE -fno-plt)

get_filename_component(module_dir ${TH_INSTALL_MODULE_DIR}/torch ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
get_filename_component(library_dir ${TH_INSTALL_LIBRARY_DIR} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH to_library ${module_dir} ${library_dir})
set_target_properties(torch_native PROPERTIES INSTALL_RPATH "$ORIGIN/${to_library}")

# Each other package's compiled half has a folder.
file(GLOB modules CONFIGURE_DEPENDS native/*/CMakeLists.txt)
foreach(module IN LISTS modules)
  get_filename_component(folder ${module} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
