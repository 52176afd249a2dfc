for _, kind in ipairs(TYPES) do
  local function Storage(...)
    return torch[kind .. 'Storage'](...)
  end

  case(kind .. ': from a table and back', function()
    local s = Storage({ 3, 1, 2 })
    return s, s:size(), #s, s:totable(), s:elementSize(), torch.typename(s), torch.isStorage(s)
  end)

  case(kind .. ': a window shares memory', function()
    local s = Storage({ 1, 2, 3, 4, 5 })
    local window = Storage(s, 2, 3)
    window[1] = 9
    return s, window
  end)
end

local ALL_TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }

-- Calls body(path) on a temporary file that holds `content`; returns its results and the file's final bytes.
local function with_file(content, body)
  local path = os.tmpname()
  local file = assert(io.open(path, 'wb'))
  file:write(content)
  file:close()
  local results = { body(path) }
  collectgarbage()
  file = assert(io.open(path, 'rb'))
  local bytes = file:read('*a')
  file:close()
  os.remove(path)
  return results, bytes
end

for _, kind in ipairs(ALL_TYPES) do
  local function Storage(...)
    return torch[kind .. 'Storage'](...)
  end

  case(kind .. ': empty and sized', function()
    return Storage(),
      Storage(0),
      Storage({}),
      Storage(4):size(),
      Storage():totable(),
      Storage():elementSize()
  end)

  case(kind .. ': fill, resize and copy return self', function()
    local s = Storage(2)
    return rawequal(s:fill(7), s),
      s:totable(),
      rawequal(s:resize(3), s),
      rawequal(s:copy(Storage({ 1, 2, 3 })), s),
      s
  end)

  case(kind .. ': resize keeps the leading elements', function()
    local grown = Storage({ 1, 2, 3 }):resize(100)
    return #grown,
      grown[1],
      grown[3],
      Storage({ 1, 2, 3 }):resize(2),
      Storage({ 1, 2, 3 }):resize(0)
  end)

  case(kind .. ': copy converts from every type', function()
    local copies = {}
    for _, from in ipairs(ALL_TYPES) do
      copies[from] = Storage(3):copy(torch[from .. 'Storage']({ 0, 5, 127 })):totable()
    end
    return copies
  end)

  case(kind .. ': a shared mapping writes raw little-endian elements to the file', function()
    return with_file('', function(path)
      local s = Storage(path, true, 2)
      s[1], s[2] = 1, 100
      return #s, Storage(path):totable()
    end)
  end)
end

case('integer types hold their whole range', function()
  return torch.ByteStorage({ 0, 255 }),
    torch.CharStorage({ -128, 127 }),
    torch.ShortStorage({ -32768, 32767 }),
    torch.IntStorage({ -2 ^ 31, 2 ^ 31 - 1 }),
    torch.LongStorage({ -2 ^ 53, 2 ^ 53 })
end)

case('fractions are cut towards zero in integer storages', function()
  local s = torch.IntStorage({ 1.9, -1.9, 0 })
  s[3] = 2.5
  return s, torch.ByteStorage(2):fill(3.99)
end)

case('elements read as Lua numbers, Long included', function()
  return type(torch.LongStorage({ 1 })[1]), type(torch.HalfStorage({ 1 })[1])
end)

case('a Float element is rounded to single precision', function()
  return ('%.17g'):format(torch.FloatStorage({ 0.1 })[1]), torch.FloatStorage({ 16777217 })[1]
end)

case('numeric strings count as numbers', function()
  local s = torch.DoubleStorage({ '1.5', '2' })
  s[2] = '7'
  return s, s['1']
end)

case('torch.Storage has the default type', function()
  local before = torch.typename(torch.Storage())
  torch.setdefaulttensortype('torch.FloatTensor')
  return before, torch.Storage({ 1, 2 })
end)

case('new makes a storage of the same type', function()
  return torch.IntStorage(1).new({ 4, 5 }), torch.ShortStorage.new({ 6 })
end)

case('torch.totable accepts a storage', function()
  return torch.totable(torch.IntStorage({ 4, 5 }))
end)

case('isStorage is false for anything else', function()
  return torch.isStorage(torch.Tensor()),
    torch.isStorage({}),
    torch.isStorage(1),
    torch.isStorage(nil)
end)

case('an unknown field reads as nil', function()
  return torch.IntStorage(1).missing == nil
end)

case('a window defaults to the rest of the storage', function()
  local s = torch.IntStorage({ 1, 2, 3, 4 })
  torch.IntStorage(s, 3):fill(0)
  torch.IntStorage(s)[1] = 9
  return s, torch.IntStorage(s, 2), torch.IntStorage(torch.IntStorage(s, 2), 1, 2)
end)

case('a window keeps its parent alive', function()
  local window = torch.DoubleStorage(torch.DoubleStorage({ 1, 2, 3 }), 2, 2)
  collectgarbage()
  collectgarbage()
  return window
end)

case('two windows exchange halves through a scratch storage', function()
  local s = torch.IntStorage({ 1, 2, 3, 4 })
  local left, right = torch.IntStorage(s, 1, 2), torch.IntStorage(s, 3, 2)
  local scratch = torch.IntStorage(2):copy(left)
  left:copy(right)
  right:copy(scratch)
  return s
end)

case('equality is identity of the storage, not of its values', function()
  local x = torch.Tensor({ 1, 2 })
  return x:storage() == x:storage(), x:storage() == x:clone():storage(), x:size() == x:size()
end)

case('retain and free balance each other', function()
  local s = torch.IntStorage({ 1, 2 })
  s:retain()
  s:free()
  return s
end)

for _, kind in ipairs({ 'Byte', 'Char' }) do
  case(kind .. ': string(text) resizes, fills and returns self', function()
    local s = torch[kind .. 'Storage'](10)
    return rawequal(s:string('a\0\255z'), s), s, s:string()
  end)

  case(kind .. ': the empty string', function()
    return torch[kind .. 'Storage']():string(), torch[kind .. 'Storage'](3):string('')
  end)
end

case('a private mapping covers the file and never changes it', function()
  return with_file('abcd', function(path)
    local s = torch.CharStorage(path)
    s[1] = 65
    return s:string(), torch.CharStorage(path, false):string()
  end)
end)

case('a shared mapping changes the file and other shared mappings', function()
  return with_file('abcd', function(path)
    local one, two = torch.CharStorage(path, true), torch.CharStorage(path, true)
    one[2] = 66
    return two:string()
  end)
end)

case('a mapping counts its size in elements', function()
  return with_file('\1\0\2\0\3\0\4\0', function(path)
    return torch.ShortStorage(path):totable(),
      torch.ShortStorage(path, false, 3):totable(),
      #torch.LongStorage(path)
  end)
end)

case('a shared mapping extends a short file', function()
  local results, bytes = with_file('ab', function(path)
    return #torch.ByteStorage(path, true, 5)
  end)
  return results, #bytes, bytes:sub(2)
end)

case('a shared mapping creates a missing file', function()
  return with_file('', function(path)
    os.remove(path)
    return #torch.ByteStorage(path, true, 3):fill(65)
  end)
end)

case('a tensor can view a mapping', function()
  return with_file('\1\2\3\4\5\6', function(path)
    local x = torch.ByteTensor(torch.ByteStorage(path, true)):view(2, 3)
    x:select(2, 2):fill(0)
    return x:clone()
  end)
end)

case('a private mapping longer than the file is an error', function()
  return with_file('abcd', function(path)
    return raises(torch.ByteStorage, path, false, 5)
  end)
end)

case('growing a mapping is an error', function()
  return with_file('abcd', function(path)
    local s = torch.ByteStorage(path)
    return raises(s.resize, s, 8)
  end)
end)

for _, bad in ipairs({
  {
    'reading index 0',
    function(s)
      return s[0]
    end,
  },
  {
    'reading a negative index',
    function(s)
      return s[-1]
    end,
  },
  {
    'reading past the end',
    function(s)
      return s[4]
    end,
  },
  {
    'writing past the end',
    function(s)
      s[4] = 1
    end,
  },
  {
    'setting a field',
    function(s)
      s.field = 1
    end,
  },
  {
    'a table with a word in it',
    function()
      torch.IntStorage({ 1, 'two' })
    end,
  },
  {
    'a nested table',
    function()
      torch.IntStorage({ { 1 } })
    end,
  },
  {
    'a window that starts at 0',
    function(s)
      torch.IntStorage(s, 0, 1)
    end,
  },
  {
    'a window that ends outside',
    function(s)
      torch.IntStorage(s, 2, 3)
    end,
  },
  {
    'a window of another type',
    function(s)
      torch.FloatStorage(s)
    end,
  },
  {
    'resizing a window',
    function(s)
      torch.IntStorage(s, 1, 2):resize(5)
    end,
  },
  {
    'copying from another size',
    function(s)
      s:copy(torch.IntStorage(2))
    end,
  },
  {
    'copying from a tensor',
    function(s)
      s:copy(torch.IntTensor(3))
    end,
  },
  {
    'fill without a value',
    function(s)
      s:fill()
    end,
  },
  {
    'privately mapping a missing file',
    function()
      torch.ByteStorage('no-such-folder/no-such-file')
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], torch.IntStorage({ 1, 2, 3 }))
  end)
end
