# The package torch.distributed. Nothing else links MPI.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME mpi)

find_package(Threads REQUIRED)
find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(FATAL_ERROR "torch.distributed needs MPI. Install libopenmpi-dev and openmpi-bin.")
endif()
include(${PROJECT_SOURCE_DIR}/lua/native/modules.cmake)

stand_in_for_library()
add_native_module(torch/distributed host/job.c host/queue.c host/reduction.c host/transfer.c
                  FFI host/th_mpi.h)
target_link_libraries(torch_distributed_native PRIVATE MPI::MPI_C Threads::Threads)
install(DIRECTORY lua/ DESTINATION ${TH_INSTALL_LUA_DIR})
