local ALL_TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }

-- Every digit of every element, so that rounding is compared exactly.
local function digits(x)
  local texts = {}
  for i = 1, x:size(1) do
    texts[i] = ('%.17g'):format(x[i])
  end
  return texts
end

for _, from in ipairs(ALL_TYPES) do
  for _, to in ipairs(ALL_TYPES) do
    case(from .. ' to ' .. to, function()
      local low = (from == 'Byte' or to == 'Byte') and 0 or -100.75
      local x = torch[from .. 'Tensor']({ { low, 1.5 }, { 2.75, 127 } })
      return torch[to .. 'Tensor'](2, 2):copy(x:t()), x[to:lower()](x)
    end)
  end

  case(from .. ': converting to its own type returns self', function()
    local x = counted(from, 2)
    return rawequal(x[from:lower()](x), x),
      rawequal(x:type(x:type()), x),
      rawequal(x:typeAs(x.new()), x)
  end)

  case(from .. ': an empty tensor converts to an empty tensor', function()
    local x = torch[from .. 'Tensor']()
    return x:float(), x:type('torch.LongTensor')
  end)
end

case('copy returns self and keeps no link to the source', function()
  local x, source = torch.Tensor(3), counted('Double', 3)
  local returned = x:copy(source)
  source:fill(0)
  return rawequal(returned, x), x
end)

for _, pair in ipairs({
  {
    'a matrix into a vector',
    function()
      return torch.IntTensor(6), counted('Int', 2, 3)
    end,
  },
  {
    'a matrix into another shape',
    function()
      return torch.IntTensor(3, 2), counted('Int', 2, 3)
    end,
  },
  {
    'a row into a column',
    function()
      return torch.IntTensor(3, 1), counted('Int', 1, 3)
    end,
  },
  {
    'a transpose into a vector',
    function()
      return torch.IntTensor(6), counted('Int', 2, 3):t()
    end,
  },
  {
    'a vector into a transpose',
    function()
      return torch.IntTensor(2, 3):t(), counted('Int', 6)
    end,
  },
  {
    'two transposes of unlike shapes',
    function()
      return torch.IntTensor(2, 6):t(), counted('Int', 3, 4):t()
    end,
  },
  {
    'unlike shapes and types',
    function()
      return torch.IntTensor(2, 2, 3), counted('Float', 4, 3):t()
    end,
  },
  {
    'an expansion',
    function()
      return torch.IntTensor(2, 3), counted('Int', 2, 1):expand(2, 3)
    end,
  },
  {
    'overlapping windows',
    function()
      return torch.IntTensor(3, 3), counted('Int', 5):unfold(1, 3, 1)
    end,
  },
  {
    'a permutation',
    function()
      return torch.IntTensor(24), counted('Int', 2, 3, 2, 2):permute(4, 2, 1, 3)
    end,
  },
}) do
  case('copy pairs elements in row-major order: ' .. pair[1], function()
    local x, source = pair[2]()
    return x:copy(source), x:stride():totable()
  end)
end

case('copy into a view leaves the rest alone', function()
  local x = torch.Tensor(3, 4):zero()
  x:sub(2, 3, 2, 3):copy(counted('Byte', 4))
  return x
end)

case('copy between separate parts of one storage', function()
  local x = counted('Double', 3, 3)
  x:select(2, 1):copy(x:select(2, 3))
  return x
end)

case('copy from itself changes nothing', function()
  local x = counted('Double', 2, 2)
  return x:copy(x)
end)

case('copy between empty tensors does nothing', function()
  return torch.Tensor():copy(torch.FloatTensor())
end)

case('a large transpose', function()
  local x = torch.FloatTensor(130, 70):copy(counted('Float', 70, 130):t())
  return x:sub(1, 2, 1, 2), x:sub(64, 65, 60, 61), x:sub(-2, -1, -2, -1)
end)

case('a conversion is a compact copy', function()
  local x = counted('Double', 3, 4):t():narrow(1, 2, 2)
  local y = x:float()
  x:fill(0)
  return y, y:stride():totable(), y:storageOffset(), #y:storage()
end)

case('converting a strided tensor to its own type does not make it contiguous', function()
  return counted('Double', 2, 3):t():double():isContiguous()
end)

case('type and typeAs', function()
  local x = counted('Double', 2)
  return x:type(), x:type('torch.IntTensor'), x:typeAs(torch.ByteTensor())
end)

case('real converts to the default type', function()
  local before = counted('Int', 2):real()
  torch.setdefaulttensortype('torch.FloatTensor')
  return before, counted('Int', 2):real()
end)

case('reals are cut towards zero', function()
  return torch.Tensor({ -2.9, -0.5, 0.5, 2.9 }):long()
end)
case('Char is signed and Byte is not', function()
  return torch.CharTensor({ -128, 127 }):int(), torch.ByteTensor({ 128, 255 }):int()
end)

case('Long keeps 53 bits through Double', function()
  return digits(torch.LongTensor({ 2 ^ 53 - 1, -2 ^ 40 - 1 }):double():long())
end)

case('Float rounds to nearest, ties to even', function()
  return digits(torch.Tensor({ 0.1, 1 / 3, 1e-40 }):float()),
    digits(torch.IntTensor({ 16777217, 16777219 }):float())
end)

case('NaN and infinities survive between real types', function()
  local x = torch.Tensor({ 0 / 0, 1 / 0, -1 / 0 })
  return x:float(), x:half(), x:half():float():double()
end)

for _, row in ipairs({
  { 'rounds to nearest', { 0.1, 1 / 3, -3.14159, 1000.3 } },
  { 'rounds ties to even', { 2049, 2051, 1 + 2 ^ -11, 1 + 3 * 2 ^ -11 } },
  { 'rounds up just above a tie', { 2049.01, 1 + 2 ^ -11 + 2 ^ -20 } },
  { 'overflows to infinity from 65520', { 65504, 65519, 65520, -1e6 } },
  { 'has subnormals', { 2 ^ -14, 2 ^ -15, 2 ^ -24, 3 * 2 ^ -25, 1e-6 } },
  { 'underflows to a signed zero', { 2 ^ -25, 1e-10, -1e-10 } },
}) do
  case('Half ' .. row[1], function()
    return digits(torch.FloatTensor(row[2]):half()), digits(torch.HalfTensor(row[2]):double())
  end)
end

for _, bad in ipairs({
  {
    'copying fewer elements',
    function(x)
      x:copy(counted('Double', 4))
    end,
  },
  {
    'copying more elements of another type',
    function(x)
      x:copy(counted('Float', 7))
    end,
  },
  {
    'copying from a storage',
    function(x)
      x:copy(torch.DoubleStorage(6))
    end,
  },
  {
    'copying from nothing',
    function(x)
      x:copy()
    end,
  },
  {
    'converting to an unknown type',
    function(x)
      x:type('torch.NoSuchTensor')
    end,
  },
  {
    'typeAs of a number',
    function(x)
      x:typeAs(1)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
