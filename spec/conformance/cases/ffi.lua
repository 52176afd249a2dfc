local ffi = require('ffi')

local C_TYPES = {
  Byte = 'unsigned char',
  Char = 'char',
  Short = 'short',
  Int = 'int',
  Long = 'long',
  Float = 'float',
  Double = 'double',
}

local function address(pointer)
  return tonumber(ffi.cast('intptr_t', pointer))
end

for _, kind in ipairs(TYPES) do
  case(
    kind .. ': data is a typed pointer to the first element of the view, counted from 0',
    function()
      local x = counted(kind, 2, 3)
      local pointer = torch.data(x[2])
      pointer[1] = 50
      return ffi.istype(C_TYPES[kind] .. '*', pointer),
        tonumber(pointer[0]),
        x,
        tonumber(pointer - x:data())
    end
  )

  case(kind .. ': cdata of a tensor shows its geometry, with the offset from 0', function()
    local x = counted(kind, 3, 4):t():narrow(1, 2, 2)
    local c = x:cdata()
    return c.nDimension,
      { tonumber(c.size[0]), tonumber(c.size[1]) },
      { tonumber(c.stride[0]), tonumber(c.stride[1]) },
      tonumber(c.storageOffset),
      tonumber(c.storage.size),
      tonumber(c.storage.data[4]),
      x:nElement()
  end)

  case(kind .. ': data and cdata of a storage', function()
    local s = torch[kind .. 'Storage']({ 4, 5, 6 })
    s:data()[0] = 9
    return tonumber(s:cdata().size), tonumber(torch.cdata(s).data[2]), torch.data(s) == s:data(), s
  end)

  case(
    kind .. ': the C types are declared as TH' .. kind .. 'Tensor and TH' .. kind .. 'Storage',
    function()
      local x = counted(kind, 1)
      return ffi.istype('TH' .. kind .. 'Tensor*', x:cdata()),
        ffi.istype('TH' .. kind .. 'Storage*', x:storage():cdata())
    end
  )

  case(kind .. ': a storage over foreign memory', function()
    local memory = ffi.new(C_TYPES[kind] .. '[3]', 1, 2, 3)
    local s = torch[kind .. 'Storage'](3, address(memory))
    s[1], memory[2] = 7, 8
    return s:totable(), tonumber(memory[0])
  end)
end

case('Half elements are 16-bit patterns', function()
  local x = torch.HalfTensor({ 1, -2, 65504 })
  local bits = ffi.cast('uint16_t*', x:data())
  return bits[0], bits[1], bits[2], x:size(1)
end)

case('data of a tensor with no storage is nil', function()
  local x = torch.Tensor()
  return x:data() == nil, torch.data(x) == nil, x:cdata().nDimension, x:cdata().storage == nil
end)

case('data and cdata of nil are nil', function()
  return torch.data(nil) == nil, torch.cdata(nil) == nil
end)

case('a second argument of true gives the address as an intptr_t', function()
  local x = counted('Float', 2, 3)
  return ffi.istype('intptr_t', torch.data(x, true)),
    tonumber(torch.data(x[2], true) - torch.data(x, true)),
    tonumber(torch.cdata(x, true)) == address(x:cdata())
end)

case('cdata follows a resize', function()
  local x = torch.Tensor(2)
  local c = x:cdata()
  x:resize(3, 4, 5)
  return c.nDimension, tonumber(c.size[2]), c.storage.data == x:data()
end)

case('ffi.copy, ffi.fill and ffi.string work on data', function()
  local x = torch.ByteTensor(5)
  ffi.fill(x:data(), 5, 46)
  ffi.copy(x:data() + 1, 'abc', 3)
  return x, ffi.string(x:data(), x:nElement())
end)

case('a tensor can reinterpret the memory of another', function()
  local x = torch.FloatTensor({ 1, -2 })
  return torch.IntTensor(torch.IntStorage(2, tonumber(torch.data(x, true)))):clone(), x
end)

case('resizing a storage over foreign memory is an error', function()
  local memory = ffi.new('int[2]')
  local s = torch.IntStorage(2, address(memory))
  return raises(s.resize, s, 4), memory[0]
end)

case('pointer is a number that identifies the object', function()
  local x = torch.Tensor(2)
  return type(torch.pointer(x)),
    torch.pointer(x) == address(x:cdata()),
    torch.pointer(x) == torch.pointer(x:view(2)),
    torch.pointer(x:storage()) == torch.pointer(x:view(2):storage()),
    torch.pointer(x) == torch.pointer(x:contiguous())
end)

case('pointer works on tables, functions and cdata pointers', function()
  local a, b, x = {}, {}, torch.Tensor(1)
  return torch.pointer(a) == torch.pointer(a),
    torch.pointer(a) == torch.pointer(b),
    type(torch.pointer(print)),
    torch.pointer(x:data()) == address(x:data())
end)

case('pushudata takes over one reference to a pointer', function()
  local x, s = counted('Float', 2), torch.IntStorage({ 3 })
  x:retain()
  s:retain()
  local same_x = torch.pushudata(torch.pointer(x), 'torch.FloatTensor')
  local same_s = torch.pushudata(s:cdata(), 'torch.IntStorage')
  same_x[1] = 9
  return x, same_x == x, same_s
end)

case('refcount counts the holders of a storage', function()
  local s = torch.DoubleStorage(2)
  local alone = s:cdata().refcount
  local x = torch.Tensor(s)
  local shared = s:cdata().refcount
  x:set()
  return alone, shared, s:cdata().refcount, x:cdata().refcount
end)
