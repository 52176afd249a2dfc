-- Every case starts from torch.manualSeed(1234). A trailing torch.random() shows how many draws were used.
local function generator(seed)
  local made = torch.Generator()
  torch.manualSeed(made, seed)
  return made
end

local function repeated(count, f, ...)
  local values = torch.DoubleTensor(count)
  for i = 1, count do
    values[i] = f(...)
  end
  return values
end

for _, seed in ipairs({ 0, 1, 42, 5489, 2 ^ 32 - 1 }) do
  case(('the stream of seed %.0f'):format(seed), function()
    torch.manualSeed(seed)
    return torch.LongTensor(4):random(), torch.initialSeed()
  end)
end

case('only the low 32 bits of a seed shape the stream', function()
  torch.manualSeed(2 ^ 32 + 42)
  return torch.random(), torch.initialSeed()
end)

case('a fractional seed is cut', function()
  torch.manualSeed(42.9)
  return torch.random(), torch.initialSeed()
end)

case('the stream goes on across refills of the state', function()
  local x = torch.LongTensor(2000):random()
  return x:sub(623, 626), x:sub(1247, 1250), x[2000]
end)

-- name, the types it fills, its parameters.
for _, call in ipairs({
  { 'random', TYPES },
  { 'random', TYPES, 10 },
  { 'random', TYPES, 3, 7 },
  { 'bernoulli', TYPES },
  { 'bernoulli', TYPES, 0.2 },
  { 'geometric', TYPES, 0.7 },
  { 'uniform', REALS },
  { 'uniform', REALS, -2, 3 },
  { 'uniform', REALS, 0.5 },
  { 'normal', REALS },
  { 'normal', REALS, 5, 0.5 },
  { 'normal', REALS, 5 },
  { 'exponential', REALS, 2 },
  { 'cauchy', REALS },
  { 'cauchy', REALS, 1, 3 },
  { 'logNormal', REALS },
  { 'logNormal', REALS, 0.5, 0.25 },
}) do
  local name = call[1]
  local title = ('%s(%s)'):format(name, table.concat(call, ', ', 3))

  case(title .. ' as a number', function()
    return repeated(5, torch[name], unpack(call, 3)), torch.random()
  end)

  case(title .. ' fills and returns a tensor of each type', function()
    local results = {}
    for _, kind in ipairs(call[2]) do
      torch.manualSeed(1234)
      local x = torch[kind .. 'Tensor'](5)
      results[kind] = { rawequal(x[name](x, unpack(call, 3)), x), x, torch.random() }
    end
    return results
  end)

  case(title .. ' from a generator leaves the global stream alone', function()
    local own, x = generator(7), torch.Tensor(2)
    return torch[name](own, unpack(call, 3)), x[name](x, own, unpack(call, 3)), torch.random()
  end)

  case(title .. ' fills a view in its own row-major order', function()
    local parent = torch.zeros(2, 3)
    torch[name](parent:narrow(2, 2, 2):t(), unpack(call, 3))
    return parent
  end)
end

case('random between negative bounds', function()
  return repeated(4, torch.random, -5, 5), torch.IntTensor(4):random(-9, -1)
end)

case('random with equal bounds still draws', function()
  return torch.random(3, 3), torch.random(1), torch.random()
end)

case('bernoulli at 0 and at 1 still draws', function()
  return torch.bernoulli(0), torch.bernoulli(1), torch.random()
end)

for _, kind in ipairs(REALS) do
  case('bernoulli takes a ' .. kind .. ' tensor of probabilities', function()
    local p = drawn(kind, function(u)
      return u
    end, 2, 4)
    return torch.ByteTensor(2, 4):bernoulli(p), torch.Tensor(8):bernoulli(generator(7), p:t())
  end)

  for _, name in ipairs({ 'rand', 'randn' }) do
    case(name .. ' with ' .. kind .. ' as the default type', function()
      torch.setdefaulttensortype('torch.' .. kind .. 'Tensor')
      return torch[name](2, 2),
        torch[name](torch.LongStorage({ 3 })),
        torch[name](generator(7), 2),
        torch.random()
    end)

    case(name .. ' resizes and returns a ' .. kind .. ' result', function()
      local a, b = torch[kind .. 'Tensor'](), torch[kind .. 'Tensor'](9)
      return rawequal(torch[name](a, 1, 2), a), a, rawequal(b[name](b, generator(7), 3), b), b
    end)
  end

  for _, replace in ipairs({ true, false }) do
    local how = replace and 'with replacement' or 'without replacement'

    case(('multinomial on %s %s'):format(kind, how), function()
      return torch.multinomial(positive(kind, 6), 5, replace),
        torch.multinomial(positive(kind, 5, 3):t(), 4, replace),
        torch.random()
    end)
  end
end

case('a large fill is the same stream as single draws', function()
  local x, y = torch.rand(300000), torch.FloatTensor(300001):normal()
  return x:sub(-2, -1), x:sum(), y:sub(-2, -1), torch.normal()
end)

case('normal draws in pairs, and keeps the second across other draws', function()
  return torch.normal(),
    torch.uniform(),
    torch.normal(10, 2),
    torch.randn(3),
    torch.FloatTensor(2):normal()
end)

case('seeding forgets a kept normal', function()
  local first = torch.normal()
  torch.manualSeed(1234)
  return first, torch.normal()
end)

for _, kind in ipairs(TYPES) do
  case('randperm into ' .. kind, function()
    return torch[kind .. 'Tensor']():randperm(6), torch.random()
  end)
end

case('randperm has the default type', function()
  return torch.randperm(10), torch.randperm(1), torch.random()
end)

case('randperm with a generator and a result', function()
  local result = torch.LongTensor(9)
  return torch.randperm(generator(7), 5),
    rawequal(torch.randperm(result, generator(8), 5), result),
    result
end)

case('multinomial defaults to no replacement', function()
  return torch.multinomial(torch.ones(5), 5)
end)
case('multinomial never picks a weight of zero', function()
  return torch.multinomial(torch.Tensor({ 0, 3, 0, 1 }), 12, true)
end)

case('multinomial leaves the weights as they were', function()
  local weights = positive('Double', 4)
  return torch.multinomial(weights, 1), weights
end)

case('multinomial with a generator and a result', function()
  local weights, result = positive('Double', 2, 4), torch.LongTensor()
  return torch.multinomial(generator(7), weights, 2),
    rawequal(weights.multinomial(result, generator(8), weights, 3, true), result),
    result
end)

case('multinomialAlias fills a LongTensor from a prepared table', function()
  local state, output =
    torch.multinomialAliasSetup(torch.Tensor({ 0.1, 0.2, 0.3, 0.4 })), torch.LongTensor(1000)
  return #state, rawequal(torch.multinomialAlias(output, state), output), output:min(), output:max()
end)

-- Generators and their state

case('a generator is a torch object with its own seed', function()
  local own = generator(99)
  return torch.typename(own),
    torch.initialSeed(own),
    torch.initialSeed(),
    torch.random(own),
    torch.random()
end)

case('new generators start from different seeds', function()
  return not torch.rand(torch.Generator(), 4):equal(torch.rand(torch.Generator(), 4))
end)

case('seed reseeds and returns the seed', function()
  local own = torch.Generator()
  return torch.seed() == torch.initialSeed(),
    torch.seed(own) == torch.initialSeed(own),
    torch.initialSeed() ~= 1234
end)

case("Lua's own generator is separate", function()
  math.randomseed(5)
  math.random()
  return torch.random()
end)

case('the state is a ByteTensor of 5048 bytes', function()
  local state = torch.getRNGState()
  return state:type(), state:size(), state:sub(1, 40)
end)

case('restoring the state repeats the stream and the seed', function()
  torch.rand(700)
  local state = torch.getRNGState()
  local first = torch.rand(3)
  torch.manualSeed(1)
  torch.setRNGState(state)
  return first, torch.rand(3), torch.initialSeed()
end)

case('the state holds a kept normal', function()
  torch.normal()
  local state = torch.getRNGState()
  local second = torch.normal()
  torch.setRNGState(state)
  return second, torch.normal()
end)

case('a state moves between generators', function()
  local own = torch.Generator()
  torch.setRNGState(own, torch.getRNGState(generator(7)))
  return torch.random(own), torch.random(generator(7))
end)

case('getRNGState fills a given tensor', function()
  local state = torch.ByteTensor()
  return rawequal(torch.getRNGState(state), state), state:equal(torch.getRNGState())
end)

case('a generator survives serialization', function()
  local own = generator(7)
  torch.random(own)
  return torch.random(torch.deserialize(torch.serialize(own))), torch.random(own)
end)

for _, bad in ipairs({
  {
    'manualSeed without a seed',
    function()
      torch.manualSeed()
    end,
  },
  {
    'random up to 0',
    function()
      torch.random(0)
    end,
  },
  {
    'random with reversed bounds',
    function()
      torch.random(5, 4)
    end,
  },
  {
    'normal with a negative deviation',
    function()
      torch.normal(0, -1)
    end,
  },
  {
    'logNormal with a negative deviation',
    function()
      torch.logNormal(0, -1)
    end,
  },
  {
    'bernoulli above 1',
    function()
      torch.bernoulli(1.5)
    end,
  },
  {
    'bernoulli with probabilities of another count',
    function()
      torch.Tensor(3):bernoulli(torch.ones(2))
    end,
  },
  {
    'geometric at 1',
    function()
      torch.geometric(1)
    end,
  },
  {
    'exponential without a rate',
    function()
      torch.exponential()
    end,
  },
  {
    'randperm of a negative count',
    function()
      torch.randperm(-1)
    end,
  },
  {
    'multinomial of more than there are',
    function()
      torch.multinomial(torch.ones(2), 3)
    end,
  },
  {
    'multinomial of zero weights',
    function()
      torch.multinomial(torch.zeros(2), 1)
    end,
  },
  {
    'a state of the wrong size',
    function()
      torch.setRNGState(torch.ByteTensor(10):zero())
    end,
  },
  {
    'a state of zeros',
    function()
      torch.setRNGState(torch.getRNGState():zero())
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2])
  end)
end
