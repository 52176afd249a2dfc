local function bytes_of(path)
  local file = assert(io.open(path, 'rb'))
  local bytes = file:read('*a')
  file:close()
  return bytes
end

-- Calls body(path) on a temporary file that holds `content`, then removes the file.
local function with_path(content, body)
  local path = os.tmpname()
  local file = assert(io.open(path, 'wb'))
  file:write(content)
  file:close()
  local results = { body(path) }
  os.remove(path)
  return unpack(results)
end

-- written(write) gives the bytes that write(file) produces; reading(bytes, read) gives the results of read(file).
local MEDIA = {
  {
    name = 'DiskFile',
    written = function(write)
      return with_path('', function(path)
        local file = torch.DiskFile(path, 'rw')
        local results = { write(file) }
        file:close()
        return bytes_of(path), unpack(results)
      end)
    end,
    reading = function(bytes, read)
      return with_path(bytes, function(path)
        return read(torch.DiskFile(path, 'r'))
      end)
    end,
  },
  {
    name = 'MemoryFile',
    written = function(write)
      local file = torch.MemoryFile()
      local results = { write(file) }
      return file:storage():string():sub(1, -2), unpack(results)
    end,
    reading = function(bytes, read)
      return read(torch.MemoryFile(torch.CharStorage():string(bytes .. '\0'), 'r'))
    end,
  },
}

local SAMPLES = {
  Byte = { 65, 200, 66 },
  Char = { 65, -56, 66 },
  Short = { 1, -2, 300 },
  Int = { 1, -2, 70000 },
  Long = { 1, -2, 2 ^ 40 },
  Float = { 0.1, -2, 1e20 },
  Double = { 0.1, -2, 1e200 },
}

for _, medium in ipairs(MEDIA) do
  local written, reading = medium.written, medium.reading
  local function on_medium(name, body)
    case(medium.name .. ': ' .. name, body)
  end

  for _, mode in ipairs({ 'ascii', 'binary' }) do
    for _, kind in ipairs(TYPES) do
      on_medium(('%s in %s, as a number and as a storage'):format(kind, mode), function()
        local bytes, count = written(function(file)
          file[mode](file)
          file['write' .. kind](file, SAMPLES[kind][1])
          return file['write' .. kind](file, torch[kind .. 'Storage'](SAMPLES[kind]))
        end)
        return bytes,
          count,
          reading(bytes, function(file)
            local read, into = file[mode](file)['read' .. kind], torch[kind .. 'Storage'](1)
            return read(file),
              read(file, 2),
              read(file, into),
              into[1] == torch[kind .. 'Storage'](SAMPLES[kind])[3]
          end)
      end)
    end

    on_medium('booleans in ' .. mode .. ' are the ints 1 and 0', function()
      return written(function(file)
        file[mode](file)
        file:writeBool(true)
        file:writeBool(false)
        file:seek(1)
        return file:readBool(), file:readBool()
      end)
    end)

    on_medium('an empty storage in ' .. mode .. ' writes nothing', function()
      return written(function(file)
        return file[mode](file):writeInt(torch.IntStorage())
      end)
    end)
  end

  on_medium('starts in ascii, spaced, pedantic and referenced', function()
    return reading('', function(file)
      return file:isBinary(),
        file:isAutoSpacing(),
        file:isQuiet(),
        file:hasError(),
        file:isReferenced(),
        file:isReadable(),
        file:isWritable(),
        file:position(),
        torch.typename(file),
        torch.isTypeOf(file, 'torch.File')
    end)
  end)

  on_medium('switches return self', function()
    return reading('', function(file)
      local same = rawequal(
        file:binary():noAutoSpacing():quiet():clearError():synchronize():seek(1):seekEnd(),
        file
      )
      local switched = { file:isBinary(), file:isAutoSpacing(), file:isQuiet() }
      file:ascii():autoSpacing():pedantic()
      return same, switched, { file:isBinary(), file:isAutoSpacing(), file:isQuiet() }
    end)
  end)

  on_medium('noAutoSpacing writes no separators', function()
    return written(function(file)
      file:noAutoSpacing():writeInt(torch.IntStorage({ 1, 2 }))
      file:writeDouble(3.5)
    end)
  end)

  on_medium('ascii reading skips white space and eats one newline afterwards', function()
    return reading('  1\t2\n\n3 4.5e1\nrest', function(file)
      return file:readInt(2),
        file:position(),
        file:readInt(),
        file:readDouble(),
        file:readString('*a')
    end)
  end)

  on_medium('noAutoSpacing leaves the newline unread', function()
    return reading('1\nrest', function(file)
      return file:noAutoSpacing():readInt(), file:readString('*a')
    end)
  end)

  on_medium('infinities in ascii', function()
    return written(function(file)
      file:writeDouble(torch.DoubleStorage({ 1 / 0, -1 / 0 }))
      return file:seek(1):readDouble(2)
    end)
  end)

  on_medium('writeString adds nothing and returns the length', function()
    return written(function(file)
      return file:writeString('a\0b'), file:writeString(''), file:writeString('c\n')
    end)
  end)

  on_medium('readString reads a line without its newline, or the rest', function()
    return reading('one\n\nthree\r\nfour\nfive', function(file)
      return file:readString('*l'),
        file:readString('*l'),
        file:readString('*l'),
        file:readString('*a')
    end)
  end)

  on_medium('a long last line needs no newline', function()
    return reading(('x'):rep(3000), function(file)
      return #file:readString('*l'), file:hasError()
    end)
  end)

  on_medium('positions count bytes from 1', function()
    return reading('abcdef', function(file)
      return file:binary():seek(3):readChar(),
        file:position(),
        file:seekEnd():position(),
        file:seek(1):readByte()
    end)
  end)

  on_medium('writing after a seek overwrites', function()
    return written(function(file)
      file:writeString('abcdef')
      file:seek(3):writeString('XY')
      file:seekEnd():writeString('!')
    end)
  end)

  on_medium('a quiet short read gives what there was and sets the error until cleared', function()
    return reading('\1\0\2\0', function(file)
      return file:binary():quiet():readShort(5),
        file:hasError(),
        file:seek(1):readShort(),
        file:hasError(),
        file:clearError():hasError(),
        file:readShort(torch.ShortStorage(4))
    end)
  end)

  on_medium('a quiet readString at the end gives an empty string', function()
    return reading('', function(file)
      return file:quiet():readString('*l'), file:readString('*a'), file:hasError()
    end)
  end)

  on_medium('a quiet read of a word as a number sets the error', function()
    return reading('1 2 three', function(file)
      return file:quiet():readInt(3), file:hasError()
    end)
  end)

  for _, size in ipairs({ 0, 4, 8 }) do
    on_medium('longSize ' .. size, function()
      return written(function(file)
        file:binary():longSize(size):writeLong(torch.LongStorage({ 1, -2 }))
        return file:seek(1):readLong(2)
      end)
    end)
  end

  on_medium('objects and numbers can be mixed', function()
    return select(
      2,
      written(function(file)
        file:writeInt(7)
        file:writeObject({ 'a', counted('Int', 2) })
        file:writeString('end')
        file:seek(1)
        return file:readInt(), file:readObject(), file:readString('*a')
      end)
    )
  end)

  for _, bad in ipairs({
    {
      'reading past the end',
      function(file)
        file:binary():readInt(2)
      end,
    },
    {
      'reading a word as a number',
      function(file)
        file:readInt()
      end,
    },
    {
      'readString at the end',
      function(file)
        file:seekEnd():readString('*a')
      end,
    },
    {
      'readString with an unknown format',
      function(file)
        file:readString('*x')
      end,
    },
    {
      'reading into a storage of another type',
      function(file)
        file:readChar(torch.IntStorage(1))
      end,
    },
    {
      'writing to a read-only file, even quietly,',
      function(file)
        file:quiet():writeInt(1)
      end,
    },
    {
      'seeking to 0',
      function(file)
        file:seek(0)
      end,
    },
    {
      'longSize 3',
      function(file)
        file:longSize(3)
      end,
    },
    {
      'reading after close',
      function(file)
        file:close()
        file:readChar()
      end,
    },
    {
      'closing twice',
      function(file)
        file:close()
        file:close()
      end,
    },
  }) do
    on_medium(bad[1] .. ' is an error', function()
      return reading('word', function(file)
        return raises(bad[2], file)
      end)
    end)
  end
end

-- DiskFile

local on_disk = MEDIA[1].written

for _, order in ipairs({ 'bigEndianEncoding', 'littleEndianEncoding', 'nativeEndianEncoding' }) do
  case('DiskFile: ' .. order, function()
    return on_disk(function(file)
      file[order](file:binary())
      for _, kind in ipairs(TYPES) do
        file['write' .. kind](file, 3)
      end
      file:seek(1)
      local values = {}
      for i, kind in ipairs(TYPES) do
        values[i] = file['read' .. kind](file)
      end
      return values
    end)
  end)
end

case('DiskFile: byte order does not touch ascii', function()
  return on_disk(function(file)
    file:bigEndianEncoding():writeInt(258)
  end)
end)

case('DiskFile: the byte order of the machine', function()
  return torch.DiskFile.isLittleEndianCPU(), torch.DiskFile.isBigEndianCPU()
end)

case('DiskFile: opens for reading by default', function()
  return with_path('5', function(path)
    return torch.DiskFile(path):isWritable(), torch.DiskFile(path):readInt()
  end)
end)

for _, mode in ipairs({ 'w', 'rw' }) do
  case('DiskFile: mode ' .. mode .. ' on an existing and on a missing file', function()
    return with_path('abcdef', function(path)
      local function write()
        local file = torch.DiskFile(path, mode)
        file:writeString('XY')
        file:close()
        return bytes_of(path)
      end
      return write(), os.remove(path), write()
    end)
  end)
end

case('DiskFile: synchronize and noBuffer make writes visible', function()
  return with_path('', function(path)
    local file = torch.DiskFile(path, 'w')
    file:writeString('one')
    file:synchronize()
    local first = bytes_of(path)
    file:close()
    file = torch.DiskFile(path, 'w'):noBuffer()
    file:writeString('two')
    return first, bytes_of(path)
  end)
end)

case('DiskFile: tostring', function()
  return with_path('', function(path)
    local file = torch.DiskFile(path, 'r')
    local function shown()
      return (tostring(file):gsub('<.*>', '<PATH>'))
    end
    local open = shown()
    file:close()
    return open, shown()
  end)
end)

case('DiskFile: a missing file is an error, or nil when quiet', function()
  return raises(torch.DiskFile, 'no-such-folder/file'),
    torch.DiskFile('no-such-folder/file', 'r', true) == nil
end)

case('DiskFile: the third argument makes it quiet', function()
  return with_path('', function(path)
    return torch.DiskFile(path, 'r', true):isQuiet()
  end)
end)

case('DiskFile: an unknown mode, or reading a write-only file, is an error', function()
  return with_path('1', function(path)
    local file = torch.DiskFile(path, 'w')
    return raises(torch.DiskFile, path, 'x'), raises(file.readInt, file)
  end)
end)

-- MemoryFile

case('MemoryFile: is readable and writable by default', function()
  return tostring(torch.MemoryFile()),
    tostring(torch.MemoryFile('r')),
    tostring(torch.MemoryFile('w'))
end)

case('MemoryFile: its storage ends in a zero byte', function()
  local file = torch.MemoryFile()
  file:writeString('hi')
  return file:storage(), torch.MemoryFile():storage()
end)

case('MemoryFile: works directly on a given storage', function()
  local storage = torch.CharStorage():string('abc\0')
  torch.MemoryFile(storage):writeString('X')
  return storage:string()
end)

case('MemoryFile: its storage outlives it', function()
  local file = torch.MemoryFile()
  file:writeInt(12)
  local storage = file:storage()
  file:close()
  return storage:string(), tostring(file)
end)

case('MemoryFile: grows as needed', function()
  local file = torch.MemoryFile()
  for i = 1, 2000 do
    file:writeInt(i)
  end
  return file:position(), torch.IntTensor(file:seek(1):readInt(2000)):sum()
end)

case('MemoryFile: a storage with no final zero is an error', function()
  return raises(torch.MemoryFile, torch.CharStorage():string('abc'))
end)

case('MemoryFile: seeking past the end is an error', function()
  local file = torch.MemoryFile()
  return raises(file.seek, file, 5), file:clearError():quiet():seek(5):hasError(), file:position()
end)

-- PipeFile

case('PipeFile: reads the output of a command', function()
  local pipe = torch.PipeFile('echo 1 2 3; echo done')
  local numbers, line = pipe:readInt(3), pipe:readString('*l')
  local shown = tostring(pipe)
  pipe:close()
  return numbers, line, shown, torch.isTypeOf(pipe, 'torch.DiskFile')
end)

case('PipeFile: writes to the input of a command', function()
  return with_path('', function(path)
    local pipe =
      torch.PipeFile(("tr a-z A-Z > '%s.part' && mv '%s.part' '%s'"):format(path, path, path), 'w')
    pipe:writeString('abc ')
    pipe:writeInt(4)
    pipe:close()
    for _ = 1, 100 do
      if bytes_of(path) ~= '' then
        break
      end
      os.execute('sleep 0.05')
    end
    return bytes_of(path)
  end)
end)

case('PipeFile: reads a binary object', function()
  return with_path(torch.serialize({ counted('Float', 2, 2), 'text' }), function(path)
    return torch.PipeFile(("cat '%s'"):format(path)):binary():readObject()
  end)
end)

case('PipeFile: quiet at the end of the output', function()
  local pipe = torch.PipeFile('printf ab', 'r', true)
  return pipe:binary():readChar(5), pipe:hasError()
end)

case('PipeFile: mode rw is an error', function()
  return raises(torch.PipeFile, 'true', 'rw')
end)
