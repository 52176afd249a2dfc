---Connects Torch7's C interface, the libraries of the folder `compat`, to this Lua state. Nothing
---else in torch depends on it.
local classes = require('torch.binding.classes')
local ffi = require('ffi')
local torch = require('torch.public')
local types = require('torch.binding.types')

local path = package.searchpath('torch.libluaT', package.cpath)
if not path then
  return
end

local kinds = {}
types.each(function(element)
  kinds[element.tensorClass], kinds[element.storageClass] = 'tensor', 'storage'
end)

-- The star puts the symbols of luaT and TH in the process's global namespace, where ffi.C looks.
assert(package.loadlib(path, '*'))
local connect = assert(package.loadlib(path, 'luaopen_luaT'))()
connect({
  classes = classes.byName,
  kinds = kinds,
  typename = classes.nameOf,
  newmetatable = torch.newmetatable,
  adopt = function(object, name)
    return torch.pushudata(ffi.cast('void *', object), name)
  end,
})
