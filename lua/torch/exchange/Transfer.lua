local C = require('torch.binding.library')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

---One call that loads or saves another tool's format.
---@class torch.Transfer
---@field name string The function to name in errors.
---@field place string The file, and perhaps a part of it, for errors.
---@field file torch.File
---@field path? string
---@field options table<string, any>
---@field mappings? table<torch.ElementType, torch.Storage>
---@field isArchive? boolean Whether the file has several arrays.
local Transfer = {}
Transfer.__index = Transfer

---@param name string
---@param file torch.File
---@param options table<string, any>
---@return torch.Transfer
function Transfer.new(name, file, options)
  local state = streams.states[file]
  local path = not state.storage and state.name or nil
  local fields = { name = name, place = state.name, file = file, path = path, options = options }
  return setmetatable(fields, Transfer)
end

---@param format string
---@param ... any
---@return any never
function Transfer:fail(format, ...)
  return errors.raise(self.name, '%s: %s', self.place, format:format(...))
end

---@generic T
---@param holds T?
---@param expected string
---@param given any
---@return T
function Transfer:expect(holds, expected, given)
  return holds or self:fail('expected %s, got %s', expected, types.describe(given))
end

---An array that no tensor can hold is an error on its own. In an archive it must not cost the others,
---so it becomes a table that gives the reason.
---@param expected string
---@param given string
---@return { unreadable: string }
function Transfer:unreadable(expected, given)
  local reason = ('expected %s, got %s'):format(expected, given)
  return self.isArchive and { unreadable = reason } or self:fail('%s', reason)
end

---Up to `count` elements. Memory grows only as they arrive.
---@param element torch.ElementType
---@param count number
---@return torch.Storage
function Transfer:some(element, count)
  local storage = lists.newStorage(self.name, element, 0)
  local status = C.th_file_read_storage(self.file, storage, count)
  local isCutShort = status == C.TH_IO_ERROR and ffi.string(C.th_last_error()):find('the end$')
  if status ~= 0 and not isCutShort then
    door.recover(self.name, status, C.th_file_read_storage, self.file, storage, count)
  end
  return storage
end

---@param element torch.ElementType
---@param count number
---@return torch.Storage
function Transfer:elements(element, count)
  local storage = self:some(element, count)
  if #storage < count then
    self:close() -- Damage to compressed data explains more.
    local size = C.th_type_size(element.id)
    self:fail('expected %.0f more bytes, got %.0f and then the end', count * size, #storage * size)
  end
  return storage
end

---@param count number
---@return string
function Transfer:bytes(count)
  return self:elements(types.all.Char, count):string()
end

---@param count number
function Transfer:skip(count)
  local PIECE = 2 ^ 20
  for done = 0, count - 1, PIECE do
    self:elements(types.all.Char, math.min(PIECE, count - done)):resize(0)
  end
end

---An unsigned integer.
---@param count integer Of bytes.
---@param bigEndian? boolean
---@return number
function Transfer:unsigned(count, bigEndian)
  local bytes, number = self:bytes(count), 0
  for i = 1, count do
    number = number * 256 + bytes:byte(bigEndian and i or -i)
  end
  return number
end

---@param number number
---@param count integer
---@return string littleEndian
function Transfer.packed(number, count)
  local bytes = {}
  for i = 1, count do
    bytes[i], number = number % 256, math.floor(number / 256)
  end
  return string.char(unpack(bytes))
end

---Reading on to the end also makes a decompressor compare its checksum.
function Transfer:expectEnd()
  if #self:some(types.all.Char, 1) > 0 then
    self:fail('expected the end of the data, got more bytes')
  end
end

function Transfer:close()
  if C.th_file_close(self.file) ~= 0 then
    door.raiseLast(self.name)
  end
end

---@param text string
function Transfer:write(text)
  door.call(self.name, C.th_file_write_text, self.file, text, #text)
end

---Calls `write`, whose bytes are gzipped if the file's name ends in .gz.
---@param write function
function Transfer:compressing(write)
  local container = self.file
  if not (self.path and self.path:lower():find('%.gz$')) then
    return write()
  end
  self.file = streams
    .open(streams.DiskFile, function(file)
      return require('torch.exchange.archives').th_gzip_create(file, container)
    end, self.place, 'w', self.name)
    :binary()
  local ok, problem = pcall(function()
    write()
    self:close()
  end)
  C.th_file_discard(self.file)
  self.file = container
  if not ok then
    error(problem, 0)
  end
end

return Transfer
