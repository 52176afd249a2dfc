# library_spec.lua runs this program.
find_package(Threads REQUIRED)
add_executable(th_storage_test storage_test.c)
target_link_libraries(th_storage_test PRIVATE th Threads::Threads)
