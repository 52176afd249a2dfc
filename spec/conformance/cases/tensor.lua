local ALL_TYPES = { 'Byte', 'Char', 'Short', 'Int', 'Long', 'Half', 'Float', 'Double' }

local function longs(...)
  return torch.LongStorage({ ... })
end

-- The geometry of a tensor, without its values.
local function layout(x)
  return { size = x:size():totable(), stride = x:stride():totable(), offset = x:storageOffset() }
end

-- Constructors

for _, kind in ipairs(ALL_TYPES) do
  local function Tensor(...)
    return torch[kind .. 'Tensor'](...)
  end

  case(kind .. ': from nested tables and back', function()
    local x = Tensor({ { 1, 2, 3 }, { 4, 5, 6 } })
    return x, layout(x), x:totable(), x:storage(), x:type(), x:elementSize(), torch.isTensor(x)
  end)

  case(kind .. ': from sizes', function()
    return layout(Tensor(3)),
      layout(Tensor(2, 3, 4)),
      layout(Tensor(longs(2, 3))),
      #Tensor(2, 3):storage()
  end)

  case(kind .. ': from a storage or a tensor, sharing memory', function()
    local storage = torch[kind .. 'Storage']({ 1, 2, 3, 4, 5, 6 })
    local part = Tensor(storage, 2, longs(2, 2))
    Tensor(part)[{ 1, 1 }] = 9
    return Tensor(storage), part, layout(part)
  end)

  case(kind .. ': empty', function()
    local x = Tensor()
    return x,
      x:dim(),
      x:nDimension(),
      x:nElement(),
      layout(x),
      x:storage() == nil,
      x:isContiguous(),
      x:totable()
  end)

  case(kind .. ': new and clone keep the type', function()
    local x = counted(kind, 2, 3):t()
    return x.new(), x.new({ 1 }), layout(x.new(2, 2)), x:clone(), layout(x:clone())
  end)
end

for _, kind in ipairs(TYPES) do
  case(kind .. ': fill and zero write through a view and return it', function()
    local x = counted(kind, 3, 3)
    local column, row = x:select(2, 2), x[3]
    return rawequal(column:fill(7), column), rawequal(row:zero(), row), x
  end)
end

for _, form in ipairs({
  {
    'storage, offset, sizes',
    function(s)
      return s, 3, longs(2, 4)
    end,
  },
  {
    'storage, offset, sizes, strides',
    function(s)
      return s, 2, longs(2, 3), longs(1, 4)
    end,
  },
  {
    'storage, offset, size',
    function(s)
      return s, 4, 3
    end,
  },
  {
    'storage, offset, size, stride',
    function(s)
      return s, 1, 4, 3
    end,
  },
  {
    'storage, offset, alternating sizes and strides',
    function(s)
      return s, 1, 2, 6, 3, 2
    end,
  },
  {
    'storage, offset, sizes and strides but the last',
    function(s)
      return s, 1, 2, 6, 3
    end,
  },
  {
    'storage, offset, four sizes and strides',
    function(s)
      return s, 1, 2, 6, 1, 6, 2, 3, 2, 1
    end,
  },
  {
    'a zero stride, which repeats elements',
    function(s)
      return s, 5, longs(2, 3), longs(0, 1)
    end,
  },
  {
    'a negative stride, which asks for the contiguous one',
    function(s)
      return s, 1, longs(2, 3), longs(-1, 2)
    end,
  },
  {
    'a whole storage',
    function(s)
      return s
    end,
  },
  {
    'a strided tensor',
    function(s)
      return torch.Tensor(s, 2, longs(3, 2), longs(1, 5))
    end,
  },
}) do
  case('constructing from ' .. form[1], function()
    local x = torch.Tensor(form[2](counted('Double', 12):storage()))
    return x, layout(x)
  end)

  case('set to ' .. form[1], function()
    local x = torch.Tensor(5)
    return rawequal(x:set(form[2](counted('Double', 12):storage())), x), x, layout(x)
  end)
end

case('sizes and strides without a storage allocate just enough', function()
  local x = torch.Tensor(longs(2, 3), longs(1, 4))
  return layout(x), #x:storage(), #torch.Tensor(longs(4), longs(0)):storage()
end)

case('eight sizes as numbers, more as a LongStorage', function()
  return layout(torch.Tensor(1, 2, 1, 2, 1, 2, 1, 2)),
    layout(torch.Tensor(longs(1, 2, 1, 2, 1, 2, 1, 2, 1, 2, 1, 2)))
end)

case('a LongTensor takes a LongStorage as its data, other types as their sizes', function()
  return torch.LongTensor(longs(2, 3)), layout(torch.IntTensor(longs(2, 3)))
end)

case('a fractional size is cut', function()
  return layout(torch.Tensor(5 / 2, 3.9))
end)
case('a deeply nested table', function()
  return torch.Tensor({ { { { { 1, 2 } }, { { 3, 4 } } } } })
end)
case('numeric strings in a table count as numbers', function()
  return torch.Tensor({ '1', '2.5' })
end)
case('named keys in a table are ignored', function()
  return torch.Tensor({ 1, 2, name = 'x' })
end)
case('fractions in a table are cut towards zero', function()
  return torch.IntTensor({ 1.9, -1.9 })
end)
case('a table may hold NaN and infinities', function()
  return torch.FloatTensor({ 0 / 0, 1 / 0, -1 / 0 })
end)

case('a view longer than its storage grows the storage', function()
  local storage = torch.DoubleStorage({ 1, 2 })
  return torch.Tensor(storage, 2, 4)[1], #storage
end)

case('torch.Tensor has the default type', function()
  local before = torch.getdefaulttensortype()
  torch.setdefaulttensortype('torch.FloatTensor')
  return before,
    torch.getdefaulttensortype(),
    torch.Tensor({ 1 }),
    torch.Tensor == torch.FloatTensor
end)

-- Queries

case('size, stride and # give LongStorages', function()
  local x = torch.Tensor(2, 3, 4)
  return x:size(),
    #x,
    x:stride(),
    x:size(2),
    x:stride(2),
    x:dim(),
    x:nElement(),
    x:numel(),
    torch.numel(x)
end)

case('size and stride give copies', function()
  local x = torch.Tensor(2, 3)
  x:size()[1], x:stride()[1] = 9, 9
  return layout(x)
end)

case('size(nil) gives all the sizes', function()
  return torch.Tensor(2, 3):size(nil)
end)

case('isContiguous ignores the strides of dimensions of size 1', function()
  local x = torch.Tensor(3, 4)
  return x:isContiguous(),
    x:t():isContiguous(),
    x:narrow(1, 2, 2):isContiguous(),
    x:narrow(2, 2, 2):isContiguous(),
    x:narrow(1, 2, 1):t():isContiguous(),
    x:narrow(2, 2, 1):isContiguous(),
    torch.Tensor(1):expand(3):isContiguous()
end)

case('isSize and isSameSizeAs compare shapes, not counts', function()
  local x = torch.Tensor(2, 3)
  return x:isSize(longs(2, 3)),
    x:isSize(longs(6)),
    x:isSize(longs(2, 3, 1)),
    x:isSameSizeAs(torch.Tensor(3, 2):t()),
    x:isSameSizeAs(torch.Tensor(3, 2)),
    torch.Tensor():isSameSizeAs(torch.Tensor())
end)

case('isSetTo needs the same storage, offset, sizes and strides', function()
  local x, empty = torch.Tensor(2, 2), torch.Tensor()
  return x:isSetTo(x),
    torch.Tensor(x):isSetTo(x),
    x:t():isSetTo(x),
    x:clone():isSetTo(x),
    x[1]:isSetTo(x[2]),
    x:view(4):isSetTo(x),
    empty:isSetTo(empty)
end)

case('isTensor is false for anything else', function()
  return torch.isTensor(torch.Storage()), torch.isTensor({}), torch.isTensor(1), torch.isTensor(nil)
end)

case('a tensor is userdata', function()
  return type(torch.Tensor()), torch.type(torch.Tensor())
end)
case('totable follows the view', function()
  return torch.totable(counted('Int', 2, 2, 2):transpose(1, 3))
end)

-- Views. Each is taken from a 2x3x4 tensor that counts from 1.

for _, view in ipairs({
  {
    'narrow the first dimension',
    function(x)
      return x:narrow(1, 2, 1)
    end,
  },
  {
    'narrow the last dimension',
    function(x)
      return x:narrow(3, 2, 2)
    end,
  },
  {
    'narrow twice',
    function(x)
      return x:narrow(2, 2, 2):narrow(3, 4, 1)
    end,
  },
  {
    'narrow cuts fractional arguments',
    function(x)
      return x:narrow(3, 1.5, 2.5)
    end,
  },
  {
    'select the first dimension',
    function(x)
      return x:select(1, 2)
    end,
  },
  {
    'select the last dimension',
    function(x)
      return x:select(3, 3)
    end,
  },
  {
    'select twice',
    function(x)
      return x:select(2, 2):select(2, 4)
    end,
  },
  {
    'sub on one dimension',
    function(x)
      return x:sub(2, 2)
    end,
  },
  {
    'sub on three dimensions',
    function(x)
      return x:sub(1, 2, 2, 3, 3, 3)
    end,
  },
  {
    'sub counts negative bounds from the end',
    function(x)
      return x:sub(-1, -1, 2, -1, -3, -2)
    end,
  },
  {
    'sub on four dimensions',
    function(x)
      return x:view(2, 3, 2, 2):sub(1, 1, 2, 3, 2, 2, 1, 2)
    end,
  },
  {
    'transpose',
    function(x)
      return x:transpose(1, 3)
    end,
  },
  {
    'transpose a dimension with itself',
    function(x)
      return x:transpose(2, 2)
    end,
  },
  {
    't',
    function(x)
      return x[2]:t()
    end,
  },
  {
    'permute',
    function(x)
      return x:permute(2, 3, 1)
    end,
  },
  {
    'torch.permute',
    function(x)
      return torch.permute(x, 3, 1, 2)
    end,
  },
  {
    'permute four dimensions',
    function(x)
      return x:view(2, 3, 2, 2):permute(3, 4, 1, 2)
    end,
  },
  {
    'unfold appends the window as the last dimension',
    function(x)
      return x[1]:unfold(1, 2, 1)
    end,
  },
  {
    'unfold drops an incomplete window',
    function(x)
      return x:view(24):unfold(1, 5, 7)
    end,
  },
  {
    'unfold twice makes patches',
    function(x)
      return x[1]:unfold(1, 2, 1):unfold(2, 2, 2)
    end,
  },
  {
    'view with numbers',
    function(x)
      return x:view(4, 6)
    end,
  },
  {
    'view with a LongStorage',
    function(x)
      return x:view(longs(2, 12))
    end,
  },
  {
    'view infers one size given as -1',
    function(x)
      return x:view(2, -1, 2)
    end,
  },
  {
    'view infers -1 in a LongStorage',
    function(x)
      return x:view(longs(-1, 8))
    end,
  },
  {
    'view keeps the offset',
    function(x)
      return torch.view(x[2], -1)
    end,
  },
  {
    'view into a given tensor',
    function(x)
      return x.new():view(x, 6, 4)
    end,
  },
  {
    'torch.view into a given tensor',
    function(x)
      return torch.view(x.new(), x, longs(3, 8))
    end,
  },
  {
    'viewAs takes a template of any type',
    function(x)
      return x:viewAs(torch.ByteTensor(8, 3))
    end,
  },
  {
    'viewAs into a given tensor',
    function(x)
      return torch.viewAs(x.new(), x, x.new(12, 2))
    end,
  },
  {
    'expand gives stride 0',
    function(x)
      return x[2]:narrow(2, 2, 1):expand(3, 2)
    end,
  },
  {
    'expand zeroes the stride of a size that stays 1',
    function(x)
      return x:sub(1, 1, 1, 1):expand(1, 2, 4)
    end,
  },
  {
    'expand with a LongStorage',
    function(x)
      return torch.expand(x[1]:narrow(1, 3, 1), longs(2, 4))
    end,
  },
  {
    'expand into a given tensor',
    function(x)
      return x.new():expand(x[1]:narrow(1, 1, 1), 2, 4)
    end,
  },
  {
    'expandAs takes a template of any type',
    function(x)
      return x[1]:sub(2, 2):expandAs(torch.ByteTensor(2, 4))
    end,
  },
  {
    'expandAs into a given tensor',
    function(x)
      return torch.expandAs(x.new(), x[1]:sub(2, 2), x.new(2, 4))
    end,
  },
  {
    'squeeze drops every size of 1',
    function(x)
      return x:sub(2, 2, 1, 3, 2, 2):squeeze()
    end,
  },
  {
    'squeeze one dimension',
    function(x)
      return x:sub(2, 2, 1, 3, 2, 2):squeeze(3)
    end,
  },
  {
    'squeeze leaves a longer dimension alone',
    function(x)
      return torch.squeeze(x:sub(2, 2), 2)
    end,
  },
  {
    'squeeze into a given tensor',
    function(x)
      return torch.squeeze(x.new(), x:sub(2, 2))
    end,
  },
  {
    'contiguous shares when it can',
    function(x)
      return x[2]:contiguous()
    end,
  },
  {
    'contiguous copies when it must',
    function(x)
      return x[2]:t():contiguous()
    end,
  },
  {
    'clone is compact',
    function(x)
      return x:select(3, 2):clone()
    end,
  },
  {
    'clone of an expansion is dense',
    function(x)
      return x[1]:sub(1, 1):expand(2, 4):clone()
    end,
  },
  {
    'reshape always copies',
    function(x)
      return x[1]:reshape(2, 6)
    end,
  },
  {
    'reshape reads a strided tensor in row-major order',
    function(x)
      return torch.reshape(x[1]:t(), longs(12))
    end,
  },
  {
    'reshape into a given tensor',
    function(x)
      return torch.reshape(x.new(), x[2], 6, 2)
    end,
  },
  {
    'reshape as a method of the result',
    function(x)
      return x.new():reshape(x[2], 4, 3)
    end,
  },
}) do
  case(view[1], function()
    local x = counted('Int', 2, 3, 4)
    local y = view[2](x)
    return y, layout(y), { shares = y:storage() == x:storage() }
  end)
end

case('a view leaves its source as it was', function()
  local x = torch.Tensor(1, 3, 4)
  local _ = {
    x:narrow(2, 2, 1),
    x:transpose(1, 2),
    x:unfold(3, 2, 1),
    x:view(12),
    x:expand(2, 3, 4),
    x:squeeze(),
  }
  return layout(x)
end)

case('select on a vector gives a number', function()
  return torch.Tensor({ 4, 5, 6 }):select(1, 2)
end)

case('squeeze gives a number when one element remains', function()
  return counted('Double', 1, 1, 1):squeeze(),
    torch.Tensor({ 7 }):squeeze(),
    torch.squeeze(torch.IntTensor({ { 7 } }))
end)

case('squeeze(dim) gives a number only for a vector of one element', function()
  return torch.Tensor({ 7 }):squeeze(1), torch.Tensor({ { 7 } }):squeeze(1)
end)

case('contiguous of a contiguous tensor is that same tensor', function()
  local x = torch.Tensor(2, 3)
  local y = x:contiguous()
  y:resize(6)
  return x == y, layout(x)
end)

case('a view keeps its storage alive', function()
  local row = counted('Double', 2, 2)[2]
  collectgarbage()
  collectgarbage()
  return row
end)

-- resize and set

case('resize returns self and keeps the storage order', function()
  local x = counted('Double', 2, 3)
  return rawequal(x:resize(3, 2), x), x
end)

case('resize never shrinks the storage', function()
  local x = counted('Double', 2, 3):resize(2)
  return x:clone(), #x:storage(), x:resize(longs(2, 3))
end)

case('resize grows the same storage to exactly the size needed', function()
  local x = counted('Double', 3)
  local other = torch.Tensor(x)
  x:resize(2, 5)[{ 1, 1 }] = 9
  return #x:storage(), other, x:storage() == other:storage()
end)

case('resize keeps the offset, so a view spreads over its neighbours', function()
  local x = counted('Double', 3, 2)[2]:resize(4)
  return x:clone(), layout(x), #x:resize(7):storage()
end)

case('resize to the same sizes keeps the strides', function()
  return layout(torch.Tensor(2, 3):t():resize(3, 2)),
    layout(torch.Tensor(2, 3):t():resizeAs(torch.Tensor(3, 2)))
end)

case('resize to other sizes is contiguous and does not move the data', function()
  local x = counted('Double', 2, 3):t():resize(6)
  return x, layout(x)
end)

case('resize takes strides as a second LongStorage', function()
  local x = counted('Double', 6):resize(longs(2, 3), longs(1, 2))
  return x, layout(x)
end)

case('resizeAs takes the sizes but not the strides', function()
  local x = torch.Tensor()
  return rawequal(x:resizeAs(torch.Tensor(2, 3):t()), x), layout(x)
end)

case('resizing a tensor does not resize its aliases', function()
  local x = torch.Tensor(2, 3)
  local alias = torch.Tensor():set(x)
  x:resize(6)
  return layout(alias)
end)

case('set shares later writes, both ways', function()
  local x = counted('Double', 3)
  local y = torch.Tensor():set(x)
  x[1], y[3] = 7, 9
  return x, y
end)

case('set to itself changes nothing', function()
  local x = counted('Double', 2, 2):t()
  return x:set(x), layout(x)
end)

case('set swaps two tensors without copying', function()
  local a, b = counted('Int', 2), counted('Int', 1, 3)
  local held = a.new(a)
  a:set(b)
  b:set(held)
  return a, b
end)

case('set with no argument empties the tensor and drops its storage', function()
  local x = counted('Double', 2, 2)[2]:set()
  return x, x:storage() == nil, x:storageOffset()
end)

case('set with sizes takes a new storage', function()
  local x = torch.Tensor(6)
  local before = x:storage()
  return layout(x:set(2, 3)), x:storage() == before
end)

-- Empty tensors

case('a size of 0 gives a tensor with no dimension', function()
  return torch.Tensor(0):dim(),
    torch.Tensor(0, 3):dim(),
    torch.Tensor({}):dim(),
    torch.Tensor(longs()):dim(),
    torch.Tensor(torch.Storage()):dim()
end)

case('resize to nothing leaves no dimension and keeps the storage', function()
  local x = counted('Double', 2, 2):resize(0)
  return x,
    x:nElement(),
    #x:storage(),
    counted('Double', 2):resize():dim(),
    x.new(2):resizeAs(x.new()):dim()
end)

case('an empty tensor can be cloned, filled and made contiguous', function()
  local x = torch.FloatTensor()
  return x:clone(), x:fill(1), x:zero(), x:contiguous(), #x, torch.FloatTensor(2):set(x)
end)

-- Errors. `x` is 2x3.

for _, bad in ipairs({
  {
    'a ragged table',
    function()
      torch.Tensor({ { 1, 2 }, { 3 } })
    end,
  },
  {
    'a table that is ragged deep down',
    function()
      torch.Tensor({ { { 1 }, { 2 } }, { { 3 } } })
    end,
  },
  {
    'a table that mixes rows and numbers',
    function()
      torch.Tensor({ { 1, 2 }, 3 })
    end,
  },
  {
    'a table with a word in it',
    function()
      torch.Tensor({ 1, 'two' })
    end,
  },
  {
    'a table with a boolean in it',
    function()
      torch.Tensor({ true })
    end,
  },
  {
    'constructing from a word',
    function()
      torch.Tensor('big')
    end,
  },
  {
    'constructing from a tensor of another type',
    function(x)
      torch.FloatTensor(x)
    end,
  },
  {
    'constructing from a storage of another type',
    function(x)
      torch.FloatTensor(x:storage())
    end,
  },
  {
    'a storage offset of 0',
    function(x)
      torch.Tensor(x:storage(), 0, 2)
    end,
  },
  {
    'fewer strides than sizes',
    function()
      torch.Tensor(longs(2, 3), longs(1))
    end,
  },
  {
    'size of dimension 0',
    function(x)
      x:size(0)
    end,
  },
  {
    'size of a missing dimension',
    function(x)
      x:size(3)
    end,
  },
  {
    'stride of a missing dimension',
    function(x)
      x:stride(3)
    end,
  },
  {
    'narrow on a missing dimension',
    function(x)
      x:narrow(3, 1, 1)
    end,
  },
  {
    'narrow from index 0',
    function(x)
      x:narrow(1, 0, 1)
    end,
  },
  {
    'narrow past the end',
    function(x)
      x:narrow(2, 2, 3)
    end,
  },
  {
    'narrow to a negative length',
    function(x)
      x:narrow(2, 2, -1)
    end,
  },
  {
    'select past the end',
    function(x)
      x:select(1, 3)
    end,
  },
  {
    'select of index 0',
    function(x)
      x:select(1, 0)
    end,
  },
  {
    'select on a missing dimension',
    function(x)
      x:select(3, 1)
    end,
  },
  {
    'sub past the end',
    function(x)
      x:sub(1, 3)
    end,
  },
  {
    'sub with reversed bounds',
    function(x)
      x:sub(1, 2, 3, 1)
    end,
  },
  {
    'sub with a start and no end',
    function(x)
      x:sub(1, 2, 1)
    end,
  },
  {
    'transpose of a missing dimension',
    function(x)
      x:transpose(1, 3)
    end,
  },
  {
    't on three dimensions',
    function(x)
      x:view(1, 2, 3):t()
    end,
  },
  {
    'permute with too few dimensions',
    function(x)
      x:permute(1)
    end,
  },
  {
    'permute with a missing dimension',
    function(x)
      x:permute(3, 1)
    end,
  },
  {
    'unfold with too long a window',
    function(x)
      x:unfold(2, 4, 1)
    end,
  },
  {
    'unfold with step 0',
    function(x)
      x:unfold(2, 2, 0)
    end,
  },
  {
    'view with another element count',
    function(x)
      x:view(5)
    end,
  },
  {
    'view of a transposed tensor',
    function(x)
      x:t():view(6)
    end,
  },
  {
    'view with two sizes of -1',
    function(x)
      x:view(-1, -1)
    end,
  },
  {
    'view where -1 does not divide',
    function(x)
      x:view(4, -1)
    end,
  },
  {
    'reshape with another element count',
    function(x)
      x:reshape(5)
    end,
  },
  {
    'expanding a size other than 1',
    function(x)
      x:expand(4, 3)
    end,
  },
  {
    'expanding to fewer dimensions',
    function(x)
      x:expand(3)
    end,
  },
  {
    'squeeze of a missing dimension',
    function(x)
      x:squeeze(3)
    end,
  },
  {
    'set to a tensor of another type',
    function(x)
      x:set(torch.FloatTensor(2))
    end,
  },
  {
    'fill with a word',
    function(x)
      x:fill('one')
    end,
  },
  {
    'totable of a number',
    function()
      torch.totable(1)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
