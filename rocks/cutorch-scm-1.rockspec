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
  -- The cache would remember another tree, or where the checkout used to be.
  build_command = [[
    cmake -E rm -f build/cuda-rock/CMakeCache.txt &&
    cmake -S . -B build/cuda-rock --no-warn-unused-cli --log-level=WARNING -DTH_CPU=OFF -DTH_CUDA=ON \
      -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF -DCMAKE_INSTALL_MESSAGE=NEVER \
      -DLUA_BINDIR="$(LUA_BINDIR)" -DLUA_INCDIR="$(LUA_INCDIR)" -DCMAKE_INSTALL_PREFIX="$(PREFIX)" \
      -DTH_INSTALL_LUA_DIR="$(LUADIR)" -DTH_INSTALL_MODULE_DIR="$(LIBDIR)" &&
    cmake --build build/cuda-rock --parallel "`nproc`"
  ]],
  install_command = 'cmake --install build/cuda-rock --component cuda',
  copy_directories = {},
}
