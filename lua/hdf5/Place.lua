local extend = require('torch.extend')
local kernels = require('hdf5.kernels')

---@class hdf5.OpenFile
---@field path string
---@field handle? ffi.cdata*
---@field isWritable boolean

---A path in a file.
---@class hdf5.Place
---@field file hdf5.OpenFile
---@field path string
---@field sizes? number[] A dataset's, as last seen.
local Place = { MAX_NESTING = 100 }
Place.__index = Place

---@param file hdf5.OpenFile
---@return hdf5.Place
function Place.root(file)
  return setmetatable({ file = file, path = '/' }, Place)
end

---@param relative string
---@return hdf5.Place
function Place:child(relative)
  local path = (self.path .. '/' .. relative):gsub('/+', '/'):gsub('(.)/$', '%1')
  return setmetatable({ file = self.file, path = path }, Place)
end

---What an error here starts with.
---@param name string The public function.
---@return string
function Place:caller(name)
  return name .. ': ' .. self.file.path .. (self.path == '/' and '' or ': ' .. self.path)
end

---@param name string
---@param format string
---@param ... any
---@return any never
function Place:fail(name, format, ...)
  return extend.raise(self:caller(name), format, ...)
end

---@param name string
---@return ffi.cdata*
function Place:handle(name)
  return self.file.handle or self:fail(name, 'expected an open file, got a closed one')
end

---Calls a kernel that takes a file and a path.
---@param name string
---@param kernel function
---@param ... any
---@return any
function Place:call(name, kernel, ...)
  return kernel(self:caller(name), self:handle(name), self.path, ...)
end

---@param name string
---@return integer kind, number[] facts A dataset's sizes, or a group's identity.
function Place:describe(name)
  local facts, list = self:call(name, kernels.describe), {}
  for i = 2, facts:size(1) do
    list[i - 1] = facts[i]
  end
  return facts[1], list
end

return Place
