---The C library's functions and constants by name. A userdata is passed where C takes its object,
---so the caller must have checked its class: a `void *` also accepts strings, files and nil.
local ffi = require('ffi')
local header = require('torch.header')
local native = require('torch.native')

ffi.cdef(header.functions)
local namespace = ffi.load(native.path)

-- With the JIT off, a plain table is several times quicker to index than the namespace.
---@type table<string, any>
return setmetatable({}, {
  __index = function(cache, name)
    cache[name] = namespace[name]
    return cache[name]
  end,
})
