find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PROTOBUF_C IMPORTED_TARGET libprotobuf-c)
endif()
find_program(PROTOC_C protoc-c)
find_path(ONNX_SCHEMA_DIR onnx.proto PATH_SUFFIXES onnx)
if(NOT (PROTOBUF_C_FOUND AND PROTOC_C AND ONNX_SCHEMA_DIR))
  leave_out_module(onnx "libonnx-dev, libprotobuf-c-dev and protobuf-c-compiler")
  return()
endif()

add_custom_command(
  OUTPUT onnx.pb-c.c onnx.pb-c.h
  COMMAND ${PROTOC_C} --proto_path=${ONNX_SCHEMA_DIR} --c_out=. onnx.proto
  DEPENDS ${ONNX_SCHEMA_DIR}/onnx.proto)
add_native_module(onnx writer.c onnx.pb-c.c FFI writer.h)
target_include_directories(onnx_native SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(onnx_native PRIVATE PkgConfig::PROTOBUF_C)
