-- The same values as x, laid out differently in memory.
local LAYOUTS = {
  {
    'row-major',
    function(x)
      return x
    end,
  },
  {
    'column-major',
    function(x)
      local last = x:dim()
      return last == 1 and x or x:transpose(last - 1, last):clone():transpose(last - 1, last)
    end,
  },
  {
    'strided',
    function(x)
      local sizes = x:size():totable()
      sizes[#sizes + 1] = 2
      return x.new():resize(torch.LongStorage(sizes)):zero():select(#sizes, 2):copy(x)
    end,
  },
}

-- The plain product, the accumulating one, and the sizes of the two factors and of the result.
local PRODUCTS = {
  { 'mv', 'addmv', { 2, 3 }, { 3 }, { 2 } },
  { 'mm', 'addmm', { 2, 3 }, { 3, 2 }, { 2, 2 } },
  { 'ger', 'addr', { 2 }, { 3 }, { 2, 3 } },
  { 'bmm', 'baddbmm', { 2, 1, 3 }, { 2, 3, 2 }, { 2, 1, 2 } },
  { false, 'addbmm', { 2, 2, 3 }, { 2, 3, 2 }, { 2, 2 } },
}

for _, product in ipairs(PRODUCTS) do
  local plain, adding = product[1], product[2]

  local function operands(kind)
    local draw = (kind == 'Byte' or kind == 'Char')
        and function(_, ...)
          return drawn(kind, function(u)
            return math.floor(3 * u) + 1
          end, ...)
        end
      or data
    return draw(kind, unpack(product[3])),
      draw(kind, unpack(product[4])),
      draw(kind, unpack(product[5]))
  end

  case((plain and plain .. ' and ' or '') .. adding .. ' on each type', function()
    local results = {}
    for _, kind in ipairs(TYPES) do
      local a, b, c = operands(kind)
      results[kind] = { torch[adding](3, c, 2, a, b), plain and torch[plain](a, b) or nil }
    end
    return results
  end)

  for _, layout in ipairs(LAYOUTS) do
    case(adding .. ' into a ' .. layout[1] .. ' tensor from every layout', function()
      local a, b, c = operands('Float')
      local results = {}
      for i, other in ipairs(LAYOUTS) do
        local into = layout[2](c:clone())
        results[i] = into[adding](into, 0.5, 2, other[2](a), LAYOUTS[i % 3 + 1][2](b))
      end
      return results
    end)
  end

  -- In these forms a and b are the factors, c the addend and r a result of the right sizes.
  for _, form in ipairs({
    {
      '(c, a, b)',
      function(f, a, b, c)
        return f(c, a, b), c
      end,
    },
    {
      '(beta, c, a, b)',
      function(f, a, b, c)
        return f(3, c, a, b), c
      end,
    },
    {
      '(c, alpha, a, b)',
      function(f, a, b, c)
        return f(c, 2, a, b), c
      end,
    },
    {
      '(r, c, a, b) resizes r',
      function(f, a, b, c, r)
        return rawequal(f(r:resize(1), c, a, b), r), r
      end,
    },
    {
      '(r, beta, c, a, b)',
      function(f, a, b, c, r)
        return f(r, 3, c, a, b)
      end,
    },
    {
      '(r, c, alpha, a, b)',
      function(f, a, b, c, r)
        return f(r, c, 2, a, b)
      end,
    },
    {
      '(r, beta, c, alpha, a, b)',
      function(f, a, b, c, r)
        return f(r, 3, c, 2, a, b), c
      end,
    },
    {
      '(c, beta, c, alpha, a, b) is in place',
      function(f, a, b, c)
        return rawequal(f(c, 3, c, 2, a, b), c), c
      end,
    },
  }) do
    case('torch.' .. adding .. form[1], function()
      local a, b, c = operands('Int')
      return form[2](torch[adding], a:double(), b:double(), c:double(), c:double():fill(99))
    end)
  end

  for _, form in ipairs({
    {
      '(a, b) adds to self',
      function(f, a, b, c)
        return rawequal(f(c, a, b), c), c
      end,
    },
    {
      '(alpha, a, b) scales the product',
      function(f, a, b, c)
        return f(c, 2, a, b)
      end,
    },
    {
      '(beta, alpha, a, b) scales self too',
      function(f, a, b, c)
        return f(c, 3, 2, a, b)
      end,
    },
    {
      '(c, a, b) overwrites self',
      function(f, a, b, c, r)
        return f(r, c, a, b), c
      end,
    },
    {
      '(c, alpha, a, b)',
      function(f, a, b, c, r)
        return f(r, c, 2, a, b)
      end,
    },
    {
      '(beta, c, alpha, a, b)',
      function(f, a, b, c, r)
        return f(r, 3, c, 2, a, b)
      end,
    },
    {
      '(0, alpha, a, b) ignores NaN in self',
      function(f, a, b, c)
        return f(c:fill(0 / 0), 0, 2, a, b)
      end,
    },
  }) do
    case('x:' .. adding .. form[1], function()
      local a, b, c = operands('Int')
      return form[2](
        torch.DoubleTensor[adding],
        a:double(),
        b:double(),
        c:double(),
        c:double():fill(99)
      )
    end)
  end

  if plain then
    case(plain .. ' overwrites a result of the right sizes, as function and as method', function()
      local a, b, c = operands('Double')
      local d = c:clone():fill(0 / 0)
      return rawequal(torch[plain](c, a, b), c), c, rawequal(d[plain](d, a, b), d), d
    end)
  end
end

for _, kind in ipairs(TYPES) do
  case('dot on ' .. kind, function()
    return torch.dot(counted(kind, 4), data(kind, 4))
  end)

  case('match on ' .. kind .. ' gives squared distances between rows', function()
    return torch.match(counted(kind, 2, 2), counted(kind, 3, 2))
  end)
end

case('match takes a gain and a result', function()
  return torch.Tensor():match(data('Double', 2, 3), data('Double', 3, 2):t(), -0.5)
end)

case('dot takes any shapes of equal count', function()
  local x = counted('Double', 2, 3)
  return x:dot(x), x:dot(x:t()), x:t():dot(counted('Double', 6)), x:select(2, 1):dot(x:select(2, 3))
end)

for _, sizes in ipairs({
  { 1, 1, 1 },
  { 1, 4, 1 },
  { 3, 1, 2 },
  { 1, 3, 2 },
  { 2, 3, 1 },
  { 5, 9, 7 },
}) do
  case(('mm of %dx%d by %dx%d'):format(sizes[1], sizes[2], sizes[2], sizes[3]), function()
    local a, b = data('Double', sizes[1], sizes[2]), data('Double', sizes[3], sizes[2])
    return torch.mm(a, b:t())
  end)
end

case('mm of blocks cut from larger matrices, into another', function()
  local x, parent = data('Double', 4, 5), torch.zeros(3, 4)
  parent:sub(2, 3, 2, 3):mm(x:sub(2, 3, 2, 4), x:sub(1, 2, 3, 5):t())
  return parent
end)

case('mm of a matrix with itself', function()
  local x = data('Double', 3, 3)
  return torch.mm(x, x), torch.mm(x:t(), x)
end)

case('bmm with one matrix expanded over the batch', function()
  return torch.bmm(data('Double', 3, 1, 2), data('Double', 1, 2, 2):expand(3, 2, 2))
end)

case('addmm with an expanded bias', function()
  return torch.addmm(data('Double', 1, 2):expand(3, 2), data('Double', 3, 2), data('Double', 2, 2))
end)

case('a new product is row-major', function()
  local x = data('Double', 2, 3)
  return torch.mm(x:t(), x):stride(), torch.ger(x[1], x[2]):stride()
end)

case('Long products are exact', function()
  local a = torch.LongTensor({ { 2 ^ 30 + 1 } })
  return torch.mm(a, a):csub(2 ^ 60 + 2 ^ 31)
end)

local function ones(...)
  return torch.ones(...)
end
for _, bad in ipairs({
  {
    'dot of unlike counts',
    function()
      torch.dot(ones(2), ones(3))
    end,
  },
  {
    'mv that does not fit',
    function()
      torch.mv(ones(2, 3), ones(2))
    end,
  },
  {
    'mv of two matrices',
    function()
      torch.mv(ones(2, 3), ones(3, 2))
    end,
  },
  {
    'mm that does not fit',
    function()
      torch.mm(ones(2, 3), ones(2, 3))
    end,
  },
  {
    'mm of unlike types',
    function()
      torch.mm(ones(2, 2), ones(2, 2):float())
    end,
  },
  {
    'ger of a matrix',
    function()
      torch.ger(ones(2, 2), ones(2))
    end,
  },
  {
    'bmm of unlike batches',
    function()
      torch.bmm(ones(2, 2, 2), ones(3, 2, 2))
    end,
  },
  {
    'bmm that does not fit',
    function()
      torch.bmm(ones(2, 2, 3), ones(2, 2, 3))
    end,
  },
  {
    'addmv with an addend of another size',
    function()
      torch.addmv(ones(3), ones(2, 3), ones(3))
    end,
  },
  {
    'addmm with an addend of other sizes',
    function()
      ones(3, 3):addmm(ones(2, 3), ones(3, 2))
    end,
  },
  {
    'addr with an addend of other sizes',
    function()
      ones(3, 2):addr(ones(2), ones(3))
    end,
  },
  {
    'addbmm of unlike batches',
    function()
      ones(2, 2):addbmm(ones(2, 2, 2), ones(3, 2, 2))
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2])
  end)
end
