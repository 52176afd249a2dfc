rockspec_format = '3.0'
package = 'torch-distributed'
version = 'scm-1'

source = { url = 'git+file:///path/to/relight' }

description = {
  summary = "Relight's data-parallel training on MPI",
  detailed = 'Provides torch.distributed. Needs Open MPI, and the torch rock from the same source.',
  license = 'BSD-3-Clause',
}

dependencies = { 'lua == 5.1', 'torch' }

build = {
  type = 'command',
  build_command = 'sh scripts/build-rock mpi "$(LUA_BINDIR)" "$(LUA_INCDIR)" "$(PREFIX)" -DTH_CPU=OFF -DTH_MPI=ON',
  install_command = 'cmake --install build/mpi-rock --component mpi',
  copy_directories = {},
}
