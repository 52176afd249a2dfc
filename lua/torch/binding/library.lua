---The C library's functions and constants by name. A userdata is passed where C takes its object,
---so the caller must have checked its class: a `void *` also accepts strings, files and nil.
local ffi = require('ffi')
local header = require('torch.header')

ffi.cdef(header.functions)
ffi.cdef([[
  int th_libc_setenv(const char *name, const char *value, int overwrite) asm("setenv");
  int th_libc_unsetenv(const char *name) asm("unsetenv");
  void *th_libc_dlopen(const char *name, int flags) asm("dlopen");
]])

-- OpenMP reads this once, as it loads. By default an idle thread spins for milliseconds, and on a busy
-- machine that keeps the very thread it waits for off its core.
-- Once it has loaded, other threads may be reading the environment.
local IF_LOADED = 5
local unchosen = not os.getenv('GOMP_SPINCOUNT')
  and not os.getenv('OMP_WAIT_POLICY')
  and ffi.C.th_libc_dlopen('libgomp.so.1', IF_LOADED) == nil
if unchosen then
  ffi.C.th_libc_setenv('GOMP_SPINCOUNT', '4000', 0)
end
local native = require('torch.native')
if unchosen then
  ffi.C.th_libc_unsetenv('GOMP_SPINCOUNT')
end

local namespace = ffi.load(native.path)

-- With the JIT off, a plain table is several times quicker to index than the namespace.
---@type table<string, any>
return setmetatable({}, {
  __index = function(cache, name)
    cache[name] = namespace[name]
    return cache[name]
  end,
})
