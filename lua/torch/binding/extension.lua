require('torch.binding.library') -- The module links to the library, which this has found.
local ffi = require('ffi')

---The C functions of a package's compiled half, as `add_native_module(... FFI ...)` exports them. They
---follow the conventions of torch.binding.library. Raises if the build left the package out.
---@param name string The package.
---@return table<string, any>
return function(name)
  local path = package.searchpath(name .. '.native', package.cpath) or require(name .. '.native')
  -- A package that fails to load may be required again, and an enum can be declared once only.
  local mark = ('th_%s_is_declared'):format(name:gsub('%.', '_'))
  if not pcall(ffi.typeof, mark) then
    ffi.cdef(('%s typedef int %s;'):format(require(name .. '.header').functions, mark))
  end
  return ffi.load(path)
end
