---Saving and loading one object, in a file or in memory.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local errors = require('torch.binding.errors')
local format = require('torch.file.format')
local formats = require('torch.exchange.formats')
local streams = require('torch.file.streams')
local torch = require('torch.public')

declare.topic('Saving and loading')

---@class torch.SaveOptions
---@field format? string
---@field referenced? boolean
---@field safe? boolean
---@field trusted? boolean
---@field isMisnamed? boolean
---@field [string] any Those of another tool's format.

local ENCODINGS = { binary = true, ascii = true, b32 = true, b64 = true }
local OPTION_TYPES =
  { format = 'string', referenced = 'boolean', safe = 'boolean', trusted = 'boolean' }
local PLAIN_DATA = { safetensors = true, npy = true, npz = true, csv = true, tsv = true }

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
        ('the keys %sformat, referenced, safe and trusted'):format(table.concat(keys)),
        key
      )
    end
    check.that(kinds:find(type(value)), name, key, 'a ' .. kinds:gsub('|', ' or '), value)
    options[key] = value
  end
  if
    implied
    and path
    and not given.format
    and PLAIN_DATA[path:lower():gsub('%.gz$', ''):match('%.(%a+)$')]
  then
    options.trusted, options.isMisnamed = false, true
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
  state.trusted, state.isMisnamed = options.trusted, options.isMisnamed
  local ok, result = pcall(transfer)
  C.th_file_discard(file)
  state.reader, state.writer, state.storage = nil, nil, nil
  return format.rethrow(ok, result)
end

---@param name string
---@param file torch.File
---@param object any
---@param options torch.SaveOptions
---@param crop? torch.Crop If it is spoilt, the file is abandoned.
local function write(name, file, object, options, crop)
  using(file, options, function()
    local foreign = formats.named(options.format)
    if foreign then
      foreign.write(newTransfer(name, file, options), object)
    else
      if crop then
        crop:attach(Writer.of(file), options.referenced ~= false)
      end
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
    if not (crop and crop.isSpoilt) then
      door.call(name, C.th_file_close, file)
    end
  end)
end

---A saved nil is four zero bytes, and so is the start of a file that a crash has left blank.
---@param name string
---@param file torch.File
local function refuseZeros(name, file)
  if file:quiet():readChar(4):string():find('^%z+$') then
    local path = streams.states[file].name
    errors.raise(
      name,
      '%s: expected a saved object, got zeros, as an unfinished write leaves',
      path
    )
  end
end

---@param name string
---@param file torch.File
---@param options torch.SaveOptions
---@return any ...
local function read(name, file, options)
  local foreign = formats.named(options.format)
  local results = using(file, options, function()
    if not foreign then
      local object = Reader.readFrom(file, name)
      if object == nil then
        refuseZeros(name, file)
      end
      return { object }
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
---@param leading string One or two parameters.
---@param run fun(name: string, options: torch.SaveOptions, first: any, second: any): any
---@param implied? fun(path: string): string?
local function declareTransfer(key, doc, leading, run, implied)
  local name, count = 'torch.' .. key, leading:find(',') and 2 or 1
  local positional = { leading .. ', [format: string], [referenced: boolean = true]' }
  local tabled = { leading .. ', options: table' }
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

local SOURCE, OBJECT, DESTINATION = 'path: path', '[object: any]', 'path: path, [object: any]'

local function save(name, options, target, value)
  if value == nil then
    errors.raise(name, 'object: expected a value to save, got nil. To save nothing, give {}')
  end
  local file = streams.replacing(name, target)
  local canRepeat = C.th_file_is_replacement(file)
  local crop = require('torch.file.Crop').new(canRepeat)
  write(name, file, value, options, crop)
  if crop.isSpoilt and canRepeat then
    crop:restart()
    write(name, streams.replacing(name, target), value, options, crop)
  end
  if crop.isSpoilt then
    errors.raise(
      name,
      "a class's write method gave a tensor whose storage had already been cut and written. "
        .. 'Use File:writeObject, which keeps whole storages'
    )
  end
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
  "Writes an object to a file. The format is Torch7's 'binary', 'ascii', 'b32' or 'b64', or "
    .. "[another tool's](exchange.md), such as 'npy' or 'safetensors'. By default the extension chooses "
    .. "it, or else it is 'binary'. Only the elements that the object's tensors use are written, and an "
    .. 'existing file is replaced only once the new one is complete.',
  DESTINATION,
  save,
  formats.forSaving
)
declareTransfer(
  'load',
  'Reads an object from a file, in the format that is given or that the name suggests. Stored '
    .. 'functions are code, so they load as placeholders unless the options have `trusted = true`. '
    .. 'With `safe = true`, a file that holds any is refused.',
  SOURCE,
  load,
  formats.forLoading
)
declareTransfer('saveobj', 'Another name for `torch.save`.', DESTINATION, save, formats.forSaving)
declareTransfer('loadobj', 'Another name for `torch.load`.', SOURCE, load, formats.forLoading)

declareTransfer(
  'serialize',
  'Gives an object as a string in the `.t7` format, with its storages whole.',
  OBJECT,
  function(...)
    return serializeToStorage(...):string()
  end
)
declareTransfer(
  'serializeToStorage',
  'Gives an object as a CharStorage in the `.t7` format, with its storages whole.',
  OBJECT,
  serializeToStorage
)

declareTransfer(
  'deserialize',
  'Reads an object from a string that `torch.serialize` gave. Its functions can run, so give '
    .. '`{ trusted = false }` for bytes from elsewhere.',
  'bytes: string',
  function(name, options, bytes)
    return deserializeOwn(name, options, torch.CharStorage():string(bytes))
  end
)
declareTransfer(
  'deserializeFromStorage',
  'Reads an object from a CharStorage, as `torch.deserialize` does from a string.',
  'bytes: CharStorage',
  function(name, options, bytes)
    return deserializeOwn(name, options, torch.CharStorage(#bytes):copy(bytes))
  end
)
