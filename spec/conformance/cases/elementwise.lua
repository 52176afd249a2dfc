local INTEGERS = { 'Byte', 'Char', 'Short', 'Int', 'Long' }
local WITH_ABS = { 'Int', 'Long', 'Float', 'Double' }

local function fraction(kind, ...)
  return drawn(kind, function(u)
    return 1.8 * u - 0.9
  end, ...)
end
local function small(kind, ...)
  return drawn(kind, function(u)
    return 1 + math.floor(3 * u)
  end, ...)
end
local function wide(kind, ...)
  return drawn(kind, function(u)
    return math.floor(100 * u)
  end, ...)
end

-- name, types, how to draw the first operand, then the other arguments: numbers, or ways to draw a tensor.
local OPERATIONS = {
  { 'add', TYPES, data, 3 },
  { 'add', TYPES, data, data },
  { 'add', TYPES, data, 2, data },
  { 'csub', TYPES, wide, 3 },
  { 'csub', TYPES, wide, data },
  { 'csub', TYPES, wide, 2, data },
  { 'mul', TYPES, data, 3 },
  { 'div', TYPES, data, 2 },
  { 'cmul', TYPES, data, data },
  { 'cdiv', TYPES, data, positive },
  { 'cpow', TYPES, small, small },
  { 'fmod', TYPES, data, 3 },
  { 'remainder', TYPES, data, 3 },
  { 'mod', { 'Int', 'Double' }, data, 3 },
  { 'cfmod', TYPES, data, positive },
  { 'cremainder', TYPES, data, positive },
  { 'cmod', { 'Int', 'Double' }, data, positive },
  { 'lshift', TYPES, positive, 2 },
  { 'rshift', TYPES, wide, 2 },
  { 'clshift', TYPES, positive, small },
  { 'crshift', TYPES, wide, small },
  { 'bitand', INTEGERS, data, 6 },
  { 'bitor', INTEGERS, data, 6 },
  { 'bitxor', INTEGERS, data, 6 },
  { 'cbitand', INTEGERS, data, wide },
  { 'cbitor', INTEGERS, data, wide },
  { 'cbitxor', INTEGERS, data, wide },
  { 'clamp', TYPES, data, 1, 4 },
  { 'sign', TYPES, data },
  { 'abs', WITH_ABS, data },
  { 'cmax', TYPES, data, data },
  { 'cmax', TYPES, data, 1 },
  { 'cmin', TYPES, data, data },
  { 'cmin', TYPES, data, 1 },
  { 'addcmul', TYPES, data, data, data },
  { 'addcmul', TYPES, data, 2, small, data },
  { 'addcdiv', TYPES, data, data, positive },
  { 'addcdiv', TYPES, data, 2, data, positive },
  { 'pow', REALS, positive, 1.5 },
  { 'atan2', REALS, data, data },
  { 'lerp', REALS, data, data, 0.25 },
}

-- Functions of one real tensor, which also accept a number.
local UNARY = {
  { data, 'exp cos cosh sin sinh atan tanh sigmoid round ceil floor trunc frac' },
  { positive, 'log log1p sqrt rsqrt' },
  { fraction, 'acos asin tan' },
}
for _, family in ipairs(UNARY) do
  for name in family[2]:gmatch('%S+') do
    OPERATIONS[#OPERATIONS + 1] = { name, REALS, family[1] }
    case(name .. ' of a number is a number', function()
      return torch[name](0.7)
    end)
  end
end
OPERATIONS[#OPERATIONS + 1] = { 'neg', REALS, data }
OPERATIONS[#OPERATIONS + 1] = { 'cinv', REALS, positive }

for _, operation in ipairs(OPERATIONS) do
  local name, kinds, first = operation[1], operation[2], operation[3]
  local words, has_second_tensor = { 'x' }, false
  for i = 4, #operation do
    words[#words + 1] = type(operation[i]) == 'number' and 'number' or 'tensor'
    has_second_tensor = has_second_tensor or type(operation[i]) == 'function'
  end
  local title = ('%s(%s)'):format(name, table.concat(words, ', '))

  local function others(kind, ...)
    local list = {}
    for i = 4, #operation do
      list[i - 3] = type(operation[i]) == 'number' and operation[i] or operation[i](kind, ...)
    end
    return unpack(list)
  end

  case(title .. ' on each type', function()
    local results = {}
    for _, kind in ipairs(kinds) do
      results[kind] = torch[name](first(kind, 2, 3), others(kind, 2, 3))
    end
    return results
  end)

  local kind = kinds[#kinds]

  case(title .. ': the function leaves x alone, the method works in place', function()
    local x, rest = first(kind, 3), { others(kind, 3) }
    torch[name](x, unpack(rest))
    return x:clone(), rawequal(x[name](x, unpack(rest)), x), x
  end)

  case(title .. ': a result is resized and returned, by the function and by the method', function()
    local x, rest = first(kind, 1, 2), { others(kind, 1, 2) }
    local a, b = x.new(), x.new(5)
    return rawequal(torch[name](a, x, unpack(rest)), a),
      a,
      rawequal(b[name](b, x, unpack(rest)), b),
      b
  end)

  case(
    title .. (has_second_tensor and ': strided, with equal counts in unlike shapes' or ': strided'),
    function()
      local parent = torch[kind .. 'Tensor'](2, 3):zero()
      torch[name](parent:narrow(2, 2, 2), first(kind, 2, 2):t(), others(kind, 4))
      return parent
    end
  )
end

-- Comparisons

for _, name in ipairs({ 'lt', 'le', 'gt', 'ge', 'eq', 'ne' }) do
  case(name .. ' gives a ByteTensor for every type', function()
    local results = {}
    for _, kind in ipairs(TYPES) do
      local x = counted(kind, 3)
      results[kind] = { torch[name](x, 2), torch[name](x, x.new({ 3, 2, 1 })) }
    end
    return results
  end)

  case(name .. ' as a method is not in place', function()
    local x = counted('Double', 3)
    return x[name](x, 2), x[name](x, x.new({ 3, 2, 1 })), x
  end)

  case(name .. ' fills a result that is Byte or of the operand type', function()
    local x, bytes, reals = counted('Float', 3), torch.ByteTensor(), torch.FloatTensor()
    return rawequal(x[name](bytes, x, 2), bytes),
      bytes,
      rawequal(torch[name](reals, x, 2), reals),
      reals,
      x.new()[name](x.new(), x, x.new({ 3, 2, 1 }))
  end)

  case(name .. ' of equal counts takes the shape of the first', function()
    return torch[name](counted('Int', 2, 3):t(), counted('Int', 6))
  end)

  case(name .. ' with NaN', function()
    local x = torch.Tensor({ 0 / 0, 1 })
    return torch[name](x, 1), torch[name](x, x)
  end)
end

case('a comparison can overwrite its operand', function()
  local x = data('Double', 4)
  return x:gt(x, 0), x
end)

case('a number is rounded to a real type before comparing', function()
  return torch.FloatTensor({ 0.1 }):eq(0.1)
end)

-- Rules

case('integer division rounds towards zero', function()
  local x = torch.IntTensor({ 7, -7 })
  return torch.div(x, 2), torch.div(x, -2), torch.cdiv(x, x.new({ -2, 2 }))
end)

case('Byte arithmetic wraps around', function()
  local x = torch.ByteTensor({ 200, 3 })
  return torch.add(x, 100), torch.csub(x, 5), torch.mul(x, 2), torch.cmul(x, x), torch.lshift(x, 1)
end)

case('Long arithmetic is exact beyond 53 bits', function()
  local x = torch.LongTensor({ 2 ^ 53 })
  return x:add(1):mul(3):csub(3 * 2 ^ 53)
end)

for _, kind in ipairs({ 'Int', 'Double' }) do
  case(kind .. ': fmod has the sign of the dividend, remainder that of the divisor', function()
    local x = torch[kind .. 'Tensor']({ 7, -7, 6, -6 })
    local y = x.new({ -3, 3, -4, -4 })
    return torch.fmod(x, -3), torch.remainder(x, -3), torch.cfmod(x, y), torch.cremainder(x, y)
  end)
end

case('real division by zero follows IEEE 754', function()
  local x = torch.Tensor({ 1, -1, 0 })
  return torch.div(x, 0),
    torch.cdiv(x, torch.zeros(3)),
    torch.cinv(x),
    torch.fmod(x, 0),
    torch.remainder(x, 0)
end)

for _, kind in ipairs(REALS) do
  local function Tensor(values)
    return torch[kind .. 'Tensor'](values)
  end

  case(kind .. ': round takes halves away from zero', function()
    return Tensor({ 0.5, 1.5, 2.5, -0.5, -2.5 }):round()
  end)

  case(kind .. ': frac keeps the sign', function()
    return Tensor({ 1.25, -1.25, 3 }):frac()
  end)

  case(kind .. ': outside the domain', function()
    return Tensor({ 0, -1 }):log(),
      Tensor({ -1, -2 }):log1p(),
      Tensor({ -1 }):sqrt(),
      Tensor({ 0 }):rsqrt(),
      Tensor({ 2 }):acos(),
      Tensor({ -8 }):pow(1 / 3)
  end)

  case(kind .. ': saturation', function()
    local x = Tensor({ -1000, 1000, -1 / 0, 1 / 0 })
    return torch.sigmoid(x), torch.tanh(x), torch.exp(x)
  end)

  case(kind .. ': pow with common exponents', function()
    local powers = {}
    for i, exponent in ipairs({ 0, 1, 2, 3, 0.5, -0.5, -1, -2 }) do
      powers[i] = Tensor({ 0.25, 4 }):pow(exponent)
    end
    return powers, Tensor({ -2, 0 }):pow(3), Tensor({ 0 }):pow(0)
  end)

  case(kind .. ': pow with the number first raises it to each element', function()
    local x, result = Tensor({ 1, 2, -1 }), Tensor({})
    return torch.pow(2, x), rawequal(torch.pow(result, 3, x), result), result, x.new():pow(4, x), x
  end)

  case(kind .. ': a length that is no multiple of a vector width', function()
    return data(kind, 37):mul(0.5):add(data(kind, 37)):cmul(data(kind, 37)):tanh()
  end)
end

case('log1p is accurate near zero', function()
  return torch.Tensor({ 1e-15 }):log1p():mul(1e15)
end)
case('sign of zero is zero', function()
  return torch.Tensor({ -3, 0, 3 }):sign()
end)
case('clamp accepts infinite bounds', function()
  return data('Double', 4):clamp(0, math.huge)
end)
case('shifting a real scales it by a power of two', function()
  return torch.Tensor({ 3, -3 }):rshift(1):lshift(-1)
end)
case('lerp extrapolates', function()
  return torch.lerp(torch.Tensor({ 0, 10 }), torch.Tensor({ 2, 20 }), 1.5)
end)

case('atan2 in every quadrant', function()
  return torch.atan2(torch.Tensor({ 1, 1, -1, -1, 0, 0 }), torch.Tensor({ 1, -1, 1, -1, -1, 0 }))
end)

case('abs, pow, atan2 and lerp accept numbers', function()
  return torch.abs(-1.5), torch.pow(2, 0.5), torch.atan2(1, -2), torch.lerp(1, 3, 0.25)
end)

case('x:add(number, y) adds a multiple of y, x:add(y, number) overwrites x', function()
  local y = torch.Tensor({ 1, 2 })
  return torch.Tensor({ 100, 100 }):add(10, y), torch.Tensor({ 100, 100 }):add(y, 10)
end)

case('torch.add(x, y) never writes to x, torch.add(x, y, number) does', function()
  local x, z, y = torch.Tensor({ 100, 100 }), torch.Tensor({ 100, 100 }), torch.Tensor({ 1, 2 })
  return torch.add(x, y), torch.add(x, 10, y), x, torch.add(z, y, 10), z
end)

case('the result may be any of the operands', function()
  local a, b, c = counted('Double', 3), counted('Double', 3), counted('Double', 3)
  return a:add(a), torch.cdiv(b, torch.ones(3), b), c:add(torch.ones(3), 2, c):cmul(c)
end)

case('a column pairs off with a row in place, and with a vector', function()
  local row, column = counted('Double', 1, 3), counted('Double', 3, 1)
  return row:clone():add(column), column:clone():cmul(row), torch.add(column, counted('Double', 3))
end)

case('an expanded operand', function()
  return counted('Int', 2, 3):cmul(counted('Int', 2, 1):expand(2, 3))
end)
case('a new result is contiguous', function()
  return torch.abs(data('Double', 2, 3):t()):stride()
end)
case('a result of the right sizes keeps its strides', function()
  return torch.mul(torch.Tensor(3, 2):t(), data('Double', 2, 3), 2):stride()
end)

case('a result with the right count but other sizes is reshaped', function()
  return torch.Tensor(6):mul(counted('Double', 2, 3), 2)
end)

case('a numeric string counts as a number', function()
  return counted('Double', 2):mul('2'):add('0.5')
end)
case('empty tensors stay empty', function()
  return torch.Tensor():add(1):mul(2):exp(), torch.abs(torch.Tensor())
end)

case('torch.fill and torch.zero work in place', function()
  local x, y = torch.Tensor(2), torch.Tensor(2)
  return rawequal(torch.fill(x, 3), x), x, rawequal(torch.zero(y), y), y
end)

-- apply, map and map2

for _, kind in ipairs(TYPES) do
  case(kind .. ': apply, map and map2 work in place and return self', function()
    local x, y, z = counted(kind, 3), counted(kind, 3), counted(kind, 3)
    return rawequal(
      x:apply(function(a)
        return a * 2.5
      end),
      x
    ),
      rawequal(
        y:map(x, function(a, b)
          return a + b
        end),
        y
      ),
      rawequal(
        z:map2(x, y, function(a, b, c)
          return a * b + c
        end),
        z
      ),
      x,
      y,
      z
  end)
end

case(
  'apply visits a view in row-major order and keeps an element when nothing is returned',
  function()
    local x, seen = counted('Long', 2, 3):t(), {}
    x:apply(function(a)
      seen[#seen + 1] = a
      if a % 2 == 0 then
        return 0
      end
    end)
    return seen, x
  end
)

case('map and map2 pair unlike shapes of equal count', function()
  local y = counted('Double', 2, 3):t()
  return torch.zeros(6):map(y, function(_, b)
    return b
  end),
    torch.zeros(2, 3):map2(y, counted('Double', 6), function(_, b, c)
      return 10 * b + c
    end)
end)

case('apply on an empty tensor never calls the function', function()
  return torch.Tensor():apply(error)
end)

case('an error inside apply reaches the caller unchanged', function()
  local x = counted('Double', 2, 2):t()
  return pcall(x.apply, x, function()
    error('stop', 0)
  end)
end)

-- `x` is 2x3 and `four` has four elements.
for _, bad in ipairs({
  {
    'add of unlike counts',
    function(x, four)
      x:add(four)
    end,
  },
  {
    'cmul of unlike counts',
    function(x, four)
      torch.cmul(x, four)
    end,
  },
  {
    'cdiv of unlike counts',
    function(x, four)
      x:t():cdiv(four)
    end,
  },
  {
    'addcmul of unlike counts',
    function(x, four)
      x:addcmul(x, four)
    end,
  },
  {
    'lerp of unlike counts',
    function(x, four)
      torch.lerp(x, four, 0.5)
    end,
  },
  {
    'lt of unlike counts',
    function(x, four)
      x:lt(four)
    end,
  },
  {
    'map of unlike counts',
    function(x, four)
      x:map(four, math.max)
    end,
  },
  {
    'add of unlike types',
    function(x)
      x:add(x:float())
    end,
  },
  {
    'a result of another type',
    function(x)
      torch.mul(torch.FloatTensor(), x, 2)
    end,
  },
  {
    'add without an operand',
    function(x)
      x:add()
    end,
  },
  {
    'add of a word',
    function(x)
      x:add('one')
    end,
  },
  {
    'add of nil',
    function(x)
      x:add(nil)
    end,
  },
  {
    'clamp with no bounds',
    function(x)
      x:clamp()
    end,
  },
  {
    'exp with an extra number',
    function(x)
      x:exp(2)
    end,
  },
  {
    'bitand on reals',
    function(x)
      x:bitand(1)
    end,
  },
  {
    'apply without a function',
    function(x)
      x:apply(1)
    end,
  },
  {
    'apply returning a table',
    function(x)
      x:apply(function()
        return {}
      end)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2], counted('Double', 2, 3), counted('Double', 4))
  end)
end
