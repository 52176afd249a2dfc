for _, kind in ipairs(TYPES) do
  case(kind .. ': + and - between tensors', function()
    local a, b = counted(kind, 2, 2):add(10), positive(kind, 2, 2)
    return a + b, a - b, a
  end)

  case(kind .. ': +, - and * take a number on either side', function()
    local x = counted(kind, 3):add(2)
    return x + 2, 2 + x, x - 2, 9 - x, x * 3, 3 * x, x
  end)

  case(kind .. ': / and % by a number', function()
    local x = data(kind, 4)
    return x / 2, x % 3, x
  end)

  case(kind .. ': * is the dot, matrix-vector or matrix product', function()
    local m, v = counted(kind, 2, 3), counted(kind, 3)
    return v * v, m * v, m * m:t()
  end)

  if kind ~= 'Byte' then
    case(kind .. ': negation', function()
      local x = data(kind, 3)
      return -x, x
    end)
  end
end

case('% has the sign of the divisor', function()
  return torch.Tensor({ 5.5, -5.5 }) % 2,
    torch.Tensor({ 5.5, -5.5 }) % -2,
    torch.IntTensor({ 5, -5 }) % -3
end)

case('1 - mask inverts a mask', function()
  return 1 - torch.ByteTensor({ 0, 1, 1 })
end)

case('equal counts in unlike shapes take the shape on the left', function()
  local a, b = counted('Double', 2, 3), counted('Double', 3, 2):mul(10)
  return a + b, b - a
end)

case('the result is new and contiguous', function()
  local x = counted('Double', 2, 3):t()
  return x + 0,
    (x + 0):stride(),
    (x * 1):storage() == x:storage(),
    (-x):isContiguous(),
    (x * x:t()):stride()
end)

case('strided operands in products', function()
  local m = counted('Double', 3, 4)
  return m:select(2, 1) * m:select(2, 2),
    m:t() * m:select(2, 4),
    m:narrow(2, 2, 2):t() * m:narrow(2, 1, 3)
end)

case('a row times a column is a 1x1 matrix, a column times a row is an outer product', function()
  local row = counted('Double', 1, 3)
  return row * row:t(), row:t() * row
end)

case('a whole expression', function()
  local m, v = data('Double', 2, 2), data('Double', 2)
  return -(m * m * v) / 2 + 3 * (v - 1) * (v * v)
end)

case('a numeric string counts as a number', function()
  return counted('Double', 2) * '2' + '1'
end)
case('dividing reals by zero', function()
  return torch.Tensor({ 1, -1, 0 }) / 0
end)
case('an empty tensor stays empty', function()
  return torch.Tensor() + 1, torch.Tensor() * 2, -torch.Tensor()
end)

case('== is identity, not equality of values', function()
  local x = counted('Double', 2)
  return x == x, x == x:clone(), x == torch.Tensor(x), x ~= x:clone(), x == 1, x == x:storage()
end)

case('a tensor is a table key by identity', function()
  local x = counted('Double', 2)
  local seen = { [x] = true }
  return seen[x:add(1)], seen[x:clone()] == nil
end)

case('the operators are also methods', function()
  local x = counted('Double', 2)
  return x:__add__(1),
    x:__sub__(x),
    x:__mul__(2),
    x:__div__(2),
    x:__mod__(2),
    x:__unm__(),
    x:__len__()
end)

-- `x` is 2x3.
for _, bad in ipairs({
  {
    '+ of unlike counts',
    function(x)
      return x + counted('Double', 4)
    end,
  },
  {
    '- of unlike counts',
    function(x)
      return x - counted('Double', 4)
    end,
  },
  {
    '+ of unlike types',
    function(x)
      return x + x:float()
    end,
  },
  {
    '* of unlike types',
    function(x)
      return x * x:t():float()
    end,
  },
  {
    '+ with nil',
    function(x)
      return x + nil
    end,
  },
  {
    '+ with a word',
    function(x)
      return x + 'one'
    end,
  },
  {
    '* of matrices that do not fit',
    function(x)
      return x * x
    end,
  },
  {
    '* of a matrix and a vector that do not fit',
    function(x)
      return x * counted('Double', 2)
    end,
  },
  {
    '* of vectors of unlike lengths',
    function(x)
      return x[1] * counted('Double', 2)
    end,
  },
  {
    '< between tensors',
    function(x)
      return x < x
    end,
  },
  {
    '.. with a tensor',
    function(x)
      return 'x = ' .. x
    end,
  },
  {
    'calling a tensor',
    function(x)
      return x(1)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
