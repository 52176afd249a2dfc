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
  -- The cache would remember another tree, or where the checkout used to be.
  build_command = [[
    cmake -E rm -f build/rock/CMakeCache.txt &&
    cmake -S . -B build/rock --no-warn-unused-cli --log-level=WARNING \
      -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF -DCMAKE_INSTALL_MESSAGE=NEVER \
      -DLUA_BINDIR="$(LUA_BINDIR)" -DLUA_INCDIR="$(LUA_INCDIR)" \
      -DCMAKE_INSTALL_PREFIX="$(PREFIX)" -DTH_INSTALL_LUA_DIR="$(LUADIR)" \
      -DTH_INSTALL_PROGRAM_DIR="$(BINDIR)" -DTH_INSTALL_CMAKE_DIR="$(SCRIPTS_DIR)/../share/cmake/torch" \
      -DTH_INSTALL_MODULE_DIR="$(LIBDIR)" -DTH_INSTALL_LIBRARY_DIR="$(LIBDIR)/torch" &&
    cmake --build build/rock --parallel "`nproc`"
  ]],
  install_command = 'cmake --install build/rock --component runtime',
  copy_directories = { 'docs', 'examples' },
}
