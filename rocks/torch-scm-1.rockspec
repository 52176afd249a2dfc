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
    Provides the commands th and t7, the packages torch, nn, optim, image and their companions, and
    Torch7's C interface. It needs LuaJIT 2.1. docs/install.md lists the optional libraries.
  ]],
  license = 'BSD-3-Clause',
}

supported_platforms = { 'linux' }

dependencies = { 'lua == 5.1', 'lua-cjson', 'luafilesystem', 'penlight' }

external_dependencies = {
  OPENBLAS = { library = 'openblas' },
  SLEEF = { library = 'sleef' },
}

-- A wrapper would run th with luarocks' own interpreter, which need not be LuaJIT.
deploy = { wrap_bin_scripts = false }

build = {
  type = 'command',
  build_command = 'sh scripts/build-rock torch "$(LUA_BINDIR)" "$(LUA_INCDIR)" "$(PREFIX)" '
    .. '-DTH_ROCKS_TREE="$(SCRIPTS_DIR)/.." -DOPENBLAS_LIBDIR="$(OPENBLAS_LIBDIR)" '
    .. '-DCMAKE_PREFIX_PATH="$(SLEEF_DIR)"',
  install_command = 'cmake --install build/torch-rock --component runtime && '
    .. 'cp rocks/register.lua "$(PREFIX)"',
  copy_directories = { 'docs', 'examples' },
}

hooks = {
  post_install = 'PATH="$(LUA_BINDIR):$PATH" luajit "$(PREFIX)/register.lua" "$(PREFIX)" "$(SCRIPTS_DIR)"',
}
