---Reads Lua values in the `.t7` format, and trusts nothing in the file.
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local format = require('torch.file.format')
local lists = require('torch.binding.lists')
local placeholders = require('torch.file.placeholders')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

---@class torch.Reader: torch.Walk
---@field seen table<number, any>
---@field upvalues table<any, { closure: function, index: integer }> Where each upvalue id was first.
---@field buffer torch.Storage
local Reader = {}
Reader.__index = Reader

---The reader of a file. A class's `read` method may be the first to need it.
---@param file torch.File
---@param kind? table A subclass for a new one.
---@return torch.Reader
function Reader.of(file, kind)
  local state, name = streams.states[file], 'File:readObject'
  if not state.reader then
    local buffer = lists.newStorage(name, types.all.Char, 0)
    state.reader = setmetatable(
      { name = name, depth = 0, seen = {}, upvalues = {}, buffer = buffer },
      kind or Reader
    )
  end
  return state.reader
end

---@param holds any
---@param file torch.File
---@param expected string
---@param given any
function Reader:expect(holds, file, expected, given)
  if not holds then
    errors.raise(
      self.name,
      '%s: expected %s, got %s',
      streams.states[file].name,
      expected,
      types.describe(given)
    )
  end
end

---An object that is cut short is an error even in a quiet file.
---@param file torch.File
---@param id integer An element type.
---@return number
function Reader:number(file, id)
  return door.number(self.name, C.th_file_read_number, file, id)
end

---Reads a count of elements, and then that many.
---@param file torch.File
---@param storage torch.Storage
---@param countType integer
function Reader:counted(file, storage, countType)
  local count = self:number(file, countType)
  self:expect(count >= 0 and count < 2 ^ 53, file, 'a count', count)
  door.call(self.name, C.th_file_read_storage, file, storage, count)
end

---@param file torch.File
---@return string
function Reader:text(file)
  self:counted(file, self.buffer, C.TH_INT)
  return self.buffer:string()
end

---@param file torch.File
---@param id number?
---@param object any
---@return any object
function Reader:remember(file, id, object)
  if id and streams.states[file].referenced then
    self.seen[id] = object
  end
  return object
end

---@param file torch.File
---@param id number
---@return table
function Reader:table(file, id)
  local entries, count = self:remember(file, id, {}), self:number(file, C.TH_INT)
  self:expect(count >= 0, file, 'a count', count)
  for _ = 1, count do
    local key = self:nested(file)
    self:expect(key ~= nil and key == key, file, 'a table key', key)
    rawset(entries, key, self:nested(file))
  end
  return entries
end

---@type table<table, true>
local copiedFields = setmetatable({}, { __mode = 'k' })

---By the name of a class that is not defined, what makes the class to load in its place.
---@type table<string, fun(): torch.Class>
Reader.substitutes = {}

---Without cutorch, a GPU tensor or storage becomes the CPU's of its element type.
---@param name string
---@return torch.Class?
function Reader.classNamed(name)
  local element, kind = name:match('^torch%.Cuda(%a-)(%u%l+)$')
  local onCpu = (kind == 'Tensor' or kind == 'Storage')
    and 'torch.' .. (element == '' and 'Float' or element) .. kind
  local substitute = Reader.substitutes[name]
  return classes.byName[name] or classes.byName[onCpu] or substitute and substitute()
end

---Reads a table, and copies it into an instance.
---@param file torch.File
---@param object table
function Reader:fields(file, object)
  local fields, name = self:nested(file), classes.nameOf(object) or 'table'
  self:expect(type(fields) == 'table', file, 'the fields of a ' .. name, fields)
  -- Were one table copied into many instances, a small file could fill the memory.
  self:expect(not copiedFields[fields], file, 'fields of its own for each ' .. name, fields)
  copiedFields[fields] = true
  for key, value in next, fields do
    object[key] = value
  end
end
-- Finalisers reach this: see "compiled `pairs`" in docs/architecture.md.
jit.off(Reader.fields)

---@param file torch.File
---@param id number
---@return any
function Reader:instance(file, id)
  local name = self:text(file)
  local version = tonumber(name:match('^V (.*)$'))
  name = version and self:text(file) or name
  local class = self.classNamed(name) or {}
  local factory = rawget(class, '__factory')
  self:expect(factory, file, 'a class that is defined and can be loaded', name)
  local object = self:remember(file, id, factory())
  local read = class.__read or class.read
  if read then
    read(object, file, version or 0)
    return object
  end
  self:expect(type(object) == 'table', file, 'a class with a read method', name)
  self:fields(file, object)
  return object
end

---@param file torch.File
---@param id number?
---@param tag integer
---@return function
function Reader:closure(file, id, tag)
  local state = streams.states[file]
  self:expect(not state.safe, file, 'only data in safe mode', 'a stored function')
  local stored = { tag = tag, code = self:text(file) }
  local revives = placeholders.revives(state, id and id < 0)
  local loaded = revives and load(stored.code, '=(stored function)', 'b')
  local closure = self:remember(file, id, loaded or placeholders.new(stored, state, revives))
  stored.upvalues = self:nested(file)
  self:expect(type(stored.upvalues) == 'table', file, 'a list of upvalues', stored.upvalues)
  for index = 1, loaded and debug.getinfo(closure, 'u').nups or 0 do
    local upvalue = stored.upvalues[index]
    upvalue = tag == format.FUNCTION and upvalue or { value = upvalue }
    self:expect(type(upvalue) == 'table', file, 'an upvalue', upvalue)
    debug.setupvalue(closure, index, upvalue.value)
    local first = self.upvalues[upvalue.id]
    if first then
      debug.upvaluejoin(closure, index, first.closure, first.index)
    elseif upvalue.id then
      self.upvalues[upvalue.id] = { closure = closure, index = index }
    end
  end
  return closure
end

-- What a file that starts with these bytes really is.
local OTHER_FORMATS = {
  ['^%d[\r\n]'] = "an ascii file: give the format 'ascii'",
  ['^\031\139'] = 'a gzip file: unpack it',
  ['^PK\003\004'] = "a zip archive: if it is NumPy's, give the format 'npz'",
  ['^\147NUM'] = "an array of NumPy: give the format 'npy'",
}

---@param file torch.File
---@param tag number
function Reader:refuseTag(file, tag)
  local bytes = ffi.string(ffi.new('int32_t[1]', tag), 4)
  for pattern, truth in pairs(self.depth == 1 and OTHER_FORMATS or {}) do
    if bytes:find(pattern) then
      errors.raise(
        self.name,
        '%s: expected a binary .t7 file, got %s',
        streams.states[file].name,
        truth
      )
    end
  end
  self:expect(false, file, 'a type tag from 0 to 8', tag)
end

---@param file torch.File
---@param tag? number If it has been read already.
---@return any
function Reader:value(file, tag)
  tag = tag or self:number(file, C.TH_INT)
  if tag == format.NIL then
    return nil
  elseif tag == format.NUMBER then
    return self:number(file, C.TH_DOUBLE)
  elseif tag == format.STRING then
    return self:text(file)
  elseif tag == format.BOOLEAN then
    local truth = self:number(file, C.TH_INT)
    self:expect(truth == 0 or truth == 1, file, 'a boolean of 0 or 1', truth)
    return truth == 1
  elseif tag == format.OLDEST_FUNCTION then
    return self:closure(file, nil, tag)
  elseif tag < 0 or tag > format.FUNCTION then
    self:refuseTag(file, tag)
  end
  local id = self:number(file, C.TH_INT)
  if streams.states[file].referenced and self.seen[id] ~= nil then
    return self.seen[id]
  end
  local payload = tag == format.TABLE and self.table or tag == format.OBJECT and self.instance
  return (payload or self.closure)(self, file, id, tag)
end

---@param file torch.File
---@param tag? number
---@return any
function Reader:nested(file, tag)
  return (format.descend(self, self.value, file, tag))
end

---@param file torch.File
---@param name? string The function to name in errors.
---@return any
function Reader.readFrom(file, name)
  local reader = Reader.of(file)
  local depth = reader.depth
  local distrust = depth == 0 and not placeholders.revives(streams.states[file]) and 1 or 0
  placeholders.distrustingLoads = placeholders.distrustingLoads + distrust
  local ok, result = pcall(function()
    if depth > 0 then
      return reader:nested(file)
    end
    reader.name = name or 'File:readObject'
    door.call(reader.name, C.th_file_set_option, file, C.TH_STRICT_ENDS, true)
    -- At its end a quiet file gives the tag 0, and so nil.
    return reader:nested(
      file,
      streams.number(reader.name, file, C.th_file_read_number, file, C.TH_INT)
    )
  end)
  reader.depth, placeholders.distrustingLoads = depth, placeholders.distrustingLoads - distrust
  if depth == 0 and C.th_file_is_open(file) then
    C.th_file_set_option(file, C.TH_STRICT_ENDS, false)
  end
  return format.rethrow(ok, result)
end

return Reader
