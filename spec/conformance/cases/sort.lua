-- A tensor of distinct values in 1..100, in a scrambled order: the order of ties is not specified.
local function distinct(kind, ...)
  local value = 1
  return drawn(kind, function()
    value = value * 27 % 101
    return value
  end, ...)
end

for _, kind in ipairs(TYPES) do
  case('sort on ' .. kind, function()
    local x = distinct(kind, 2, 4)
    return { torch.sort(x) }, { x:sort(1, true) }, x
  end)

  case('topk on ' .. kind, function()
    local x = distinct(kind, 2, 5)
    return { torch.topk(x, 3, 2, false, true) }, { x:topk(2, 2, true, true) }
  end)

  case('kthvalue and median on ' .. kind, function()
    local x = distinct(kind, 3, 5)
    return { torch.kthvalue(x, 2) }, { x:median() }, x
  end)

  case('mode on ' .. kind .. ' points at one occurrence', function()
    local x = torch[kind .. 'Tensor']({ { 3, 1, 3, 2, 3 }, { 5, 4, 4, 6, 7 } })
    local values, where = torch.mode(x)
    return values, x:gather(2, where)
  end)
end

-- Each name with the arguments that follow the tensor, for a given dimension.
for _, operation in ipairs({
  {
    'sort',
    function(dim)
      return dim
    end,
  },
  {
    'topk',
    function(dim)
      return 2, dim, true, true
    end,
  },
  {
    'kthvalue',
    function(dim)
      return 2, dim
    end,
  },
  {
    'median',
    function(dim)
      return dim
    end,
  },
  {
    'mode',
    function(dim)
      return dim
    end,
  },
}) do
  local name, along = operation[1], operation[2]

  for dim = 1, 3 do
    case(('%s along dimension %d of a permuted tensor'):format(name, dim), function()
      return torch[name](distinct('Double', 2, 3, 4):permute(3, 1, 2), along(dim))
    end)
  end

  case(name .. ' of a vector gives tensors', function()
    return torch[name](distinct('Double', 5), along(1))
  end)

  case(name .. ' resizes and returns given values and indices', function()
    local values, where = torch.FloatTensor(1), torch.LongTensor()
    local a, b = torch[name](values, where, distinct('Float', 3, 3), along(1))
    return rawequal(a, values), rawequal(b, where), values, where
  end)

  case(name .. ' as a method of the result', function()
    local values = torch.Tensor()
    return values[name](values, torch.LongTensor(), distinct('Double', 2, 3), along(2))
  end)

  case(name .. ' takes values without indices', function()
    return torch[name](torch.Tensor(), distinct('Double', 2, 3), along(2))
  end)

  case(name .. ' along a missing dimension is an error', function()
    return raises(torch[name], distinct('Double', 2, 3), along(3))
  end)
end

case('sort takes the direction without a dimension', function()
  return distinct('Double', 2, 3):sort(true)
end)
case('sort of one element', function()
  return torch.Tensor({ 5 }):sort()
end)
case('sort of negative and infinite values', function()
  return torch.Tensor({ 1, -1 / 0, -2.5, 1 / 0, 0 }):sort()
end)
case('sort of a hundred values', function()
  return distinct('Int', 100):sort()
end)
case('sort of sorted and of reversed input', function()
  return { counted('Int', 20):sort() }, { counted('Int', 20):sort(true) }
end)

case('sort with ties gives indices that lead to the values', function()
  local x = positive('Int', 30)
  local values, where = x:sort()
  return values, x:index(1, where), (where:sort())
end)

case('sort in place', function()
  local x, where = distinct('Double', 5), torch.LongTensor()
  torch.sort(x, where, x)
  return x, where
end)

case('topk defaults to the one smallest along the last dimension', function()
  return distinct('Double', 2, 4):topk()
end)

case('topk takes the direction without a dimension', function()
  return distinct('Double', 2, 4):topk(1, true)
end)
case('topk of everything is a sort', function()
  return distinct('Double', 5):topk(5, 1, true, true)
end)

case('unsorted topk gives the right elements in some order', function()
  local x = distinct('Double', 9)
  local values, where = x:topk(4, 1, true)
  return (values:sort()), (where:sort()), x:index(1, where):equal(values)
end)

case('kthvalue at both ends', function()
  return { distinct('Double', 6):kthvalue(1) }, { distinct('Double', 6):kthvalue(6) }
end)

case('the median of an even count is the lower middle', function()
  return torch.Tensor({ 40, 10, 30, 20 }):median()
end)

case('median of a matrix is per row, not overall', function()
  return distinct('Double', 2, 3):median()
end)
case('mode takes the smallest of equally frequent values', function()
  return (torch.Tensor({ 9, 9, 2, 5, 2, 5 }):mode())
end)

for _, bad in ipairs({
  {
    'topk of more than there are',
    function(x)
      x:topk(4)
    end,
  },
  {
    'kthvalue 0',
    function(x)
      x:kthvalue(0)
    end,
  },
  {
    'kthvalue past the end',
    function(x)
      x:kthvalue(4)
    end,
  },
  {
    'kthvalue without k',
    function(x)
      x:kthvalue()
    end,
  },
  {
    'sort into indices that are not Long',
    function(x)
      torch.sort(x.new(), torch.IntTensor(), x)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], distinct('Double', 2, 3))
  end)
end
