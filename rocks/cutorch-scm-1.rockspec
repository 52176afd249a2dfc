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
    Lets the torch rock's packages cutorch, cunn and cudnn use NVIDIA GPUs. It needs the CUDA Toolkit 12
    or 13, and the torch rock from the same source. It uses cuDNN 8 or 9 if that is installed.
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
