---Values on their way to another Lua state: the `.t7` format, with some objects only named.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local classes = require('torch.binding.classes')
local format = require('torch.file.format')
local streams = require('torch.file.streams')
local torch = require('torch')
local types = require('torch.binding.types')

local messages = {}

local NAME = 'threads'

-- Every state has its own of these.
local PACKAGES = {}
for name in
  ([[_G string table math io os bit ffi jit debug coroutine package cjson lfs torch paths sys xlua nn nngraph
  graph optim image threads hdf5 gnuplot cutorch cunn cudnn]]):gmatch('%S+')
do
  PACKAGES[#PACKAGES + 1] = name
end

---@param value any
---@return string?
local function packageNameOf(value)
  for i = 1, type(value) == 'table' and #PACKAGES or 0 do
    if rawequal(package.loaded[PACKAGES[i]], value) then
      return PACKAGES[i]
    end
  end
end

---@class threads.Writer: torch.Writer
---@field storages? torch.Storage[] Nil if they are copied.
---@field tensors torch.Tensor[]
local MessageWriter = setmetatable({}, Writer)
MessageWriter.__index = MessageWriter

---@param value any
---@return integer?
function MessageWriter.tagOf(value)
  return packageNameOf(value) and format.OBJECT or Writer.tagOf(value)
end

---@param file torch.File
---@param object any
---@param hook? function
function MessageWriter:instance(file, object, hook)
  local name = packageNameOf(object)
  if name then
    return self:text(file, 'package ' .. name)
  elseif self.storages and types.ofStorage(object) then
    table.insert(self.storages, object)
    return self:text(file, 'storage ' .. #self.storages)
  end
  self.tensors[#self.tensors + 1] = self.storages and types.ofTensor(object) and object or nil
  Writer.instance(self, file, object, hook)
end

---@param storages torch.Storage[]
---@param tensors torch.Tensor[] It gets those that are read.
---@return table kind A subclass of Reader.
local function readerOver(storages, tensors)
  local kind = setmetatable({}, Reader)
  kind.__index = kind
  function kind.classNamed(name)
    local packageName, storage =
      name:match('^package (.*)'), storages[tonumber(name:match('^storage (%d+)$'))]
    local function find()
      return storage or require(packageName)
    end
    return (packageName or storage) and { __factory = find, read = type } or Reader.classNamed(name)
  end
  function kind:instance(file, id)
    local object = Reader.instance(self, file, id)
    tensors[#tensors + 1] = types.ofTensor(object) and object or nil
    return object
  end
  return kind
end

---Left to the collector, its reader or writer would hold the shared memory for another cycle.
---@param file torch.File
local function discard(file)
  file:close()
  streams.states[file] = nil
end

---The value, then the class and address of each shared storage, and last where that list starts.
---They are retained only once nothing can fail, and taken over before anything can.
---@param value any
---@param shares boolean
---@return torch.Storage message, torch.Tensor[] shared
function messages.save(value, shares)
  local file = torch.MemoryFile('w'):binary()
  local writer = Writer.of(file, MessageWriter) --[[@as threads.Writer]]
  writer.storages, writer.tensors = shares and {} or nil, {}
  local ok, problem = pcall(Writer.writeTo, file, value, nil, nil, NAME)
  local message, listed = file:storage(), file:position()
  for _, storage in ipairs(ok and writer.storages or {}) do
    file:writeString(('%s %.0f\n'):format(classes.nameOf(storage), torch.pointer(storage)))
  end
  file:writeString('\n')
  file:writeDouble(listed)
  discard(file)
  format.rethrow(ok, problem)
  for _, storage in ipairs(writer.storages or {}) do
    C.th_storage_share(storage)
    storage:retain()
  end
  return message, writer.tensors
end

---@param message torch.Storage
---@return any value, torch.Tensor[] tensors In the order of those that were shared.
function messages.load(message)
  local isMessage = torch.type(message) == 'torch.CharStorage' and #message > 9
  check.that(isMessage, NAME, 'message', 'a CharStorage from `save`', message)
  local file, storages, tensors = torch.MemoryFile(message, 'r'):binary(), {}, {}
  for class, address in
    file:seek(file:seek(#message - 8):readDouble()):readString('*a'):gmatch('(torch%.%a+) (%d+)\n')
  do
    storages[#storages + 1] = torch.pushudata(tonumber(address), class)
  end
  Reader.of(file:seek(1), readerOver(storages, tensors))
  local ok, value = pcall(Reader.readFrom, file, NAME)
  discard(file)
  return format.rethrow(ok, value), tensors
end

---@param shares boolean
---@return { save: (fun(value: any): torch.Storage), load: fun(message: torch.Storage): any }
function messages.module(shares)
  return {
    save = function(value)
      return (messages.save(value, shares))
    end,
    load = function(message)
      return (messages.load(message))
    end,
  }
end

return messages
