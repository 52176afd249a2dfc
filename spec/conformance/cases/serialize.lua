local ALL_TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }

local function hex(bytes)
  return (bytes:gsub('.', function(char)
    return ('%02x'):format(char:byte())
  end))
end
local function again(value, mode)
  return torch.deserialize(torch.serialize(value, mode), mode)
end

local function with_path(body)
  local path = os.tmpname()
  local results = { body(path) }
  os.remove(path)
  return unpack(results)
end

local function ascii(...)
  return table.concat({ ... }, '\n') .. '\n'
end

-- Defines a class without making a global.
local function class(name, parent)
  local module, full = {}, 'serialize.' .. name
  if parent then
    return torch.class(full, 'serialize.' .. parent, module)
  end
  return (torch.class(full, module))
end

-- Exact bytes. Tables here have one key or are lists, since the order of other keys is not specified.

local OBJECTS = {
  {
    'nil',
    function()
      return nil
    end,
  },
  {
    'true',
    function()
      return true
    end,
  },
  {
    'false',
    function()
      return false
    end,
  },
  {
    'an integer',
    function()
      return -3
    end,
  },
  {
    'a fraction',
    function()
      return 0.1
    end,
  },
  {
    'infinity',
    function()
      return 1 / 0
    end,
  },
  {
    'a string',
    function()
      return 'a b\n\0\255'
    end,
  },
  {
    'the empty string',
    function()
      return ''
    end,
  },
  {
    'an empty table',
    function()
      return {}
    end,
  },
  {
    'a list',
    function()
      return { 5, 'x', true }
    end,
  },
  {
    'a named field',
    function()
      return { key = { 1 } }
    end,
  },
  {
    'a table met twice',
    function()
      local inner = {}
      return { inner, inner, {} }
    end,
  },
  {
    'a string met twice',
    function()
      return { 'ab', 'ab' }
    end,
  },
  {
    'an empty tensor',
    function()
      return torch.FloatTensor()
    end,
  },
  {
    'an empty storage',
    function()
      return torch.IntStorage()
    end,
  },
  {
    'a view, with all of its storage',
    function()
      return counted('Short', 2, 3):t():narrow(1, 2, 2)
    end,
  },
  {
    'an expansion',
    function()
      return counted('Short', 1, 2):expand(3, 2)
    end,
  },
  {
    'two views of one storage',
    function()
      local x = counted('Short', 2, 1)
      return { x[1], x[2] }
    end,
  },
  {
    'a tensor met twice',
    function()
      local x = counted('Short', 1)
      return { x, x }
    end,
  },
}
for _, kind in ipairs(ALL_TYPES) do
  OBJECTS[#OBJECTS + 1] = {
    'a ' .. kind .. 'Tensor',
    function()
      return data(kind, 1, 2)
    end,
  }
  OBJECTS[#OBJECTS + 1] = {
    'a ' .. kind .. 'Storage',
    function()
      return positive(kind, 2):storage()
    end,
  }
end

for _, object in ipairs(OBJECTS) do
  case(object[1] .. ' in binary', function()
    local value = object[2]()
    return hex(torch.serialize(value)), again(value)
  end)

  case(object[1] .. ' in ascii', function()
    local value = object[2]()
    return torch.serialize(value, 'ascii'), again(value, 'ascii')
  end)
end

case('a table that holds itself', function()
  local loop = {}
  loop[1] = loop
  local copy = again(loop)
  return torch.serialize(loop, 'ascii'), rawequal(copy[1], copy)
end)

-- Round trips

for _, mode in ipairs({ 'binary', 'ascii' }) do
  case(mode .. ': save writes the bytes of serialize, and load reads them', function()
    return with_path(function(path)
      local value = { data('Double', 2, 2), 'text' }
      torch.save(path, value, mode)
      local file = assert(io.open(path, 'rb'))
      local bytes = file:read('*a')
      file:close()
      return bytes == torch.serialize(value, mode), torch.load(path, mode)
    end)
  end)

  case(mode .. ': reals come back exactly', function()
    local x = torch.Tensor({ math.pi, 1e-300, -1 / 3, 2 ^ 53 - 1 })
    local y = torch.FloatTensor({ math.pi, 1e-30, -1 / 3 })
    return again(x, mode):equal(x), again(y, mode):equal(y), again(0.1 + 0.2, mode) == 0.1 + 0.2
  end)

  case(mode .. ': NaN and infinities', function()
    return again(torch.FloatTensor({ 0 / 0, 1 / 0, -1 / 0 }), mode)
  end)

  case(mode .. ': keys of every kind', function()
    return again(
      { 1, 2, [4] = 'gap', [-1.5] = 'real', [true] = false, name = { deep = { 'er' } } },
      mode
    )
  end)

  case(mode .. ': views keep their geometry and go on sharing', function()
    local x = counted('Double', 3, 3)
    local copy = again({ x, x:t():narrow(1, 2, 2), x:storage() }, mode)
    copy[2]:zero()
    return copy, copy[2]:stride(), copy[2]:storageOffset(), x
  end)

  case(mode .. ': through a CharStorage', function()
    local storage = torch.serializeToStorage({ 1, 'a' }, mode)
    return torch.typename(storage),
      storage:string() == torch.serialize({ 1, 'a' }, mode),
      torch.deserializeFromStorage(storage, mode)
  end)

  case(mode .. ': a function with upvalues', function()
    local scale, offsets = 3, { torch.Tensor({ 10 }) }
    local copy = again(function(x)
      return math.abs(x) * scale + offsets[1][1]
    end, mode)
    scale = 0
    return copy(-2)
  end)
end

case('tables and tensors as keys keep their identity', function()
  local key, x = {}, counted('Int', 1)
  local copy = again({ key, x, { [key] = 'table', [x] = 'tensor' } })
  return copy[3][copy[1]], copy[3][copy[2]]
end)

case('a cycle through several tables', function()
  local a, b = { name = 'a' }, { name = 'b' }
  a.next, b.next = b, a
  local copy = again(a)
  return copy.next.name, rawequal(copy.next.next, copy)
end)

case('a plain metatable is dropped', function()
  local copy = again(setmetatable({ 1 }, {
    __index = function()
      return 5
    end,
  }))
  return copy, getmetatable(copy) == nil
end)

case('a hundred levels of nesting', function()
  local value = { 'core' }
  for _ = 1, 100 do
    value = { value }
  end
  local copy, depth = again(value), 0
  while type(copy) == 'table' do
    copy, depth = copy[1], depth + 1
  end
  return copy, depth
end)

case('a loaded tensor can be resized', function()
  return again(counted('Double', 2)):resize(50):fill(1):sum()
end)

case('a window is saved as a storage of its own', function()
  local s = torch.IntStorage({ 1, 2, 3 })
  local copy = again({ s, torch.IntStorage(s, 2) })
  copy[2][1] = 0
  return copy
end)

case('a tensor resized to nothing keeps its storage', function()
  local copy = again(counted('Int', 3):resize(0))
  return copy, copy:storage()
end)

case('loading ignores the default type', function()
  local bytes = torch.serialize(torch.Tensor({ 1 }))
  torch.setdefaulttensortype('torch.FloatTensor')
  return torch.deserialize(bytes)
end)

case('bytes after the object are ignored', function()
  return torch.deserialize(torch.serialize(5) .. 'more')
end)

case('save replaces a longer file, and has the aliases saveobj and loadobj', function()
  return with_path(function(path)
    torch.save(path, torch.zeros(100))
    torch.saveobj(path, 'short')
    return torch.loadobj(path), torch.DiskFile(path):seekEnd():position()
  end)
end)

for _, bits in ipairs({ 32, 64 }) do
  case(('load reads %d-bit longs in mode b%d'):format(bits, bits), function()
    return with_path(function(path)
      local file = torch.DiskFile(path, 'w'):binary():longSize(bits / 8)
      file:writeObject(torch.LongTensor({ { 1, -2 } }))
      local length = file:position() - 1
      file:close()
      return length, torch.load(path, 'b' .. bits)
    end)
  end)
end

-- Functions

case('functions that shared an upvalue go on sharing it', function()
  local count = 10
  local copy = again({
    function()
      count = count + 1
    end,
    function()
      return count
    end,
  })
  copy[1]()
  return copy[2](), count
end)

case('a recursive function', function()
  local function factorial(n)
    return n < 2 and 1 or n * factorial(n - 1)
  end
  return again(factorial)(5)
end)

case('a function met twice, with nil and false upvalues', function()
  local none, no = nil, false
  local function f()
    return none == nil, no
  end
  local copy = again({ f, f })
  return rawequal(copy[1], copy[2]), copy[1]()
end)

-- References

case('a file remembers objects across calls, so a change is not written again', function()
  local file, value = torch.MemoryFile(), { 1 }
  file:writeObject(value)
  value[1] = 2
  file:writeObject(value)
  file:seek(1)
  local first, second = file:readObject(), file:readObject()
  return second, rawequal(first, second)
end)

case('referenced(false) writes an object afresh each time', function()
  local file, value = torch.MemoryFile(), { 1 }
  local returned = file:referenced(false)
  file:writeObject(value)
  value[1] = 2
  file:writeObject(value)
  file:seek(1)
  return rawequal(returned, file),
    file:isReferenced(),
    file:readObject(),
    file:readObject(),
    file:storage():string()
end)

case('save and load without references lose sharing', function()
  return with_path(function(path)
    local x = counted('Int', 2)
    torch.save(path, { x, x }, 'binary', false)
    local copy = torch.load(path, 'binary', false)
    copy[1]:zero()
    return copy, torch.load(path)
  end)
end)

case('a hook replaces each object as it is written', function()
  local file, x = torch.MemoryFile(), counted('Double', 2)
  file:writeObject({ x, { x } }, nil, function(value)
    return torch.isTensor(value) and value:float() or value
  end)
  local copy = file:seek(1):readObject()
  return copy, rawequal(copy[1], copy[2][1])
end)

case('isWritableObject gives the type tag, or nil', function()
  local file, tags = torch.MemoryFile(), {}
  for i, value in ipairs({
    1,
    's',
    {},
    torch.Tensor(),
    false,
    function() end,
    print,
    io.stdout,
    file,
  }) do
    tags[i] = file:isWritableObject(value) or 'no'
  end
  return tags, file:isWritableObject(nil)
end)

-- Classes

case('an instance is saved as a table of its fields, and loaded without __init', function()
  local Point, calls = class('Point'), 0
  function Point:__init(x)
    self.x, calls = x, calls + 1
  end
  function Point:double()
    return 2 * self.x
  end
  local point = Point.new(4)
  local copy = again(point)
  return torch.serialize(point, 'ascii'), torch.typename(copy), copy:double(), calls
end)

case('write and read methods replace the fields, and read is given the saved version', function()
  local Packed = class('Packed')
  Packed.__version = 3
  function Packed:write(file)
    file:writeInt(self.n)
    file:writeObject(self.label)
  end
  function Packed:read(file, version)
    self.n, self.label, self.version = file:readInt(), file:readObject(), version
  end
  local packed = Packed.new()
  packed.n, packed.label, packed.cache = 7, 'seven', 'dropped'
  local bytes = torch.serialize(packed, 'ascii')
  Packed.__version = 4
  return bytes, torch.deserialize(bytes, 'ascii')
end)

case('__write and __read come before write and read', function()
  local Stream = class('Stream')
  Stream.write, Stream.read = error, error
  function Stream:__write(file)
    file:writeDouble(1.5)
  end
  function Stream:__read(file)
    self.value = file:readDouble()
  end
  return again(Stream.new())
end)

case('write and read are inherited, and the version is not', function()
  local Base = class('Base')
  Base.__version = 5
  function Base:write(file)
    file:writeInt(1)
  end
  function Base:read(file, version)
    self.n, self.version = file:readInt(), version
  end
  local copy = again(class('Derived', 'Base').new())
  return copy, torch.typename(copy)
end)

case('read alone is handed the table of fields', function()
  local Upgraded = class('Upgraded')
  function Upgraded:read(file)
    self.renamed = file:readObject().old
  end
  local value = Upgraded.new()
  value.old = 8
  return again(value)
end)

case('instances in a cycle', function()
  local Node = class('Node')
  local a, b = Node.new(), Node.new()
  a.peer, b.peer = b, a
  local copy = again(a)
  return torch.typename(copy.peer), rawequal(copy.peer.peer, copy)
end)

case('a field of an instance that cannot be saved is skipped', function()
  local value = class('Logger').new()
  value.kept, value.handle, value.builtin = 1, io.stdout, print
  return again(value)
end)

-- Older files

case('an object with no version header has version 0', function()
  local Old = class('Old')
  function Old:read(file, version)
    self.n, self.version = file:readInt(), version
  end
  return torch.deserialize(ascii(4, 1, 13, 'serialize.Old', 42), 'ascii')
end)

for _, tag in ipairs({ 6, 7 }) do
  case('the older function tag ' .. tag .. ' lists bare upvalues', function()
    local upvalue = 0
    local code, file =
      string.dump(function()
        return upvalue
      end), torch.MemoryFile():binary()
    file:writeInt(tag)
    if tag == 7 then
      file:writeInt(100)
    end
    file:writeInt(#code)
    file:writeString(code)
    file:writeObject({ 'restored' })
    return file:seek(1):readObject()()
  end)
end

for _, bad in ipairs({
  {
    'saving a built-in function',
    function()
      torch.serialize({ print })
    end,
  },
  {
    'saving a coroutine',
    function()
      torch.serialize(coroutine.create(function() end))
    end,
  },
  {
    'saving a file',
    function()
      torch.serialize(torch.MemoryFile())
    end,
  },
  {
    'saving in an unknown mode',
    function()
      torch.save('no-such-folder/file', 1, 'text')
    end,
  },
  {
    'saving into a missing folder',
    function()
      torch.save('no-such-folder/file', 1)
    end,
  },
  {
    'loading a missing file',
    function()
      torch.load('no-such-folder/file')
    end,
  },
  {
    'loading an unknown tag',
    function()
      torch.deserialize(ascii(99), 'ascii')
    end,
  },
  {
    'loading an unknown class',
    function()
      torch.deserialize(ascii(4, 1, 3, 'V 1', 7, 'no.Such', 0), 'ascii')
    end,
  },
  {
    'loading a truncated tensor',
    function()
      torch.deserialize(torch.serialize(torch.ones(4)):sub(1, -5))
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2])
  end)
end
