# Sets `fingerprint` to a hash of the headers through which a device's module and the library see
# each other.
macro(add_to_fingerprint)
  foreach(file ${ARGN})
    # Ninja refuses a file that is named in two ways.
    get_filename_component(file ${file} ABSOLUTE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(SHA256 ${file} part)
    string(SHA256 fingerprint "${fingerprint}${part}")
  endforeach()
endmacro()

file(GLOB shared_headers ${CMAKE_CURRENT_LIST_DIR}/*.h ${CMAKE_CURRENT_LIST_DIR}/*.def
     ${CMAKE_CURRENT_LIST_DIR}/../include/th/*)
set(fingerprint "")
add_to_fingerprint(${shared_headers})
