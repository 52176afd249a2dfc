---Writes Lua values in the `.t7` format.
local C = require('torch.binding.library')
local classes = require('torch.binding.classes')
local errors = require('torch.binding.errors')
local format = require('torch.file.format')
local objects = require('torch.objects')
local placeholders = require('torch.file.placeholders')
local savableFunction = require('torch.file.savableFunction')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

---@class torch.Writer: torch.Walk
---@field count integer The ids given out.
---@field seen table<any, { tag: integer, id: integer, keep: any }>
---@field upvalueIds table<any, integer>
---@field upvalueCount integer
---@field path any[] The key at each depth.
---@field open table<any, true> With references off, the objects that are being written.
---@field crop? torch.Crop Scans every value that is written.
---@field locate? fun(x: torch.Tensor): torch.Storage?, number The storage and offset to write.
local Writer = {}
Writer.__index = Writer

---For the tables that list upvalues, how their keys appear in errors: by the upvalue's name alone.
---@type table<table, table>
local aliases = setmetatable({}, { __mode = 'k' })

local TAGS = {
  ['nil'] = format.NIL,
  number = format.NUMBER,
  string = format.STRING,
  boolean = format.BOOLEAN,
  table = format.TABLE,
}

---@param _ torch.Writer?
---@param value any
---@return integer? tag Nil if the value cannot be saved.
function Writer.tagOf(_, value)
  local class = classes.byName[classes.nameOf(value)]
  if class and rawget(class, '__factory') then
    return format.OBJECT
  elseif placeholders.stored[value] then
    return placeholders.stored[value].tag
  elseif type(value) == 'function' then
    local savable = savableFunction(value)
    return savable and pcall(string.dump, savable) and format.FUNCTION or nil
  end
  return TAGS[type(value)]
end

---@param file torch.File
---@param value number
function Writer:int(file, value)
  streams.check(self.name, file, C.th_file_write_number, file, C.TH_INT, value)
end

---@param file torch.File
---@param text string
function Writer:text(file, text)
  self:int(file, #text)
  streams.check(self.name, file, C.th_file_write, file, C.TH_CHAR, text, #text)
end

local SHOWN_LEVELS = 30

---Where the walk is, as in `<?>.modules.1.weight`. The middle of a long path is left out.
---@return string
function Writer:place()
  local keys, depth = {}, 1
  while depth <= self.depth do
    local key = self.path[depth]
    if key ~= nil then
      keys[#keys + 1] = type(key) == 'string' and key or types.describe(key)
    end
    if depth == SHOWN_LEVELS and self.depth > 2 * SHOWN_LEVELS then
      keys[#keys + 1], depth = '.', self.depth - SHOWN_LEVELS
    end
    depth = depth + 1
  end
  return table.concat(keys, '.')
end

---@param file torch.File
---@param entries table
---@param hook? function
function Writer:table(file, entries, hook)
  -- A hook or a class's own method may edit the table, and the count must stay true.
  local keys, values, count = {}, {}, 0
  for key, value in next, entries do
    count = count + 1
    keys[count], values[count] = key, value
  end
  local alias = aliases[entries]
  self:int(file, count)
  for i = 1, count do
    local key = keys[i]
    self:nested(file, key, nil, hook)
    self:nested(file, values[i], alias and alias[key] or not alias and key or nil, hook)
  end
end

---@param file torch.File
---@param object any
---@param hook? function
function Writer:instance(file, object, hook)
  local name = classes.nameOf(object) --[[@as string]]
  local class = classes.byName[name]
  self:text(file, 'V ' .. (rawget(class, '__version') or 0))
  self:text(file, name)
  local write = class.__write or class.write
  if write then
    return write(object, file)
  elseif type(object) ~= 'table' then
    errors.raise(self.name, 'cannot save the %s at %s: it has no write method', name, self:place())
  end
  local fields = {}
  for key, value in next, object do
    if self:tagOf(value) then
      fields[key] = value
    else
      print(
        ('$ Warning: cannot write object field <%s> of <%s> %s'):format(
          tostring(key),
          name,
          self:place()
        )
      )
    end
  end
  self:nested(file, fields, nil, hook)
end

---@param file torch.File
---@param closure function
---@param hook? function
function Writer:closure(file, closure, hook)
  local stored = placeholders.stored[closure]
  if stored then
    self:text(file, stored.code)
    return self:nested(file, stored.upvalues, nil, hook)
  end
  closure = savableFunction(closure) --[[@as function]]
  local upvalues = {}
  for i = 1, debug.getinfo(closure, 'u').nups do
    local name, value = debug.getupvalue(closure, i)
    local identity = debug.upvalueid(closure, i)
    if not self.upvalueIds[identity] then
      self.upvalueCount = self.upvalueCount + 1
      self.upvalueIds[identity] = self.upvalueCount
    end
    upvalues[i] = { name = name, id = self.upvalueIds[identity], value = value }
    aliases[upvalues[i]] = { value = name }
  end
  aliases[upvalues] = {}
  self:text(file, string.dump(closure))
  self:nested(file, upvalues, nil, hook)
end

---@param file torch.File
---@param original any
---@param hook? function
function Writer:value(file, original, hook)
  local identity = (types.ofTensor(original) or types.ofStorage(original))
    and objects.address(original)
  identity = identity or (type(original) ~= 'number' and original) or false
  local referenced = streams.states[file].referenced
  local seen = referenced and self.seen[identity]
  if seen then
    self:int(file, seen.tag)
    return self:int(file, seen.id)
  end
  local value = original
  if hook and original ~= nil then
    value = hook(original)
  end
  local tag = self:tagOf(value)
  if not tag then
    return errors.raise(self.name, 'cannot save the %s at %s', types.describe(value), self:place())
  end
  -- A negative id keeps a placeholder from coming to life in a copy. Other readers take any id.
  local stored = streams.states[file].storage and placeholders.stored[value]
  local isMarked = stored and placeholders.isRevivable(stored)
  tag = isMarked and tag == format.OLDEST_FUNCTION and format.OLD_FUNCTION or tag
  self:int(file, tag)
  if tag == format.NUMBER then
    streams.check(self.name, file, C.th_file_write_number, file, C.TH_DOUBLE, value)
  elseif tag == format.STRING then
    self:text(file, value)
  elseif tag == format.BOOLEAN then
    self:int(file, value and 1 or 0)
  elseif tag == format.OLDEST_FUNCTION then
    self:closure(file, value, hook)
  elseif tag ~= format.NIL then
    self.count = self.count + 1
    local id = isMarked and -self.count or self.count
    if referenced and identity then
      self.seen[identity] = { tag = tag, id = id, keep = original }
    elseif identity and self.open[identity] then
      errors.raise(self.name, 'cannot save the cycle at %s with references off', self:place())
    else
      self.open[identity] = true
    end
    self:int(file, id)
    local payload = tag == format.TABLE and self.table or tag == format.OBJECT and self.instance
    payload = payload or self.closure
    payload(self, file, value, hook)
    self.open[identity] = nil
  end
end

---@param file torch.File
---@param value any
---@param key any
---@param hook? function
function Writer:nested(file, value, key, hook)
  self.path[self.depth + 1] = key
  format.descend(self, self.value, file, value, hook)
end

---The writer of a file.
---@param file torch.File
---@param kind? table A subclass for a new one.
---@return torch.Writer
function Writer.of(file, kind)
  local state = streams.states[file]
  state.writer = state.writer
    or setmetatable(
      { depth = 0, count = 0, seen = {}, upvalueIds = {}, upvalueCount = 0, path = {}, open = {} },
      kind or Writer
    )
  return state.writer
end

---@param file torch.File
---@param value any
---@param label? any
---@param hook? function
---@param name? string The function to name in errors.
function Writer.writeTo(file, value, label, hook, name)
  local writer = Writer.of(file)
  local depth = writer.depth
  if depth == 0 then
    writer.name, writer.open, label = name or 'File:writeObject', {}, label or '<?>'
  end
  if writer.crop then
    writer.crop:scan(value)
  end
  local ok, problem = pcall(writer.nested, writer, file, value, label, hook)
  writer.depth = depth
  format.rethrow(ok, problem)
end

return Writer
