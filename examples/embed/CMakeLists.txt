# cmake -S . -B build && cmake --build build && build/host model.lua
cmake_minimum_required(VERSION 3.18)
project(Host C)
find_package(Torch REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LUAJIT REQUIRED IMPORTED_TARGET luajit)
add_executable(host host.c)
target_link_libraries(host PRIVATE Torch::th PkgConfig::LUAJIT)
