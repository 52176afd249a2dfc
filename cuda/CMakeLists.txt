# The packages cutorch, cunn and cudnn. They need only the toolkit's headers to build: the driver and
# the libraries are loaded at run time, and kernels are compiled then.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cuda)

find_package(Threads REQUIRED)
find_program(LUAJIT_PROGRAM luajit HINTS ${LUA_BINDIR} REQUIRED)
find_path(LUAJIT_INCLUDE_DIR luajit.h HINTS ${LUA_INCDIR} PATH_SUFFIXES luajit-2.1 REQUIRED)
find_program(NVCC_PROGRAM nvcc)
get_filename_component(nvcc_folder "${NVCC_PROGRAM}" DIRECTORY)
set(toolkits $ENV{CUDA_HOME} $ENV{CUDA_PATH} ${nvcc_folder}/.. /usr/local/cuda /opt/cuda)
find_path(CUDA_INCLUDE_DIR nvrtc.h HINTS ${toolkits} PATH_SUFFIXES include targets/x86_64-linux/include)
if(NOT CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "cutorch needs the CUDA Toolkit 12 or 13. Install it, or set CUDA_HOME to its folder.")
endif()
find_library(NVRTC_LIBRARY nvrtc HINTS ${CUDA_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib REQUIRED)
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDA_INCLUDE_DIR})
get_filename_component(toolkit_libraries ${NVRTC_LIBRARY} DIRECTORY)

set(library ${PROJECT_SOURCE_DIR}/lib)
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.h kernels/*.cu)
foreach(path IN LISTS kernel_files)
  get_filename_component(name ${path} NAME)
  list(APPEND headers ${name}=${path})
endforeach()
foreach(name half layers scalar type window)
  list(APPEND headers core/${name}.h=${library}/core/${name}.h)
endforeach()
foreach(name base nn random storage tensor)
  list(APPEND headers th/${name}.h=${library}/include/th/${name}.h)
endforeach()
foreach(name math stdbool stddef stdint string)
  list(APPEND headers ${name}.h=${CMAKE_CURRENT_SOURCE_DIR}/kernels/system/stdint.h)
endforeach()
list(TRANSFORM headers REPLACE "^[^=]*=" "" OUTPUT_VARIABLE header_paths)
string(REPLACE ";" "," headers "${headers}")
add_custom_command(
  OUTPUT headers.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=headers.c -DHEADERS=${headers} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${header_paths}
  VERBATIM)

include(${library}/core/fingerprint.cmake)
set_source_files_properties(host/gpu.c PROPERTIES COMPILE_DEFINITIONS TH_FINGERPRINT="${fingerprint}")
add_to_fingerprint(${header_paths} ${CMAKE_CURRENT_SOURCE_DIR}/host/compile.c)
set_source_files_properties(host/compile.c PROPERTIES COMPILE_DEFINITIONS TH_KERNELS_FINGERPRINT="${fingerprint}")

set(declarations ${TH_BUILT_MODULES}/cutorch/header.lua)
set(generator ${PROJECT_SOURCE_DIR}/lua/native/generate.lua)
file(MAKE_DIRECTORY ${TH_BUILT_MODULES}/cutorch)
add_custom_command(
  OUTPUT shims.c ${declarations}
  COMMAND ${LUAJIT_PROGRAM} ${generator} shims.c ${declarations} ${CMAKE_CURRENT_SOURCE_DIR}/include/th_cuda.h
  DEPENDS ${generator} include/th_cuda.h)

# torch has loaded the library by the time this is, so an empty one of its name is enough to link to.
if(NOT TARGET th)
  file(CONFIGURE OUTPUT empty.c CONTENT "typedef int nothing;\n")
  add_library(th SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  set(CMAKE_SKIP_BUILD_RPATH ON)
endif()

file(GLOB sources CONFIGURE_DEPENDS host/*.c)
add_library(cutorch_native MODULE ${sources} headers.c shims.c)
target_include_directories(cutorch_native PRIVATE host include kernels ${library} ${library}/include ${PROJECT_SOURCE_DIR}/lua/native)
target_include_directories(cutorch_native SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${LUAJIT_INCLUDE_DIR})
target_compile_definitions(cutorch_native PRIVATE TH_TOOLKIT_LIBRARIES="${toolkit_libraries}")
if(CUDNN_INCLUDE_DIR)
  target_compile_definitions(cutorch_native PRIVATE TH_HAS_CUDNN)
  target_include_directories(cutorch_native SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
endif()
target_compile_options(cutorch_native PRIVATE -fwrapv -fno-strict-aliasing)
target_link_libraries(cutorch_native PRIVATE th Threads::Threads ${CMAKE_DL_LIBS} m)
# Storages outlive a Lua state, and point into this.
target_link_options(cutorch_native PRIVATE LINKER:-z,nodelete LINKER:--no-as-needed)
set_target_properties(cutorch_native PROPERTIES PREFIX "" OUTPUT_NAME native LIBRARY_OUTPUT_DIRECTORY ${TH_BUILT_MODULES}/cutorch)

install(TARGETS cutorch_native LIBRARY DESTINATION ${TH_INSTALL_MODULE_DIR}/cutorch)
install(DIRECTORY lua/ DESTINATION ${TH_INSTALL_LUA_DIR})
install(FILES ${declarations} DESTINATION ${TH_INSTALL_LUA_DIR}/cutorch)

if(TH_TESTS)
  add_subdirectory(${PROJECT_SOURCE_DIR}/spec/cuda/standin standin)
endif()
