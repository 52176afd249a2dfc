---Saving and loading one object, in a file or in memory.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local format = require('torch.file.format')
local p = require('torch.binding.parameters')
local streams = require('torch.file.streams')
local torch = require('torch.public')

declare.topic('Saving and loading')

---@class torch.SaveOptions
---@field format? string
---@field referenced? boolean
---@field safe? boolean

local FORMATS = { binary = true, ascii = true, b32 = true, b64 = true }
local OPTION_TYPES = { format = 'string', referenced = 'boolean', safe = 'boolean' }

---A misspelt `safe` must not pass for a default.
---@param name string
---@param options torch.SaveOptions
---@return torch.SaveOptions
local function checked(name, options)
  for key, value in pairs(options) do
    check.that(OPTION_TYPES[key], name, 'options', 'the keys format, referenced and safe', key)
    check.that(type(value) == OPTION_TYPES[key], name, key, 'a ' .. OPTION_TYPES[key], value)
  end
  local expected = "'binary', 'ascii', 'b32' or 'b64'"
  check.that(FORMATS[options.format or 'binary'], name, 'format', expected, options.format)
  return options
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
    Writer.writeTo(file, object, nil, nil, name)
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
---@return any
local function read(name, file, options)
  return using(file, options, function()
    return Reader.readFrom(file, name)
  end)
end

---@param file torch.File
---@param path string
---@return integer status
local function openReplacement(file, path)
  return C.th_file_open_replacement(file, path)
end

---Declares a function that takes a format and the choice of references, or a table of options.
---@param key string
---@param doc string
---@param leading torch.Parameter[] One or two.
---@param run fun(name: string, options: torch.SaveOptions, first: any, second: any): any
local function declareTransfer(key, doc, leading, run)
  local name, count = 'torch.' .. key, #leading
  local positional, tabled = { unpack(leading) }, { unpack(leading) }
  positional[count + 1], positional[count + 2] =
    p.string('format', 'binary'), p.boolean('referenced', true)
  tabled[count + 1] = p.table('options')
  function positional.run(...)
    local chosen, referenced = select(count + 1, ...)
    return run(name, checked(name, { format = chosen, referenced = referenced }), ...)
  end
  function tabled.run(...)
    return run(name, checked(name, (select(count + 1, ...))), ...)
  end
  declare.func(key, { doc = doc, lenient = true, positional, tabled })
end

local path, object = p.path('path'), p.optional(p.value('object'))

local function save(name, options, target, value)
  write(name, streams.open(streams.DiskFile, openReplacement, target, 'w', name), value, options)
end

local function load(name, options, source)
  return read(name, streams.open(streams.DiskFile, C.th_file_open, source, 'r', name), options)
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
  "Writes an object in the format 'binary', 'ascii', 'b32' or 'b64'. A regular file is replaced only "
    .. 'once the new one is complete. The options are `format` and `referenced`.',
  { path, object },
  save
)
declareTransfer(
  'load',
  'Reads what `torch.save` wrote. The option `safe = true` refuses a file that holds functions.',
  { path },
  load
)
declareTransfer('saveobj', 'The same as `torch.save`.', { path, object }, save)
declareTransfer('loadobj', 'The same as `torch.load`.', { path }, load)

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
