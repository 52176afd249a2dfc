# Builds the example against an installed library: cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(THExample C)
find_package(TH REQUIRED)
add_executable(example example.c)
target_link_libraries(example PRIVATE TH::th)
