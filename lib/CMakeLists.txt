find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)

# OpenBLAS is loaded at run time by its full path, so that the system's alternatives cannot put a
# build with a thread pool of its own in place of the OpenMP one.
find_library(
  OPENBLAS_LIBRARY
  NAMES libopenblas.so.0 openblas
  HINTS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/openblas-openmp REQUIRED)

add_library(th_settings INTERFACE)
target_include_directories(th_settings INTERFACE . include)
target_include_directories(th_settings SYSTEM INTERFACE ${SLEEF_INCLUDE_DIR})
# Integers wrap, and nothing is fused or reassociated: a formula gives the same bits at every level.
target_compile_options(th_settings INTERFACE -fwrapv -fno-strict-aliasing -ffp-contract=off
                                             -fno-math-errno -fno-trapping-math
                                             -fno-semantic-interposition)

file(GLOB control_sources CONFIGURE_DEPENDS core/*.c cpu/*.c cpu/lapack/*.c cpu/layers/*.c
     cpu/onednn/*.c cpu/winograd/*.c ops/*.c ops/layers/*.c)
file(GLOB other_sources CONFIGURE_DEPENDS io/*.c random/*.c)
add_library(th SHARED ${control_sources} ${other_sources})
# Outside the inner loops, vectorising only makes wide loads wait for narrow stores.
set_source_files_properties(${control_sources} PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)
include(core/fingerprint.cmake)
set_source_files_properties(core/device.c PROPERTIES COMPILE_DEFINITIONS TH_FINGERPRINT="${fingerprint}")
target_compile_definitions(th PRIVATE TH_OPENBLAS_PATH="${OPENBLAS_LIBRARY}")
target_include_directories(th PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                     $<INSTALL_INTERFACE:include>)
target_link_libraries(th PRIVATE $<BUILD_INTERFACE:th_settings> OpenMP::OpenMP_C Threads::Threads
                                 ${SLEEF_LIBRARY} ${CMAKE_DL_LIBS} m)
# OpenMP's threads outlive lua_close, and would crash if their code were unloaded.
target_link_options(th PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
set_target_properties(th PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${TH_BUILT_MODULES}/torch)

# oneDNN is loaded at run time too. The library must be of its headers' version: 2 or 3.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.h)
if(DNNL_INCLUDE_DIR)
  file(STRINGS ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h dnnl_major
       REGEX "#define DNNL_VERSION_MAJOR ")
  string(REGEX MATCH "[0-9]+" dnnl_major "${dnnl_major}")
  find_library(DNNL_LIBRARY NAMES libdnnl.so.${dnnl_major} HINTS ${DNNL_INCLUDE_DIR}/../lib)
endif()
if(TH_ONEDNN AND DNNL_LIBRARY AND DNNL_INCLUDE_DIR)
  target_compile_definitions(th PRIVATE TH_ONEDNN_PATH="${DNNL_LIBRARY}")
  target_include_directories(th SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
endif()

include(cpu/loops/loops.cmake)
include(cpu/fourier/fourier.cmake)

add_executable(th_example example/example.c)
target_link_libraries(th_example PRIVATE th)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(THConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS th EXPORT TH LIBRARY DESTINATION ${TH_INSTALL_LIBRARY_DIR} COMPONENT runtime)
install(DIRECTORY include/ DESTINATION include)
install(EXPORT TH NAMESPACE TH:: FILE THConfig.cmake DESTINATION share/cmake/TH)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/THConfigVersion.cmake DESTINATION share/cmake/TH)
