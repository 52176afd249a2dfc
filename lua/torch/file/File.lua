---The methods of torch.File, and the constructors of its three kinds.
local C = require('torch.binding.library')
local Reader = require('torch.file.Reader')
local Writer = require('torch.file.Writer')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local door = require('torch.binding.door')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local streams = require('torch.file.streams')
local types = require('torch.binding.types')

declare.topic('Files')

local File, DiskFile, PipeFile, MemoryFile =
  streams.File, streams.DiskFile, streams.PipeFile, streams.MemoryFile
local states, Char = streams.states, types.all.Char

---@param class torch.Class
---@param key string
---@param doc string
---@param ... torch.Overload
local function declareOn(class, key, doc, ...)
  local name = class.__typename:match('[^.]*$') .. ':' .. key
  declare.into({ class }, name, { doc = doc, lenient = true, ... })
end

---@param class torch.Class
---@param open function
---@param signature string
---@param doc string
local function declareOpening(class, open, signature, doc)
  declare.into({ class }, class.__typename, {
    doc = doc .. ' With `quiet`, a failure gives nil instead of an error, and the file is quiet.',
    lenient = true,
    {
      signature .. ", [mode: 'r'|'w'|'rw' = 'r'], [quiet: boolean = false]",
      run = function(source, mode, quiet)
        local file = streams.open(class, open, source, mode, not quiet and class.__typename or nil)
        if file then
          states[file].quiet = quiet
        end
        return file
      end,
    },
  }, 'new')
end

declareOpening(
  DiskFile,
  C.th_file_open,
  'path: path',
  "Opens a file on disk. The mode 'w' empties it, and 'rw' keeps or creates it."
)
declareOpening(
  PipeFile,
  C.th_file_open_pipe,
  'command: path',
  "Runs a shell command, and reads its output ('r') or writes its input ('w')."
)

declare.into({ MemoryFile }, 'torch.MemoryFile', {
  doc = 'Opens a file in memory. A given storage holds the content followed by one zero.',
  lenient = true,
  {
    "[storage: CharStorage], [mode: 'r'|'w'|'rw' = 'rw']",
    run = function(storage, mode)
      storage = storage or lists.newStorage('torch.MemoryFile', Char, 1):fill(0)
      return streams.open(MemoryFile, C.th_file_open_memory, storage, mode, 'torch.MemoryFile')
    end,
  },
}, 'new')

---Declares a method that acts on an open file, and returns the file.
---@param class torch.Class
---@param key string
---@param doc string
---@param call fun(file: torch.File, argument: any): integer? status
---@param parameter? string
local function declareAction(class, key, doc, call, parameter)
  local name = 'File:' .. key
  local function step(...)
    return call(...) or 0
  end
  declareOn(class, key, doc, {
    'file: File, ' .. (parameter or ''),
    run = function(file, ...)
      streams.check(name, file, step, file, ...)
      return file
    end,
  })
end

local bigEndian = ffi.abi('be')
-- stylua: ignore
for _, row in ipairs({
  { File, 'ascii', C.TH_BINARY, false, 'Reads and writes numbers as text. This is the default.' },
  { File, 'binary', C.TH_BINARY, true, 'Reads and writes numbers as raw bytes.' },
  { File, 'autoSpacing', C.TH_AUTO_SPACING, true, 'In text, puts spaces between numbers and a newline after each call. This is the default.' },
  { File, 'noAutoSpacing', C.TH_AUTO_SPACING, false, 'In text, writes no separators.' },
  { DiskFile, 'bigEndianEncoding', C.TH_SWAP_BYTES, not bigEndian, 'Makes binary numbers big-endian.' },
  { DiskFile, 'littleEndianEncoding', C.TH_SWAP_BYTES, bigEndian, 'Makes binary numbers little-endian.' },
  { DiskFile, 'nativeEndianEncoding', C.TH_SWAP_BYTES, false, "Gives binary numbers the processor's byte order. This is the default." },
}) do
  declareAction(row[1], row[2], row[5], function(file)
    return C.th_file_set_option(file, row[3], row[4])
  end)
end

-- stylua: ignore
for _, row in ipairs({
  { 'quiet', 'quiet', true, 'Makes a failed read or write set `hasError` instead of raising an error.' },
  { 'pedantic', 'quiet', false, 'Makes a failed read or write raise an error. This is the default.' },
  { 'clearError', 'failed', false, 'Makes `hasError` false again.' },
  { 'referenced', 'referenced', '[on: boolean = false]', 'Chooses whether an object that is written twice is stored once, as it is by default.' },
  { 'trusted', 'trusted', '[on: boolean = true]', 'Chooses whether `readObject` gives stored functions that run, or placeholders.' },
}) do
  local parameter = type(row[3]) == 'string' and row[3] --[[@as string]] or nil
  declareAction(File, row[1], row[4], function(file, on)
    states[file][row[2]] = on or row[3] == true
  end, parameter)
end

declareAction(
  File,
  'longSize',
  'Sets the bytes in a binary Long: 4, or 8 (also written 0).',
  function(file, bytes)
    check.that(bytes == 0 or bytes == 4 or bytes == 8, 'File:longSize', 'bytes', '0, 4 or 8', bytes)
    return C.th_file_set_option(file, C.TH_SHORT_LONGS, bytes == 4)
  end,
  'bytes: integer'
)

declareAction(File, 'seek', 'Moves to a byte, counted from 1.', C.th_file_seek, 'position: integer')
declareAction(File, 'seekEnd', 'Moves past the last byte.', C.th_file_seek_end)
declareAction(File, 'synchronize', 'Flushes what has been written.', C.th_file_flush)
declareAction(DiskFile, 'noBuffer', 'Flushes after every write from now on.', C.th_file_unbuffer)

declareAction(
  File,
  'close',
  'Closes the file, and reports a failure of the last writes.',
  function(file)
    -- They remember every object that has passed through the file.
    states[file].reader, states[file].writer = nil, nil
    return C.th_file_close(file)
  end
)

-- stylua: ignore
for _, row in ipairs({
  { 'isBinary', 'Whether numbers are read and written as raw bytes.', function(file) return C.th_file_has_option(file, C.TH_BINARY) end },
  { 'isAutoSpacing', 'Whether numbers in text get separators.', function(file) return C.th_file_has_option(file, C.TH_AUTO_SPACING) end },
  { 'isQuiet', 'Whether a failed read or write only sets `hasError`.', function(file) return states[file].quiet end },
  { 'hasError', 'Whether a read or write has failed.', function(file) return states[file].failed end },
  { 'isReferenced', 'Whether an object that is written twice is stored once.', function(file) return states[file].referenced end },
  { 'isReadable', 'Whether the file was opened for reading.', function(file) return states[file].mode ~= 'w' end },
  { 'isWritable', 'Whether the file was opened for writing.', function(file) return states[file].mode ~= 'r' end },
  { 'position', 'The position of the next byte, counted from 1.', function(file) return door.number('File:position', C.th_file_position, file) end },
}) do
  declareOn(File, row[1], row[2], { 'file: File', run = row[3] })
end

for key, big in pairs({ isBigEndianCPU = true, isLittleEndianCPU = false }) do
  declare.into({ DiskFile }, 'torch.DiskFile.' .. key, {
    doc = ('Whether the processor is %s-endian.'):format(big and 'big' or 'little'),
    lenient = true,
    {
      '',
      run = function()
        return bigEndian == big
      end,
    },
  })
end

declareOn(MemoryFile, 'storage', 'The CharStorage that the file works on.', {
  'file: File',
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

local READS = 'Reads one number, or `count` numbers as a new storage. Given a storage, it fills that '
  .. 'and returns how many numbers there were.'

for _, element in ipairs(types.all) do
  local reading, writing = 'File:read' .. element.name, 'File:write' .. element.name
  local withStorage = ('file: File, storage: %sStorage'):format(element.name)

  declareOn(File, 'read' .. element.name, READS, {
    'file: File',
    run = function(file)
      return streams.number(reading, file, C.th_file_read_number, file, element.id)
    end,
  }, {
    'file: File, count: integer',
    run = function(file, count)
      local values = lists.newStorage(reading, element, 0)
      streams.check(reading, file, C.th_file_read_storage, file, values, count)
      return values
    end,
  }, {
    withStorage,
    run = function(file, values)
      return streams.number(reading, file, C.th_file_read_into, file, values)
    end,
  })

  declareOn(
    File,
    'write' .. element.name,
    'Writes a number or a storage, and returns how many numbers it wrote.',
    {
      'file: File, value: number',
      run = function(file, value)
        return streams.check(writing, file, C.th_file_write_number, file, element.id, value) and 1
          or 0
      end,
    },
    {
      withStorage,
      run = function(file, values)
        local written = streams.check(writing, file, C.th_file_write_storage, file, values)
        return written and C.th_storage_size(values) or 0
      end,
    }
  )
end

declareOn(File, 'readBool', 'Reads an Int, and tells whether it is 1.', {
  'file: File',
  run = function(file)
    return file:readInt() == 1
  end,
})

declareOn(File, 'writeBool', 'Writes the Int 1 for true, or 0 for false.', {
  'file: File, [value: any]',
  run = function(file, value)
    file:writeInt(value and 1 or 0)
  end,
})

declareOn(
  File,
  'readString',
  "Reads a line without its newline ('*l'), or the rest of the file ('*a').",
  {
    "file: File, [format: '*l'|'*a' = '*l']",
    run = function(file, format)
      local text = lists.newStorage('File:readString', Char, 0)
      streams.check('File:readString', file, C.th_file_read_text, file, text, format == '*l')
      return text:string()
    end,
  }
)

declareOn(File, 'writeString', 'Writes a string as it is, and returns its length.', {
  'file: File, text: string|number',
  run = function(file, text)
    text = tostring(text)
    return streams.check('File:writeString', file, C.th_file_write_text, file, text, #text)
        and #text
      or 0
  end,
})

declareOn(
  File,
  'readObject',
  'Reads the next object in the `.t7` format. From a disk or a pipe, stored functions are placeholders unless `file:trusted()` was called.',
  { 'file: File', run = Reader.readFrom }
)

declareOn(
  File,
  'writeObject',
  'Writes an object in the `.t7` format, with its storages whole. `label` names it in errors, and `hook(value)` may replace each value in it.',
  { 'file: File, [object: any], [label: any], [hook: function]', run = Writer.writeTo }
)

declareOn(
  File,
  'isWritableObject',
  "The object's type tag in the `.t7` format, or nil if it cannot be saved.",
  {
    'file: File, [object: any]',
    run = function(_, object)
      return Writer.tagOf(nil, object)
    end,
  }
)
