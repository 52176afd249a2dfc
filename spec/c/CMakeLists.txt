# library_spec.lua runs these programs.
find_package(Threads REQUIRED)
foreach(name storage_test accuracy_test)
  add_executable(th_${name} ${name}.c)
  target_link_libraries(th_${name} PRIVATE th Threads::Threads m)
endforeach()
