---The methods of torch.File, and the constructors of its three kinds.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

declare.topic('Files')

local File, DiskFile, PipeFile, MemoryFile =
  streams.File, streams.DiskFile, streams.PipeFile, streams.MemoryFile
local states, self = streams.states, streams.parameter
local Char = types.all.Char

---@param class torch.Class
---@param key string
---@param doc string
---@param ... torch.Overload
local function declareOn(class, key, doc, ...)
  local name = class.__typename:match('[^.]*$') .. ':' .. key
  declare.into({ class }, key, name, { doc = doc, lenient = true, ... })
end

for _, row in ipairs({
  {
    DiskFile,
    C.th_file_open,
    'path',
    "A file on disk. 'w' truncates it, and 'rw' keeps or creates it.",
  },
  { PipeFile, C.th_file_open_pipe, 'command', 'The output or the input of a shell command.' },
}) do
  local class, name = row[1], row[1].__typename
  declare.into({ class }, 'new', name, {
    doc = row[4] .. ' If `quiet`, so is the file, and failure gives nil.',
    lenient = true,
    {
      p.path(row[3]),
      streams.mode,
      p.boolean('quiet', false),
      run = function(source, mode, quiet)
        local file = streams.open(class, row[2], source, mode, not quiet and name or nil)
        if file then
          states[file].quiet = quiet
        end
        return file
      end,
    },
  })
end

declare.into({ MemoryFile }, 'new', 'torch.MemoryFile', {
  doc = 'A file in a CharStorage, which holds the content and then one zero.',
  lenient = true,
  {
    p.optional(p.storage('storage', 'Char')),
    p.optional(streams.mode, 'rw'),
    run = function(storage, mode)
      storage = storage or lists.newStorage('torch.MemoryFile', Char, 1):fill(0)
      return streams.open(MemoryFile, C.th_file_open_memory, storage, mode, 'torch.MemoryFile')
    end,
  },
})

---Declares a method that acts on an open file, and returns the file.
---@param class torch.Class
---@param key string
---@param doc string
---@param call fun(file: torch.File, argument: any): integer? status
---@param parameter? torch.Parameter
local function declareAction(class, key, doc, call, parameter)
  local name = 'File:' .. key
  declareOn(class, key, doc, {
    self,
    parameter,
    run = function(file, argument)
      streams.check(name, file, function()
        return call(file, argument) or 0
      end)
      return file
    end,
  })
end

local bigEndian = ffi.abi('be')
for _, row in ipairs({
  { File, 'ascii', C.TH_BINARY, false, 'Numbers as text, as at first.' },
  { File, 'binary', C.TH_BINARY, true, 'Numbers as their bytes.' },
  {
    File,
    'autoSpacing',
    C.TH_AUTO_SPACING,
    true,
    'Text has spaces between numbers and a newline after each call, as at first.',
  },
  { File, 'noAutoSpacing', C.TH_AUTO_SPACING, false, 'Text has no separators.' },
  {
    DiskFile,
    'bigEndianEncoding',
    C.TH_SWAP_BYTES,
    not bigEndian,
    'Binary numbers start with their high byte.',
  },
  {
    DiskFile,
    'littleEndianEncoding',
    C.TH_SWAP_BYTES,
    bigEndian,
    'Binary numbers start with their low byte.',
  },
  {
    DiskFile,
    'nativeEndianEncoding',
    C.TH_SWAP_BYTES,
    false,
    "Binary numbers have the processor's order, as at first.",
  },
}) do
  declareAction(row[1], row[2], row[5], function(file)
    return C.th_file_set_option(file, row[3], row[4])
  end)
end

for _, row in ipairs({
  { 'quiet', 'quiet', true, 'A failed read or write only sets `hasError`.' },
  { 'pedantic', 'quiet', false, 'A failed read or write also raises, as at first.' },
  { 'clearError', 'failed', false, 'Resets `hasError`.' },
}) do
  declareAction(File, row[1], row[4], function(file)
    states[file][row[2]] = row[3]
  end)
end

declareAction(
  File,
  'referenced',
  'Whether an object that is met again is stored as a reference, as at first.',
  function(file, on)
    states[file].referenced = on
  end,
  p.boolean('on', false)
)

declareAction(
  File,
  'longSize',
  'The bytes in a binary Long: 4, 8, or 0 for 8.',
  function(file, bytes)
    check.that(bytes == 0 or bytes == 4 or bytes == 8, 'File:longSize', 'bytes', '0, 4 or 8', bytes)
    return C.th_file_set_option(file, C.TH_SHORT_LONGS, bytes == 4)
  end,
  p.integer('bytes')
)

declareAction(
  File,
  'seek',
  'Moves to a byte, counted from 1.',
  C.th_file_seek,
  p.integer('position')
)

for _, row in ipairs({
  { File, 'seekEnd', C.th_file_seek_end, 'Moves past the last byte.' },
  { File, 'synchronize', C.th_file_flush, 'Hands what is buffered to the system.' },
  { DiskFile, 'noBuffer', C.th_file_unbuffer, 'Synchronizes after every write from now on.' },
  { File, 'close', C.th_file_close, 'Closes the file, and reports a failure of the last writes.' },
}) do
  declareAction(row[1], row[2], row[4], function(file)
    return row[3](file)
  end)
end

-- stylua: ignore
for _, row in ipairs({
  { 'isBinary', 'Whether numbers are binary.', function(file) return C.th_file_has_option(file, C.TH_BINARY) end },
  { 'isAutoSpacing', 'Whether text is spaced.', function(file) return C.th_file_has_option(file, C.TH_AUTO_SPACING) end },
  { 'isQuiet', 'Whether the file is quiet.', function(file) return states[file].quiet end },
  { 'hasError', 'Whether a read or write has failed.', function(file) return states[file].failed end },
  { 'isReferenced', 'Whether references are on.', function(file) return states[file].referenced end },
  { 'isReadable', 'Whether it was opened for reading.', function(file) return states[file].mode ~= 'w' end },
  { 'isWritable', 'Whether it was opened for writing.', function(file) return states[file].mode ~= 'r' end },
  { 'position', 'The next byte, counted from 1.', function(file) return errors.number('File:position', C.th_file_position, file) end },
}) do
  declareOn(File, row[1], row[2], { self, run = row[3] })
end

for key, big in pairs({ isBigEndianCPU = true, isLittleEndianCPU = false }) do
  declare.into({ DiskFile }, key, 'torch.DiskFile.' .. key, {
    doc = "Whether that is the processor's byte order.",
    lenient = true,
    {
      run = function()
        return bigEndian == big
      end,
    },
  })
end

declareOn(MemoryFile, 'storage', 'The CharStorage that the file works on.', {
  self,
  run = function(file)
    return states[file].storage
  end,
})

-- The layouts are Torch7's, odd colon and all.
for class, layout in pairs({
  [DiskFile] = 'torch.DiskFile on <$name> [status: $status -- mode $mode]',
  [PipeFile] = 'torch.PipeFile on <$name> [status: $status -- mode: $mode]',
  [MemoryFile] = 'torch.MemoryFile [status: $status -- mode: $mode]',
}) do
  function class.__tostring__(file)
    local state = check.that(states[file], 'tostring', 'file', 'a file', file) and states[file]
    local mode = ({ r = 'r ', w = ' w', rw = 'rw' })[state.mode]
    local status = C.th_file_is_open(file) and 'open' or 'closed'
    return (layout:gsub('%$(%a+)', { name = state.name, status = status, mode = mode }))
  end
end

for _, element in ipairs(types.all) do
  local reading, writing = 'File:read' .. element.name, 'File:write' .. element.name
  local storage = p.storage('storage', element.name)

  declareOn(
    File,
    'read' .. element.name,
    'One number, a storage of `count`, or into a storage and how many.',
    {
      self,
      run = function(file)
        return streams.number(reading, file, C.th_file_read_number, file, element.id)
      end,
    },
    {
      self,
      p.integer('count'),
      run = function(file, count)
        local values = lists.newStorage(reading, element, 0)
        streams.check(reading, file, C.th_file_read_storage, file, values, count)
        return values
      end,
    },
    {
      self,
      storage,
      run = function(file, values)
        return streams.number(reading, file, C.th_file_read_into, file, values)
      end,
    }
  )

  declareOn(File, 'write' .. element.name, 'Writes a number or a storage, and returns how many.', {
    self,
    p.number('value'),
    run = function(file, value)
      return streams.check(writing, file, C.th_file_write_number, file, element.id, value) and 1
        or 0
    end,
  }, {
    self,
    storage,
    run = function(file, values)
      local written = streams.check(writing, file, C.th_file_write_storage, file, values)
      return written and C.th_storage_size(values) or 0
    end,
  })
end

declareOn(File, 'readBool', 'Whether the next Int is 1.', {
  self,
  run = function(file)
    return file:readInt() == 1
  end,
})

declareOn(File, 'writeBool', 'Writes the Int 1 or 0.', {
  self,
  p.optional(p.value('value')),
  run = function(file, value)
    file:writeInt(value and 1 or 0)
  end,
})

declareOn(File, 'readString', 'A line without its newline, or all the rest.', {
  self,
  p.choice('format', '*l', '*a'),
  run = function(file, format)
    local text = lists.newStorage('File:readString', Char, 0)
    streams.check('File:readString', file, C.th_file_read_text, file, text, format == '*l')
    return text:string()
  end,
})

declareOn(File, 'writeString', 'Writes the bytes with no spacing, and returns how many.', {
  self,
  p.value('text'),
  run = function(file, text)
    text = type(text) == 'number' and tostring(text)
      or check.string('File:writeString', 'text', text)
    return streams.check('File:writeString', file, C.th_file_write_text, file, text, #text)
        and #text
      or 0
  end,
})

declareOn(
  File,
  'readObject',
  'The next object in the `.t7` format.',
  { self, run = Reader.readFrom }
)

declareOn(
  File,
  'writeObject',
  'Writes an object in the `.t7` format. `label` names it in errors, and `hook` may replace each object in it.',
  {
    self,
    p.optional(p.value('object')),
    p.optional(p.value('label')),
    p.optional(p.callback('hook')),
    run = Writer.writeTo,
  }
)

declareOn(
  File,
  'isWritableObject',
  "The object's tag in the `.t7` format, or nil if it cannot be saved.",
  {
    self,
    p.optional(p.value('object')),
    run = function(_, object)
      return Writer.tagOf(object)
    end,
  }
)
