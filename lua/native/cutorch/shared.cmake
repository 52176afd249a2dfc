# The part of th_cuda.h that is the same on a GPU and on the CPU.
set(shared_sources cards.c generators.c managed.c settings.c)
list(TRANSFORM shared_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
