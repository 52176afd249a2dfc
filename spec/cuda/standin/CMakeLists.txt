# A stand-in for the driver and NVIDIA's libraries, for the specs only. Nothing installs it, and it is
# found only through LD_LIBRARY_PATH.
if(TH_SANITIZE)
  # The sanitizers cannot follow its fibers.
  add_compile_options(-fno-sanitize=all)
endif()
add_library(standin SHARED driver.c queue.c kernels.c log.c nvrtc.c blas.c solver.c)
if(CUDNN_INCLUDE_DIR)
  target_sources(standin PRIVATE dnn.c)
  target_include_directories(standin SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
endif()
target_include_directories(standin PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/lib/include)
target_include_directories(standin SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
target_compile_definitions(
  standin PRIVATE REAL_NVRTC="${NVRTC_LIBRARY}" OPENBLAS="${OPENBLAS_LIBRARY}" COMPILER="${CMAKE_C_COMPILER}"
                  LUAJIT="${LUAJIT_PROGRAM}" FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(standin PRIVATE ${CMAKE_DL_LIBS} m)
set_target_properties(standin PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/standin)
file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/standin)
foreach(name libcuda.so.1 libnvrtc.so.13 libnvrtc.so.12 libcublas.so.13 libcublas.so.12 libcusolver.so.12
             libcusolver.so.11 libcudnn.so.9)
  file(CREATE_LINK libstandin.so ${CMAKE_BINARY_DIR}/standin/${name} SYMBOLIC)
endforeach()
