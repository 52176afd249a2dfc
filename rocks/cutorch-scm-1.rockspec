rockspec_format = '3.0'
package = 'cutorch'
version = 'scm-1'

source = {
  -- `luarocks make` builds the checkout that it runs in.
  url = 'git+file:///path/to/relight',
}

description = {
  summary = "Relight's tensors and networks on NVIDIA GPUs",
  detailed = [[
    Provides the packages cutorch, cunn and cudnn. Needs the CUDA Toolkit 12 or 13, and the torch rock
    from the same source. Uses cuDNN 8 or 9 if it is there.
  ]],
  license = 'BSD-3-Clause',
}

dependencies = { 'lua == 5.1', 'torch' }

build = {
  type = 'command',
  build_command = 'sh scripts/build-rock cuda "$(LUA_BINDIR)" "$(LUA_INCDIR)" "$(PREFIX)" -DTH_CPU=OFF -DTH_CUDA=ON',
  install_command = 'cmake --install build/cuda-rock --component cuda',
  copy_directories = {},
}
