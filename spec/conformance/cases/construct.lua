local function longs(...)
  return torch.LongStorage({ ... })
end

for _, kind in ipairs(TYPES) do
  local function Tensor(...)
    return torch[kind .. 'Tensor'](...)
  end

  case('zeros, ones, eye and range as methods of ' .. kind, function()
    return Tensor():zeros(2, 1),
      Tensor():ones(longs(1, 2)),
      Tensor():eye(2),
      Tensor():range(2, 8, 3)
  end)

  case('zeros, ones, eye and range with ' .. kind .. ' as the default type', function()
    torch.setdefaulttensortype('torch.' .. kind .. 'Tensor')
    return torch.zeros(2), torch.ones(2), torch.eye(1, 2), torch.range(1, 2)
  end)

  case('cat on ' .. kind, function()
    local a, b = counted(kind, 2, 2), data(kind, 2, 2)
    return torch.cat(a, b, 1), torch.cat({ a, b, a }, 2)
  end)

  case('diag, tril and triu on ' .. kind, function()
    local x = counted(kind, 2, 3)
    return torch.diag(x), x[1]:diag(), x:tril(), torch.triu(x), x
  end)

  case('repeatTensor and cross on ' .. kind, function()
    return counted(kind, 2):repeatTensor(2, 2),
      torch.cross(Tensor({ 2, 0, 0 }), Tensor({ 0, 3, 0 }))
  end)
end

-- name and arguments of functions that make a tensor from numbers.
for _, call in ipairs({
  { 'zeros', 2, 3 },
  { 'ones', 2, 1, 2 },
  { 'eye', 3 },
  { 'eye', 2, 3 },
  { 'eye', 3, 2 },
  { 'range', 2, 5 },
  { 'range', 3, 3 },
  { 'range', 1, 10, 4 },
  { 'range', 5, 1, -2 },
  { 'range', -1.5, 1 },
  { 'range', 0, 1, 0.25 },
  { 'range', 0, 1, 0.1 },
  { 'range', 0, 1, 0.3 },
  { 'linspace', 0, 1, 5 },
  { 'linspace', 2, -2, 3 },
  { 'linspace', 4, 4, 1 },
  { 'logspace', 0, 2, 3 },
  { 'logspace', 1, -1, 4 },
  { 'logspace', 2, 2, 1 },
}) do
  local name = call[1]
  local title = ('%s(%s)'):format(name, table.concat(call, ', ', 2))

  case(title, function()
    return torch[name](unpack(call, 2))
  end)

  case(title .. ' resizes and returns a result', function()
    local a, b = torch.Tensor(20):fill(9), torch.FloatTensor()
    return rawequal(torch[name](a, unpack(call, 2)), a),
      a,
      rawequal(b[name](b, unpack(call, 2)), b),
      b
  end)
end

case('zeros and ones take a LongStorage or many sizes', function()
  return torch.zeros(torch.Tensor(2, 1):size()), torch.ones(1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
end)

case('a type name as the last argument overrides the default type', function()
  return torch.zeros(2, 'torch.FloatTensor'), torch.range(1, 3, 'torch.LongTensor')
end)

case('zeros of size 0 is empty', function()
  return torch.zeros(0), torch.ones(0)
end)

case('range counts floor((last - first) / step + 1) in double precision', function()
  return torch.range(0, 0.3, 0.1)
end)

case('an integer range cuts its arguments first', function()
  return torch.IntTensor():range(1.9, 6.9, 2.9)
end)

case('linspace and logspace default to 100 points', function()
  local x, y = torch.linspace(0, 99), torch.logspace(0, 1)
  return x:size(), x[2], x[100], y:size(), y[100]
end)

for _, name in ipairs({ 'range', 'linspace', 'logspace' }) do
  case(name .. ' keeps the shape and strides of a result with the right count', function()
    local x = torch.Tensor(2, 3):t()
    return x[name](x, 1, 6, name == 'range' and 1 or 6), x:stride()
  end)
end

case('eye and ones write through a view of the right sizes', function()
  local parent = torch.Tensor(3, 4):fill(7)
  parent:sub(1, 2, 2, 3):eye(2)
  parent:select(2, 4):ones(3)
  return parent
end)

-- cat

for _, row in ipairs({
  {
    'defaults to the last dimension',
    function(a, b)
      return torch.cat(a, b)
    end,
  },
  {
    'of a table defaults to the last dimension',
    function(a, b)
      return torch.cat({ a, b })
    end,
  },
  {
    'of vectors',
    function(a, b)
      return torch.cat(a[1], b[1]:sub(1, 2))
    end,
  },
  {
    'as a method is not in place',
    function(a, b)
      return a:cat(b, 1), a
    end,
  },
  {
    'of unlike lengths along its dimension',
    function(a, b)
      return torch.cat({ a, b:sub(1, 1) }, 1)
    end,
  },
  {
    'of vectors along dimension 2 makes columns',
    function(a, b)
      return torch.cat(a[1], b[1], 2)
    end,
  },
  {
    'along a new last dimension stacks',
    function(a, b)
      return torch.cat({ a, b }, 3)
    end,
  },
  {
    'takes missing last dimensions as size 1',
    function(a, b)
      return torch.cat(a, b:select(2, 1), 2)
    end,
  },
  {
    'defaults to the last dimension of the highest rank',
    function(a, b)
      return torch.cat(b:select(2, 1), a)
    end,
  },
  {
    'of strided operands',
    function(a, b)
      return torch.cat(a:t(), b:t(), 1), torch.cat(a:t(), b:t(), 2)
    end,
  },
  {
    'along a middle dimension',
    function(a, b)
      return torch.cat(a:view(2, 1, 3), b:view(2, 1, 3), 2)
    end,
  },
  {
    'skips empty tensors',
    function(a, b)
      return torch.cat(a.new(), a, 1), torch.cat({ a, a.new(), b })
    end,
  },
  {
    'of only empty tensors is empty',
    function(a)
      return torch.cat(a.new(), a.new())
    end,
  },
  {
    'of one tensor is a copy',
    function(a)
      return torch.cat({ a }):zero(), a
    end,
  },
  {
    'into a result',
    function(a, b)
      return torch.cat(a.new(1), a, b, 1), torch.cat(a.new(), { a, b }, 2)
    end,
  },
  {
    'as a method of the result',
    function(a, b)
      return a.new():cat(a, b, 1), a.new():cat({ a, b }, 2)
    end,
  },
  {
    'into a strided result',
    function(a, b)
      return torch.cat(a.new(3, 4):t(), a, b, 1)
    end,
  },
}) do
  case('cat ' .. row[1], function()
    return row[2](counted('Int', 2, 3), counted('Int', 2, 3):mul(10))
  end)
end

-- diag, tril, triu, cross

for _, k in ipairs({ -2, -1, 1, 2 }) do
  case('diag with offset ' .. k, function()
    return torch.diag(counted('Int', 2), k),
      counted('Int', 3, 4):diag(k),
      counted('Int', 3, 4):t():diag(k)
  end)

  case('tril and triu with offset ' .. k, function()
    local x = counted('Int', 3, 4)
    return x:tril(k), x:triu(k), torch.tril(x:t(), k), torch.triu(x:t(), k)
  end)
end

case('tril and triu with an offset outside the matrix', function()
  local x = counted('Int', 2, 2)
  return x:tril(5), x:tril(-5), x:triu(5), x:triu(-5)
end)

for _, name in ipairs({ 'diag', 'tril', 'triu' }) do
  case(name .. ' resizes and returns a result', function()
    local x, a, b = counted('Double', 3, 3), torch.ones(10), torch.Tensor()
    return rawequal(torch[name](a, x), a), a, rawequal(b[name](b, x, 1), b), b
  end)
end

case('diag of a matrix is a copy', function()
  local x = counted('Double', 2, 2)
  x:diag():zero()
  return x
end)

case('triu in place', function()
  local x = counted('Double', 3, 3)
  return x:triu(x, 1), x
end)

case('cross defaults to the first dimension of size 3', function()
  local a, b = data('Double', 2, 3, 3), data('Double', 2, 3, 3)
  return a:cross(b), torch.cross(a, b, 3)
end)

case('cross into a result', function()
  local result = torch.Tensor()
  return rawequal(torch.cross(result, data('Double', 3, 2):t(), data('Double', 2, 3)), result),
    result
end)

-- repeatTensor, split, chunk

for _, row in ipairs({
  {
    'tiles each dimension',
    function(x)
      return x:repeatTensor(2, 2)
    end,
  },
  {
    'adds leading dimensions',
    function(x)
      return torch.repeatTensor(x, 2, 1, 1)
    end,
  },
  {
    'takes a LongStorage',
    function(x)
      return x[1]:repeatTensor(longs(3))
    end,
  },
  {
    'of a strided tensor',
    function(x)
      return x:t():repeatTensor(1, 2)
    end,
  },
  {
    'once is a copy',
    function(x)
      return x:repeatTensor(1, 1):zero(), x
    end,
  },
  {
    'into a result',
    function(x)
      return torch.repeatTensor(x.new(), x, 2, 1)
    end,
  },
  {
    'as a method of the result',
    function(x)
      return x.new():repeatTensor(x, longs(1, 2))
    end,
  },
}) do
  case('repeatTensor ' .. row[1], function()
    return row[2](counted('Int', 2, 3))
  end)
end

for _, call in ipairs({
  { 'split', 2 },
  { 'split', 2, 2 },
  { 'split', 1, 2 },
  { 'split', 9 },
  { 'chunk', 2 },
  { 'chunk', 2, 2 },
  { 'chunk', 4 },
  { 'chunk', 9, 2 },
}) do
  case(('%s(%s) of a 5x3 matrix'):format(call[1], table.concat(call, ', ', 2)), function()
    local x = counted('Int', 5, 3)
    return x[call[1]](x, unpack(call, 2))
  end)
end

for _, name in ipairs({ 'split', 'chunk' }) do
  case(name .. ' gives views', function()
    local x = counted('Int', 4)
    torch[name](x, 2)[2]:zero()
    return x
  end)

  case(name .. ' empties and reuses a given table', function()
    local parts = { 1, 2, 3, old = true }
    return rawequal(torch[name](parts, counted('Int', 4), 2), parts), parts
  end)
end

-- `x` is 2x3.
for _, bad in ipairs({
  {
    'range with step 0',
    function()
      torch.range(1, 2, 0)
    end,
  },
  {
    'range that steps away from its end',
    function()
      torch.range(1, 5, -1)
    end,
  },
  {
    'range with one bound',
    function()
      torch.range(5)
    end,
  },
  {
    'linspace of one point between different ends',
    function()
      torch.linspace(0, 1, 1)
    end,
  },
  {
    'eye of a negative size',
    function()
      torch.eye(-1)
    end,
  },
  {
    'zeros of a word',
    function()
      torch.zeros('big')
    end,
  },
  {
    'cat of sizes that differ off its dimension',
    function(x)
      torch.cat(x, torch.ones(2, 2), 1)
    end,
  },
  {
    'cat along dimension 0',
    function(x)
      torch.cat(x, x, 0)
    end,
  },
  {
    'cat of unlike types',
    function(x)
      torch.cat({ x, x:float() })
    end,
  },
  {
    'cat of a table with a number in it',
    function(x)
      torch.cat({ x, 1 })
    end,
  },
  {
    'diag of three dimensions',
    function(x)
      x:view(1, 2, 3):diag()
    end,
  },
  {
    'tril of a vector',
    function(x)
      x[1]:tril()
    end,
  },
  {
    'cross with no dimension of size 3',
    function()
      torch.cross(torch.ones(4), torch.ones(4))
    end,
  },
  {
    'cross along a dimension of another size',
    function(x)
      torch.cross(x, x, 1)
    end,
  },
  {
    'repeatTensor with fewer counts than dimensions',
    function(x)
      x:repeatTensor(2)
    end,
  },
  {
    'split along a missing dimension',
    function(x)
      x:split(1, 3)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3))
  end)
end
