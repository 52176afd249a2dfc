---What a `.t7` file holds, read without running its functions or knowing its classes.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local format = require('torch.file.format')
local keys = require('torch.tools.keys')
local streams = require('torch.file.streams')
local text = require('torch.exchange.text')
local types = require('torch.binding.types')

local contents = {}

---The class of each table that stands for an instance or a function.
---@type table<table, string>
local classNames = setmetatable({}, { __mode = 'k' })

---@param count number
---@param isKeyed boolean
---@return fun(record: table, file: torch.File)
local function items(count, isKeyed)
  return function(record, file)
    for position = 1, count do
      local key = position
      if isKeyed then
        key = Reader.readFrom(file)
        Reader.of(file):expect(key ~= nil and key == key, file, 'a key', key)
      end
      record[key] = Reader.readFrom(file)
    end
  end
end

---For classes that write more than their fields, what reads the rest.
---@type table<string, fun(record: table, file: torch.File, version: number)>
local PAYLOADS = {
  ['tds.Hash'] = function(record, file)
    items(Reader.of(file):number(file, C.TH_LONG), true)(record, file)
  end,
  ['tds.Vec'] = function(record, file)
    items(Reader.of(file):number(file, C.TH_LONG), false)(record, file)
  end,
  ['nn.DataParallelTable'] = function(record, file, version)
    items(version >= 2 and 1 or 0, false)({}, file)
    Reader.of(file):fields(file, record)
  end,
}

---@class torch.InertReader: torch.Reader
---@field lastClass? string The last whose payload was taken to be its fields.
local InertReader = setmetatable({}, Reader)
InertReader.__index = InertReader

---@param name string
---@return table
function InertReader.classNamed(name)
  local class = Reader.classNamed(name)
  if class and types.handles[class] then
    return class
  end
  return {
    __factory = function()
      local record = {}
      classNames[record] = name
      return record
    end,
    read = PAYLOADS[name],
  }
end

---@param file torch.File
---@param record table
function InertReader:fields(file, record)
  self.lastClass = classNames[record]
  Reader.fields(self, file, record)
  self.lastClass = classNames[record]
end

---@param file torch.File
---@param id number?
---@return any
function InertReader:closure(file, id)
  local record = self:remember(file, id, {})
  classNames[record] = 'function'
  self:text(file)
  record.upvalues = self:nested(file)
  return record
end

---@param name string
---@param path string
---@param hasShortLongs boolean
---@return boolean ok, any result
local function attempt(name, path, hasShortLongs)
  local file = streams.open(streams.DiskFile, C.th_file_open, path, 'r', name)
  local reader = Reader.of(file, InertReader) --[[@as torch.InertReader]]
  local ok, result = pcall(function()
    local isText = file:quiet():readChar(2):string():find('^%d[\r\n]')
    file:pedantic():clearError():seek(1)
    C.th_file_set_option(file, C.TH_BINARY, not isText)
    C.th_file_set_option(file, C.TH_SHORT_LONGS, hasShortLongs and not isText)
    local root = Reader.readFrom(file, name)
    local isWhole = isText or not reader.lastClass or C.th_file_remaining(file) == 0
    reader:expect(isWhole, file, 'the end after the object', 'more')
    return root
  end)
  C.th_file_discard(file)
  local hint = ' (after a %s, which may write data that only it can read)'
  return ok,
    not ok and reader.lastClass and result .. hint:format(types.describe(reader.lastClass))
      or result
end

---Reads a file in ascii, or in binary from a 64-bit or a 32-bit machine.
---@param name string The function or command to name in errors.
---@param path string
---@return any
function contents.read(name, path)
  local ok, result = attempt(name, path, false)
  if ok then
    return result
  end
  local isShort, root = attempt(name, path, true)
  return format.rethrow(isShort, isShort and root or result)
end

---@class torch.Item
---@field path string Empty for the root.
---@field depth integer
---@field value any
---@field class? string
---@field sameAs? torch.Item A table's place with the shortest path, if this is another.
---@field [integer] torch.Item

---@param key any
---@return string
local function wordFor(key)
  if type(key) ~= 'string' then
    return (type(key) == 'table' or type(key) == 'userdata') and '[key]' or tostring(key)
  end
  return (
    key:gsub(text.isUtf8(key) and '%c' or '[%c\128-\255]', function(byte)
      return ('\\%03d'):format(byte:byte())
    end)
  )
end

local MAX_PATH_BYTES = 2 ^ 30

---Every value in the order of the file's nesting. A table is entered once, by its shortest path.
---@param name string
---@param root any
---@return torch.Item[]
function contents.list(name, root)
  local top = { path = '', depth = 0, value = root }
  local queue, entered, taken, bytes = { top }, {}, {}, 0
  for _, item in ipairs(queue) do
    local isTable = type(item.value) == 'table'
    item.class, item.sameAs = classNames[item.value], entered[item.value]
    for i, key in ipairs(isTable and not item.sameAs and keys.sorted(item.value) or {}) do
      local path = (item == top and '' or item.path .. '.') .. wordFor(key)
      while taken[path] do
        taken[path] = taken[path] + 1
        path = path .. '#' .. taken[path]
      end
      item[i] = { path = path, depth = item.depth + 1, value = item.value[key] }
      queue[#queue + 1], entered[item.value], taken[path], bytes = item[i], item, 1, bytes + #path
      if bytes > MAX_PATH_BYTES then
        error(name .. ': expected paths of at most 1 GB in all, got more', 0)
      end
    end
  end
  local ordered, pending = {}, { top }
  while pending[1] do
    local item = table.remove(pending)
    ordered[#ordered + 1] = item
    for i = #item, 1, -1 do
      pending[#pending + 1] = item[i]
    end
  end
  return ordered
end

return contents
