find_package(Threads REQUIRED)
add_native_module(threads monitor.c locks.c queues.c threads.c FFI threads.h)
target_link_libraries(threads_native PRIVATE Threads::Threads)
