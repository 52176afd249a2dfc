# Gathers Torch7's headers in the folder `headers`, and writes those that follow from the list of types.

# The name, `real`, `accreal`, the largest value, and the family.
set(types
    "Byte,unsigned char,long,UCHAR_MAX,Int"
    "Char,char,long,CHAR_MAX,Int"
    "Short,short,long,SHRT_MAX,Int"
    "Int,int,long,INT_MAX,Int"
    "Long,long,long,LONG_MAX,Int"
    "Float,float,double,FLT_MAX,Float"
    "Double,double,double,DBL_MAX,Float")

function(write_header name text)
  file(GENERATE OUTPUT ${headers}/${name} CONTENT "/* Made by compat/headers.cmake. */\n${text}")
endfunction()

foreach(type IN LISTS types)
  string(REPLACE "," ";" type ${type})
  list(POP_FRONT type name real accreal largest family)
  string(TOUPPER ${name} capitals)
  set(defined "")
  set(undefined "")
  foreach(macro "Real ${name}" "real ${real}" "accreal ${accreal}" "THInf ${largest}"
                "TH_REAL_IS_${capitals}" "TH_REAL_CAPITALS ${capitals}")
    string(REGEX MATCH "^[^ ]+" word ${macro})
    string(APPEND defined "#define ${macro}\n")
    string(APPEND undefined "#undef ${word}\n")
  endforeach()
  foreach(group AllTypes ${family}Types ${name}Type)
    list(APPEND groups ${group})
    string(APPEND passes_${group} "${defined}#include TH_GENERIC_FILE\n${undefined}\n")
  endforeach()
  string(APPEND each_type " X(${name}, ${real})")
endforeach()

list(REMOVE_DUPLICATES groups)
foreach(group IN LISTS groups)
  write_header(TH/THGenerate${group}.h "${passes_${group}}#undef TH_GENERIC_FILE\n")
endforeach()
write_header(TH/THTypes.h "#define TH_EACH_REAL(X)${each_type}\n")

foreach(part THMath THStorage THTensor)
  write_header(TH/${part}.h "#include \"TH.h\"\n")
endforeach()
foreach(part lauxlib.h lua.h lua.hpp luaconf.h luajit.h lualib.h)
  write_header(${part} "#include \"${LUAJIT_INCLUDE_DIR}/${part}\"\n")
endforeach()

file(GLOB_RECURSE written RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/include CONFIGURE_DEPENDS include/*.h)
foreach(name IN LISTS written)
  configure_file(include/${name} ${headers}/${name} COPYONLY)
endforeach()
