local C = require('torch.binding.library')
local H = require('hdf5.library')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local torch = require('torch')

---@class hdf5.OpenFile
---@field path string
---@field handle? ffi.cdata*
---@field isWritable boolean

---A path in a file.
---@class hdf5.Place
---@field file hdf5.OpenFile
---@field path string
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

---@param name string The function to name.
---@param format string
---@param ... any
function Place:fail(name, format, ...)
  errors.raise(
    name,
    '%s: %s%s',
    self.file.path,
    self.path == '/' and '' or self.path .. ': ',
    format:format(...)
  )
end

---@param name string
---@return ffi.cdata*
function Place:handle(name)
  return self.file.handle or self:fail(name, 'expected an open file, got a closed one') --[[@as ffi.cdata*]]
end

---@param name string
---@param call function
---@param ... any
function Place:check(name, call, ...)
  if errors.retry(call(...), call, ...) ~= 0 then
    self:fail(name, '%s', ffi.string(C.th_last_error()))
  end
end

---@param name string
---@return integer kind, number[] facts A dataset's sizes, or a group's identity.
function Place:describe(name)
  local facts = torch.LongTensor()
  self:check(name, H.th_h5_describe, facts, self:handle(name), self.path)
  local list = facts:totable()
  return table.remove(list, 1), list
end

---@param name string
---@param call function One that gives texts.
---@return string[]
function Place:texts(name, call)
  local text, list = torch.CharTensor(), {}
  self:check(name, call, text, self:handle(name), self.path)
  for piece in
    (text:dim() > 0 and text:storage():string():sub(1, text:size(1)) or ''):gmatch('(%Z*)%z')
  do
    list[#list + 1] = piece
  end
  return list
end

return Place
