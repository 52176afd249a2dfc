local ffi = require('ffi')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

-- MT19937, one word at a time.
local function twister(seed)
  local words, at = { [0] = seed }, 0
  for i = 1, 623 do
    local mixed = bit.bxor(words[i - 1], bit.rshift(words[i - 1], 30)) % 2 ^ 32
    words[i] = tonumber((ffi.new('uint64_t', 1812433253) * mixed + i) % 2 ^ 32)
  end
  return function()
    local y = bit.bor(bit.band(words[at], 0x80000000), bit.band(words[(at + 1) % 624], 0x7fffffff))
    y = bit.bxor(words[(at + 397) % 624], bit.rshift(y, 1), y % 2 == 1 and 0x9908b0df or 0)
    words[at], at = y, (at + 1) % 624
    y = bit.bxor(y, bit.rshift(y, 11))
    y = bit.bxor(y, bit.band(bit.lshift(y, 7), 0x9d2c5680))
    y = bit.bxor(y, bit.band(bit.lshift(y, 15), 0xefc60000))
    return bit.bxor(y, bit.rshift(y, 18)) % 2 ^ 32
  end
end

local function distributions(seed)
  local word, kept = twister(seed), nil
  local function uniform()
    return word() / 2 ^ 32
  end
  local function normal()
    local value = kept
    kept = nil
    if not value then
      local angle = 2 * math.pi * uniform()
      local radius = math.sqrt(-2 * math.log(1 - uniform()))
      value, kept = radius * math.cos(angle), radius * math.sin(angle)
    end
    return value
  end
  -- stylua: ignore
  return {
    { 'random', { 3, 90 }, function() return word() % 88 + 3 end },
    { 'bernoulli', { 0.25 }, function() return uniform() <= 0.25 and 1 or 0 end },
    { 'geometric', { 0.5 }, function() return math.floor(math.log(1 - uniform()) / math.log(0.5)) + 1 end },
    { 'uniform', { -2, 3 }, function() return uniform() * 5 - 2 end },
    { 'normal', { 1, 2 }, function() return normal() * 2 + 1 end },
    { 'logNormal', { 1, 0.5 }, function() return math.exp(normal() * 0.5 + 1) end },
    { 'exponential', { 2 }, function() return -math.log(1 - uniform()) / 2 end },
    { 'cauchy', { 1, 2 }, function() return 1 + 2 * math.tan(math.pi * (uniform() - 0.5)) end },
  }, uniform
end

describe('random numbers #numeric', function()
  it(
    'are one stream across fills and single draws of every kind',
    property(function(draw)
      local seed = draw:integer(0, 2 ^ 31)
      local rows = distributions(seed)
      torch.manualSeed(seed)
      for _ = 1, 6 do
        local number = draw:integer(1, #rows)
        local row, kind =
          rows[number], draw:pick(number <= 3 and reference.KINDS or reference.REALS)
        local x = draw:layout(kind, draw:shape())
        assert.close(reference.map(kind, row[3], x), x[row[1]](x, unpack(row[2])))
        assert.close(row[3](), torch[row[1]](unpack(row[2])))
      end
    end, 20)
  )

  it(
    'take the first category whose running weight reaches the draw',
    property(function(draw)
      local seed, replace = draw:integer(0, 2 ^ 31), draw:chance(0.5)
      local weights = draw:input(draw:pick(reference.REALS), { 2, draw:integer(5, 40) }, 0.1, 9)
      local _, uniform = distributions(seed)
      local expected = reference.lanes('Long', weights, 2, 5, function(lane)
        local picks = {}
        for sample = 1, 5 do
          local left, pick =
            uniform() * reference.sum(#lane, function(i)
              return lane[i]
            end), 0
          repeat
            pick = pick + 1
            left = left - lane[pick]
          until left <= 0
          picks[sample], lane[pick] = pick, replace and lane[pick] or 0
        end
        return picks
      end)
      torch.manualSeed(seed)
      assert.identical(expected, torch.multinomial(weights, 5, replace))
    end)
  )

  it('from an alias table are in proportion to the weights', function()
    local weights = torch.Tensor({ 1, 0, 6, 2, 11 })
    local drawn =
      torch.multinomialAlias(torch.LongTensor(200000), torch.multinomialAliasSetup(weights))
    assert.close(weights / 20, drawn:double():histc(5, 0.5, 5.5) / 200000, 0.005)
    assert.equal(0, drawn:eq(2):sum())
  end)

  it('are not drawn by a call that fails', function()
    local before = torch.getRNGState()
    assert.raises('not enough memory', torch.randn, 2 ^ 50)
    assert.raises('weights', torch.multinomial, torch.Tensor({ { 1, 1 }, { 0, 0 } }), 1)
    assert.raises('probabilities', torch.bernoulli, torch.Tensor(2), torch.Tensor({ 0.5, 2 }))
    assert.identical(before, torch.getRNGState())
  end)
end)
