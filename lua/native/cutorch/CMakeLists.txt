# cutorch on the CPU. The GPU's rock builds `shared_sources` too, with cuda/host in place of these two.
include(shared.cmake)
add_native_module(cutorch/cpu ${shared_sources} cpu.c cpu_random.c FFI th_cuda.h)
target_compile_options(cutorch_cpu_native PRIVATE -fno-strict-aliasing -fno-math-errno -ffp-contract=off)
target_link_libraries(cutorch_cpu_native PRIVATE pthread m)
