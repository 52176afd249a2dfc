find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  # A parallel build of the library would bring MPI with it.
  pkg_search_module(HDF5 IMPORTED_TARGET hdf5-serial hdf5)
endif()
if(HDF5_FOUND)
  add_native_module(hdf5 calls.c driver.c files.c heap.c objects.c types.c columns.c read.c write.c
                    FFI datasets.h)
  target_link_libraries(hdf5_native PRIVATE PkgConfig::HDF5)
else()
  leave_out_module(hdf5 "libhdf5-dev and pkg-config")
endif()
