local function at(values)
  return torch.LongTensor(values)
end
local function mask(values)
  return torch.ByteTensor(values)
end

-- x after a call of one of its methods. What indexCopy, indexAdd, indexFill and maskedFill return is not specified.
local function after(x, method, ...)
  x[method](x, ...)
  return x
end

for _, kind in ipairs(TYPES) do
  case('index on ' .. kind, function()
    local x = counted(kind, 3, 2)
    return x:index(1, at({ 3, 1, 3 })), x:index(2, at({ 2 }))
  end)

  case('indexCopy, indexAdd and indexFill on ' .. kind, function()
    local source = positive(kind, 2, 2)
    return after(counted(kind, 3, 2), 'indexCopy', 1, at({ 3, 1 }), source),
      after(counted(kind, 2, 3), 'indexAdd', 2, at({ 3, 1 }), source),
      after(counted(kind, 3, 2), 'indexFill', 1, at({ 2 }), 0)
  end)

  case('gather and scatter on ' .. kind, function()
    local where = at({ { 3, 1 }, { 2, 3 } })
    return counted(kind, 2, 3):gather(2, where),
      counted(kind, 2, 3):scatter(2, where, 0),
      counted(kind, 3, 2):zero():scatter(1, where, counted(kind, 2, 2))
  end)

  case('maskedSelect, maskedFill and maskedCopy on ' .. kind, function()
    local m = mask({ { 0, 1 }, { 1, 0 } })
    return counted(kind, 2, 2):maskedSelect(m),
      after(counted(kind, 2, 2), 'maskedFill', m, 9),
      counted(kind, 2, 2):maskedCopy(m, positive(kind, 2))
  end)

  case('nonzero on ' .. kind, function()
    return torch[kind .. 'Tensor']({ { 0, 2, 0 }, { 3, 0, 4 } }):nonzero()
  end)
end

for dim = 1, 3 do
  local function target()
    return counted('Int', 3, 3, 3):permute(2, 3, 1)
  end
  local function slices()
    return data('Int', 3, 3, 3):narrow(dim, 1, 2)
  end
  local function places()
    return indices(3, 3, 3, 3):narrow(dim, 2, 1)
  end
  local suffix = (' along dimension %d of a permuted tensor'):format(dim)

  case('index' .. suffix, function()
    return target():index(dim, at({ 3, 1 }))
  end)
  case('indexCopy' .. suffix, function()
    return after(target(), 'indexCopy', dim, at({ 3, 1 }), slices())
  end)
  case('indexAdd' .. suffix, function()
    return after(target(), 'indexAdd', dim, at({ 3, 1 }), slices())
  end)
  case('indexFill' .. suffix, function()
    return after(target(), 'indexFill', dim, at({ 3, 1 }), 0)
  end)
  case('gather' .. suffix, function()
    return torch.gather(target(), dim, places())
  end)
  case('scatter' .. suffix, function()
    return torch.scatter(target(), dim, places(), slices():narrow(dim, 1, 1))
  end)
  case('scatter of a number' .. suffix, function()
    return target():scatter(dim, places(), -1)
  end)
end

case('the index family on vectors', function()
  local where, source = at({ 4, 2 }), torch.Tensor({ 10, 20 })
  return counted('Double', 4):index(1, where),
    after(counted('Double', 4), 'indexCopy', 1, where, source),
    after(counted('Double', 4), 'indexAdd', 1, where, source),
    after(counted('Double', 4), 'indexFill', 1, where, 0),
    counted('Double', 4):gather(1, where),
    counted('Double', 4):scatter(1, where, source)
end)

case('index makes a contiguous copy', function()
  local x = counted('Double', 2, 3):t()
  local y = x:index(1, at({ 1, 2, 3 }))
  return y:stride(), y:storage() == x:storage()
end)

case('index takes strided indices', function()
  return counted('Double', 4, 2):index(1, at({ { 4, 1 }, { 2, 1 } }):select(2, 1))
end)

case('index and maskedSelect resize and fill self when given a source', function()
  local x, a, b = counted('Double', 3, 2), torch.Tensor(), torch.Tensor(9)
  a:index(x, 1, at({ 2, 2 }))
  b:maskedSelect(x, x:gt(4))
  return a, b
end)

case('index into a view of the right sizes writes to its parent', function()
  local batch = torch.zeros(2, 4)
  batch:narrow(2, 2, 2):index(counted('Double', 3, 2), 1, at({ 3, 1 }))
  return batch
end)

case('the writing forms change self', function()
  local x = torch.zeros(6)
  x:indexFill(1, at({ 1 }), 1)
  x:indexCopy(1, at({ 2 }), torch.Tensor({ 2 }))
  x:indexAdd(1, at({ 3 }), torch.Tensor({ 3 }))
  x:maskedFill(mask({ 0, 0, 0, 1, 0, 0 }), 4)
  x:maskedCopy(mask({ 0, 0, 0, 0, 1, 0 }), torch.Tensor({ 5 }))
  return rawequal(x:scatter(1, at({ 6 }), 6), x), x
end)

case('indexAdd accumulates over repeated indices', function()
  return after(torch.zeros(3, 2), 'indexAdd', 1, at({ 2, 2, 3, 2 }), counted('Double', 4, 2))
end)

case('indexCopy and scatter keep the last of repeated indices', function()
  local where, source = at({ 2, 2 }), torch.Tensor({ 5, 6 })
  return after(torch.zeros(3), 'indexCopy', 1, where, source),
    torch.zeros(3):scatter(1, where, source)
end)

case('indexCopy needs only equal counts in each slice', function()
  return after(torch.zeros(2, 2, 2), 'indexCopy', 1, at({ 2 }), counted('Double', 1, 4))
end)

case('gather may take more than the source holds along its dimension', function()
  return counted('Double', 2, 2):gather(2, at({ { 1, 1, 2 }, { 2, 1, 2 } }))
end)

case('gather fills a result of the sizes of the indices', function()
  local x, where, result = counted('Double', 2, 3), at({ { 3 }, { 1 } }), torch.Tensor(2, 1)
  return rawequal(torch.gather(result, x, 2, where), result),
    result,
    torch.Tensor(2, 1):gather(x, 2, where)
end)

case('scatter uses only as much of the source as there are indices', function()
  return torch.zeros(2, 3):scatter(2, at({ { 3 }, { 1 } }), counted('Double', 2, 2))
end)

case('scatter makes one-hot rows', function()
  return torch.zeros(3, 4):scatter(2, at({ 2, 4, 1 }):view(-1, 1), 1)
end)

case('the masked family needs only equal counts and walks in row-major order', function()
  local m = mask({ 1, 1, 0, 0, 0, 1 })
  return counted('Double', 2, 3):t():maskedSelect(m),
    after(counted('Double', 2, 3):t(), 'maskedFill', m, 0),
    torch.zeros(2, 3):maskedCopy(m, counted('Double', 2, 2):t())
end)

case('an expanded mask', function()
  return after(counted('Double', 2, 3), 'maskedFill', mask({ { 1, 0, 1 } }):expand(2, 3), 0)
end)

case('a mask of zeros selects an empty tensor and changes nothing', function()
  local x, m = counted('Double', 2), mask({ 0, 0 })
  return x:maskedSelect(m), after(x, 'maskedFill', m, 9), x:maskedCopy(m, torch.ones(1))
end)

case('nonzero has one column per dimension', function()
  return torch.nonzero(torch.Tensor({ 0, -1, 0.5 })),
    data('Double', 2, 2, 3):transpose(1, 3):gt(0):nonzero()
end)

case('nonzero of zeros is empty', function()
  return torch.zeros(2, 2):nonzero()
end)
case('nonzero counts NaN', function()
  return torch.Tensor({ 0, 0 / 0 }):nonzero()
end)

case('nonzero resizes and returns a result', function()
  local x, result = at({ 1, 0, 1 }), torch.LongTensor(5)
  return rawequal(torch.nonzero(result, x), result),
    result,
    torch.DoubleTensor.nonzero(at({}), x:double())
end)

-- `x` is 2x3.
for _, bad in ipairs({
  {
    'index 0',
    function(x)
      x:index(1, at({ 0 }))
    end,
  },
  {
    'index past the end',
    function(x)
      x:index(2, at({ 4 }))
    end,
  },
  {
    'index along a missing dimension',
    function(x)
      x:index(3, at({ 1 }))
    end,
  },
  {
    'index with a matrix of indices',
    function(x)
      x:index(1, at({ { 1, 2 }, { 1, 2 } }))
    end,
  },
  {
    'index with real indices',
    function(x)
      x:index(1, torch.Tensor({ 1 }))
    end,
  },
  {
    'indexCopy with more slices than indices',
    function(x)
      x:indexCopy(1, at({ 1 }), x:clone())
    end,
  },
  {
    'indexCopy past the end',
    function(x)
      x:indexCopy(1, at({ 1, 3 }), x:clone())
    end,
  },
  {
    'indexAdd with slices of another count',
    function(x)
      x:indexAdd(1, at({ 1 }), torch.ones(1, 2))
    end,
  },
  {
    'indexFill past the end',
    function(x)
      x:indexFill(2, at({ 4 }), 0)
    end,
  },
  {
    'gather past the end',
    function(x)
      x:gather(2, at({ { 4 }, { 1 } }))
    end,
  },
  {
    'gather with indices of another rank',
    function(x)
      x:gather(2, at({ 1, 1 }))
    end,
  },
  {
    'gather with too many rows of indices',
    function(x)
      x:gather(2, at({ { 1 }, { 1 }, { 1 } }))
    end,
  },
  {
    'scatter to index 0',
    function(x)
      x:scatter(2, at({ { 0 }, { 1 } }), 1)
    end,
  },
  {
    'scatter past the end',
    function(x)
      x:scatter(1, at({ { 1, 2, 3 } }), x:clone())
    end,
  },
  {
    'maskedFill with a mask of another count',
    function(x)
      x:maskedFill(mask({ 1, 0, 1, 0 }), 0)
    end,
  },
  {
    'maskedFill with a mask value above 1',
    function(x)
      x[1]:maskedFill(mask({ 0, 2, 0 }), 0)
    end,
  },
  {
    'maskedSelect with a real mask',
    function(x)
      x:maskedSelect(x)
    end,
  },
  {
    'maskedCopy from too few elements',
    function(x)
      x:maskedCopy(x:gt(0), torch.ones(5))
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
