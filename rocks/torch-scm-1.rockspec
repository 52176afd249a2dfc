rockspec_format = '3.0'
package = 'torch'
version = 'scm-1'

source = {
  -- `luarocks make` builds the checkout that it runs in. scripts/pack-rock fills in a real URL.
  url = 'git+file:///path/to/relight',
}

description = {
  summary = "Relight: a tensor runtime for LuaJIT that runs Torch7's scripts",
  detailed = [[
    Provides the commands th and t7, and the packages torch, paths, nn, nngraph, graph, optim, sys,
    xlua, trepl, gnuplot, image, threads and hdf5. docs/install.md lists the libraries that it needs.
  ]],
  license = 'BSD-3-Clause',
}

dependencies = { 'lua == 5.1' }

-- A wrapper would run th with luarocks' own interpreter, which need not be LuaJIT.
deploy = { wrap_bin_scripts = false }

build = {
  type = 'command',
  -- CMake searches no folder that luarocks fills, so its file goes straight into the tree.
  build_command = 'sh scripts/build-rock torch "$(LUA_BINDIR)" "$(LUA_INCDIR)" "$(PREFIX)" '
    .. '-DTH_INSTALL_CMAKE_DIR="$(SCRIPTS_DIR)/../share/cmake/torch"',
  install_command = 'cmake --install build/torch-rock --component runtime',
  copy_directories = { 'docs', 'examples' },
}
