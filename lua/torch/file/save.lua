---Saving and loading one object, in a file or in memory.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local format = require('torch.file.format')
local formats = require('torch.exchange.formats')
local p = require('torch.binding.parameters')
local streams = require('torch.file.streams')
local torch = require('torch.public')

declare.topic('Saving and loading')

---@class torch.SaveOptions
---@field format? string
---@field referenced? boolean
---@field safe? boolean
---@field [string] any Those of another tool's format.

local ENCODINGS = { binary = true, ascii = true, b32 = true, b64 = true }
local OPTION_TYPES = { format = 'string', referenced = 'boolean', safe = 'boolean' }

---A misspelt `safe` must not pass for a default.
---@param name string
---@param given torch.SaveOptions
---@param implied? fun(path: string): string? The format, if none is given.
---@param path? string
---@return torch.SaveOptions
local function checked(name, given, implied, path)
  local options = {
    format = given.format or implied and implied(path --[[@as string]]) or 'binary',
  }
  local foreign = formats.named(options.format)
  local expected =
    "'binary', 'ascii', 'b32', 'b64', 'npy', 'npz', 'safetensors', 'csv', 'tsv' or 'idx'"
  check.that(foreign or ENCODINGS[options.format], name, 'format', expected, options.format)
  local own = foreign and foreign.options or {}
  for key, value in pairs(given) do
    local kinds = OPTION_TYPES[key] or own[key]
    if not kinds then
      local keys = {}
      for known in pairs(own) do
        keys[#keys + 1] = known .. ', '
      end
      table.sort(keys)
      check.that(
        false,
        name,
        'options',
        ('the keys %sformat, referenced and safe'):format(table.concat(keys)),
        key
      )
    end
    check.that(kinds:find(type(value)), name, key, 'a ' .. kinds:gsub('|', ' or '), value)
    options[key] = value
  end
  return options
end

---@param ... any
---@return torch.Transfer
local function newTransfer(...)
  return require('torch.exchange.Transfer').new(...)
end

---Runs `transfer` on a file, which is gone afterwards, whatever happens.
---@param file torch.File
---@param options torch.SaveOptions
---@param transfer fun(): any
---@return any
local function using(file, options, transfer)
  C.th_file_set_option(file, C.TH_BINARY, options.format ~= 'ascii')
  C.th_file_set_option(file, C.TH_SHORT_LONGS, options.format == 'b32')
  local state = streams.states[file]
  state.referenced, state.safe = options.referenced ~= false, options.safe
  local ok, result = pcall(transfer)
  C.th_file_discard(file)
  state.reader, state.writer, state.storage = nil, nil, nil
  return format.rethrow(ok, result)
end

---@param name string
---@param file torch.File
---@param object any
---@param options torch.SaveOptions
local function write(name, file, object, options)
  using(file, options, function()
    local foreign = formats.named(options.format)
    if foreign then
      foreign.write(newTransfer(name, file, options), object)
    else
      Writer.writeTo(file, object, nil, nil, name)
    end
    -- A class's own method may have made the file quiet, or caught an error.
    check.that(
      not streams.states[file].failed,
      name,
      'object',
      'one whose every write succeeds',
      object
    )
    if C.th_file_close(file) ~= 0 then
      errors.raiseLast(name)
    end
  end)
end

---@param name string
---@param file torch.File
---@param options torch.SaveOptions
---@return any ...
local function read(name, file, options)
  local foreign = formats.named(options.format)
  local results = using(file, options, function()
    if not foreign then
      return { (Reader.readFrom(file, name)) }
    end
    local transfer = newTransfer(name, file, options)
    local values = { foreign.read(transfer) }
    if C.th_file_is_open(file) then
      transfer:close()
    end
    return values
  end)
  return unpack(results, 1, math.max(1, #results))
end

---@param file torch.File
---@param path string
---@return integer status
local function openGzipped(file, path)
  return require('torch.exchange.archives').th_gzip_open(file, path)
end

---Declares a function that takes a format and the choice of references, or a table of options.
---@param key string
---@param doc string
---@param leading torch.Parameter[] One or two.
---@param run fun(name: string, options: torch.SaveOptions, first: any, second: any): any
---@param implied? fun(path: string): string?
local function declareTransfer(key, doc, leading, run, implied)
  local name, count = 'torch.' .. key, #leading
  local positional, tabled = { unpack(leading) }, { unpack(leading) }
  positional[count + 1], positional[count + 2] =
    p.optional(p.string('format')), p.boolean('referenced', true)
  tabled[count + 1] = p.table('options')
  function positional.run(...)
    local chosen, referenced = select(count + 1, ...)
    return run(
      name,
      checked(name, { format = chosen, referenced = referenced }, implied, (...)),
      ...
    )
  end
  function tabled.run(...)
    return run(name, checked(name, select(count + 1, ...), implied, (...)), ...)
  end
  declare.func(key, { doc = doc, lenient = true, positional, tabled })
end

local path, object = p.path('path'), p.optional(p.value('object'))

local function save(name, options, target, value)
  write(name, streams.replacing(name, target), value, options)
end

local function load(name, options, source)
  local foreign = formats.named(options.format)
  local open = foreign and foreign.mayBeGzipped and openGzipped or C.th_file_open
  return read(name, streams.open(streams.DiskFile, open, source, 'r', name), options)
end

local function serializeToStorage(name, options, value)
  local file = torch.MemoryFile('w')
  local storage = file:storage()
  write(name, file, value, options)
  return storage:resize(#storage - 1)
end

---@param name string
---@param options torch.SaveOptions
---@param storage torch.Storage A CharStorage that is ours to change.
---@return any
local function deserializeOwn(name, options, storage)
  storage[#storage:resize(#storage + 1)] = 0
  return read(name, torch.MemoryFile(storage, 'r'), options)
end

declareTransfer(
  'save',
  "Writes an object in the format 'binary', 'ascii', 'b32' or 'b64', with the option `referenced`, or "
    .. "in [another tool's](exchange.md): 'npy', 'npz', 'safetensors', 'csv', 'tsv' or 'idx'. The extension "
    .. "chooses the first three of those, and otherwise it is 'binary'. A regular file is replaced only "
    .. 'once the new one is complete.',
  { path, object },
  save,
  formats.forSaving
)
declareTransfer(
  'load',
  'Reads any of the formats of `torch.save`, by default as the name suggests. The option `safe = true` '
    .. 'refuses a file that holds functions.',
  { path },
  load,
  formats.forLoading
)
declareTransfer('saveobj', 'The same as `torch.save`.', { path, object }, save, formats.forSaving)
declareTransfer('loadobj', 'The same as `torch.load`.', { path }, load, formats.forLoading)

declareTransfer('serialize', '`torch.save` into a string.', { object }, function(...)
  return serializeToStorage(...):string()
end)
declareTransfer(
  'serializeToStorage',
  '`torch.save` into a CharStorage.',
  { object },
  serializeToStorage
)

declareTransfer(
  'deserialize',
  '`torch.load` from a string.',
  { p.string('bytes') },
  function(name, options, bytes)
    return deserializeOwn(name, options, torch.CharStorage():string(bytes))
  end
)
declareTransfer(
  'deserializeFromStorage',
  '`torch.load` from a CharStorage.',
  { p.storage('bytes', 'Char') },
  function(name, options, bytes)
    return deserializeOwn(name, options, torch.CharStorage(#bytes):copy(bytes))
  end
)
