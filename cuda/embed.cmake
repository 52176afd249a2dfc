# cmake -DOUTPUT=FILE.c -DHEADERS=NAME=PATH,... -P embed.cmake: the files that kernels include, as C.
string(REPLACE "," ";" headers "${HEADERS}")
list(LENGTH headers count)
foreach(header IN LISTS headers)
  string(REGEX MATCH "^([^=]*)=(.*)$" _ "${header}")
  string(APPEND names "\"${CMAKE_MATCH_1}\",\n")
  file(READ "${CMAKE_MATCH_2}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND texts "\"${bytes}\",\n")
endforeach()
file(WRITE ${OUTPUT} "/* Made by embed.cmake. */
#include \"compile.h\"
const int th_header_count = ${count};
const char *const th_header_names[] = {\n${names}};
const char *const th_header_texts[] = {\n${texts}};\n")
