for _, kind in ipairs(TYPES) do
  for _, name in ipairs({ 'sum', 'prod' }) do
    case(name .. ' on ' .. kind, function()
      local x = counted(kind, 2, 3)
      return torch[name](x), torch[name](x, 1), x[name](x, 2)
    end)
  end

  for _, name in ipairs({ 'min', 'max' }) do
    case(name .. ' on ' .. kind, function()
      local x = torch[kind .. 'Tensor']({ { 4, 9, 2 }, { 7, 1, 5 } })
      return torch[name](x), { torch[name](x, 1) }, { x[name](x, 2) }
    end)
  end

  for _, name in ipairs({ 'cumsum', 'cumprod' }) do
    case(name .. ' on ' .. kind .. ' defaults to the first dimension', function()
      local x = counted(kind, 2, 3)
      return torch[name](x), x[name](x, 2), x
    end)
  end

  case('trace and equal on ' .. kind, function()
    local x = data(kind, 3, 3)
    return x:trace(), torch.trace(x:narrow(1, 2, 2)), x:equal(x:clone()), torch.equal(x, x:t())
  end)
end

for _, kind in ipairs(REALS) do
  case('mean on ' .. kind, function()
    local x = data(kind, 2, 3)
    return x:mean(), torch.mean(x, 1), x:mean(2)
  end)

  for _, name in ipairs({ 'var', 'std' }) do
    case(name .. ' on ' .. kind .. ' divides by n - 1, or by n when given true', function()
      local x = data(kind, 3, 4)
      return torch[name](x),
        x[name](x, true),
        x[name](x, 1),
        x[name](x, 2, false),
        torch[name](x, 2, true)
    end)
  end

  for _, p in ipairs({ 0, 0.5, 1, 2, 3 }) do
    case(('norm %g on %s'):format(p, kind), function()
      local x = data(kind, 2, 3)
      x[1][2] = 0
      return x:norm(p), torch.norm(x, p, 1), x:norm(p, 2)
    end)
  end

  case('norm and dist on ' .. kind .. ' default to p = 2', function()
    local x, y = data(kind, 2, 3), data(kind, 6)
    return x:norm(), torch.dist(x, y), x:dist(y, 1), x:t():dist(y, 3)
  end)

  case('renorm on ' .. kind .. ' shrinks only the slices above the limit', function()
    local x = torch[kind .. 'Tensor']({ { 3, 4 }, { 0.3, 0.4 }, { -6, 8 } })
    return torch.renorm(x, 2, 1, 1),
      torch.renorm(x, 1, 2, 10),
      torch.renorm(data(kind, 2, 2, 2), 3, 2, 1)
  end)

  case('histc on ' .. kind, function()
    local x = data(kind, 5, 6)
    return x:histc(4), torch.histc(x, 3, -1, 1), x:t():histc(1)
  end)

  case('bhistc on ' .. kind .. ' has one row per row, over a common range', function()
    local x = data(kind, 3, 6)
    return x:bhistc(4), torch.bhistc(x, 3, -1, 1), x:t():bhistc(2)
  end)
end

-- name, then the arguments that come before the dimension.
for _, reduction in ipairs({
  { 'sum' },
  { 'prod' },
  { 'mean' },
  { 'var' },
  { 'std' },
  { 'norm', 2 },
  { 'cumsum' },
  { 'cumprod' },
}) do
  local name = reduction[1]
  local function along(dim)
    if reduction[2] then
      return reduction[2], dim
    end
    return dim
  end

  for dim = 1, 3 do
    case(('%s along dimension %d of a permuted tensor'):format(name, dim), function()
      return torch[name](data('Double', 2, 2, 3):permute(3, 1, 2), along(dim))
    end)
  end

  case(name .. ' of a vector along its dimension is a tensor', function()
    return torch[name](data('Double', 3), along(1))
  end)

  case(name .. ' resizes and returns a result, as function and as method', function()
    local x, a, b = data('Double', 2, 3), torch.Tensor(), torch.Tensor(9):fill(5)
    return rawequal(torch[name](a, x, along(1)), a), a, rawequal(b[name](b, x, along(2)), b), b
  end)

  case(name .. ' along a missing dimension is an error', function()
    return raises(torch[name], data('Double', 2, 3), along(3))
  end)
end

for _, name in ipairs({ 'min', 'max' }) do
  for dim = 1, 3 do
    case(('%s along dimension %d of a permuted tensor'):format(name, dim), function()
      return torch[name](data('Double', 2, 2, 3):permute(3, 1, 2), dim)
    end)
  end

  case(name .. ' gives the first of equal extremes', function()
    local x = torch.Tensor({ { 1, 5, 5, 1 }, { 1, 5, 2, 2 } })
    return { torch[name](x, 1) }, { torch[name](x, 2) }
  end)

  case(name .. ' fills given values and indices', function()
    local x, values, where = data('Float', 2, 3), torch.FloatTensor(), torch.LongTensor(7)
    local a, b = torch[name](values, where, x, 2)
    return rawequal(a, values),
      rawequal(b, where),
      values,
      where,
      { x.new()[name](x.new(), where.new(), x, 1) }
  end)

  case(name .. ' takes values without indices', function()
    return torch[name](torch.Tensor(), data('Double', 2, 3), 1)
  end)

  case(name .. ' of a whole tensor is one number', function()
    return select('#', torch[name](data('Double', 2, 3))),
      torch[name](torch.Tensor({ -1 / 0, 1 / 0 })),
      torch[name](torch.CharTensor({ -5, -3 }))
  end)

  case(name .. ' along a dimension of size 1', function()
    return torch[name](data('Double', 1, 3), 1)
  end)
  case(name .. ' along a missing dimension is an error', function()
    return raises(torch[name], data('Int', 2), 2)
  end)
end

case('whole reductions of a strided view', function()
  local x = data('Double', 4, 5):sub(2, 4, 2, 4):t()
  return x:sum(), x:prod(), x:min(), x:max(), x:mean(), x:var(), x:std(), x:norm(), x:trace()
end)

case('reductions count every repeat of an expansion', function()
  local x = counted('Double', 2, 1):expand(2, 3)
  return x:sum(), x:sum(2), x:mean(1), x:prod()
end)

case('a whole integer sum or product is taken in 64 bits', function()
  return torch.ByteTensor(300):fill(200):sum(),
    torch.ByteTensor(3):fill(200):prod(),
    torch.IntTensor(4):fill(2 ^ 30):sum(),
    torch.CharTensor(3):fill(-100):sum(),
    torch.ByteTensor(2, 2):fill(200):trace()
end)

case('a whole Float sum is taken in double precision', function()
  return torch.FloatTensor({ 2 ^ 24, 1, 1, 1 }):sum() - 2 ^ 24
end)

case('a sum into a strided result', function()
  local parent = torch.zeros(2, 3)
  parent:narrow(2, 2, 1):sum(counted('Double', 2, 4), 2)
  return parent
end)

case('cumsum in place', function()
  local x = counted('Double', 2, 3)
  return x:cumsum(x, 2), x
end)

case('NaN spreads through sums', function()
  local x = torch.Tensor({ 1, 0 / 0, 2 })
  return x:sum(), x:mean(), x:norm(), x:cumsum()
end)

case('the variance of one element is NaN, or 0 when biased', function()
  return torch.Tensor({ 3 }):var(), torch.Tensor({ 3 }):var(true), torch.Tensor({ 3, 3 }):std()
end)

case('an empty tensor sums to 0 and has norm 0', function()
  return torch.Tensor():sum(), torch.Tensor():norm()
end)

case('renorm works in place, or into a result', function()
  local x, result = data('Double', 2, 3), torch.Tensor()
  return rawequal(result:renorm(x, 2, 2, 0.5), result), result, rawequal(x:renorm(2, 1, 0.5), x), x
end)

case('histc defaults to 100 bins between the extremes', function()
  return counted('Double', 8):histc()
end)

case('histc puts the upper bound in the last bin and drops what lies outside', function()
  return torch.Tensor({ -1, 0, 1, 2, 3, 4, 5 }):histc(4, 0, 4)
end)

case('histc of a constant widens the range by 1 each way', function()
  return torch.Tensor({ 5, 5 }):histc(5)
end)

case('histc and bhistc clear a given result', function()
  local x = data('Double', 2, 5)
  return torch.histc(torch.ones(3), x, 3), torch.ones(2, 3):bhistc(x, 3, -2, 2)
end)

case('all and any give booleans and take any non-zero as true', function()
  local results = {}
  for i, values in ipairs({ { 1, 1 }, { 1, 0 }, { 0, 0 }, { 2, 4 } }) do
    results[i] = { torch.ByteTensor(values):all(), torch.any(torch.ByteTensor(values)) }
  end
  return results
end)

case('equal needs the same shape and treats NaN as different', function()
  local x, nan = counted('Double', 2, 3), torch.Tensor({ 0 / 0 })
  return x:equal(x:view(6)),
    x:t():equal(x:t():clone()),
    nan:equal(nan:clone()),
    x.new():equal(x.new())
end)

for _, bad in ipairs({
  {
    'sum along dimension 0',
    function(x)
      x:sum(0)
    end,
  },
  {
    'trace of a vector',
    function(x)
      x[1]:trace()
    end,
  },
  {
    'dist of unlike counts',
    function(x)
      x:dist(counted('Double', 4))
    end,
  },
  {
    'renorm of a vector',
    function(x)
      x[1]:renorm(2, 1, 1)
    end,
  },
  {
    'renorm with p = 0',
    function(x)
      x:renorm(0, 1, 1)
    end,
  },
  {
    'bhistc of three dimensions',
    function(x)
      x:view(1, 2, 3):bhistc(2)
    end,
  },
  {
    'max into indices that are not Long',
    function(x)
      torch.max(x.new(), torch.IntTensor(), x, 1)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
