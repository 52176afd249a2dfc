local ffi = require('ffi')
local reference = require('spec.support.reference')
local torch = require('torch')

local NAN = 0 / 0

describe('integers: #numeric', function()
  for _, kind in ipairs(reference.INTEGERS) do
    local Tensor, bits = torch[kind .. 'Tensor'], reference.BITS[kind]

    it(kind .. ' refuses a zero divisor, and changes nothing', function()
      local x = Tensor({ 8, 7 })
      for _, name in ipairs({ 'div', 'fmod', 'remainder' }) do
        assert.raises('divisor', x[name], x, 0)
        assert.raises('divisor', x['c' .. name], x, Tensor({ 2, 0 }))
      end
      assert.raises('divisor', x.addcdiv, x, x, Tensor({ 2, 0 }))
      assert.identical({ 8, 7 }, x)
    end)

    it(kind .. ' shifts everything out past its width', function()
      for _, count in ipairs({ bits, 256, 2 ^ 40 }) do
        assert.identical({ 0 }, Tensor({ 1 }):lshift(count))
        assert.identical({ 0 }, Tensor({ -1 }):rshift(count))
      end
      assert.identical({ 1 }, Tensor({ -1 }):rshift(bits - 1))
    end)

    it(kind .. ' compares with the number given, and takes any bound', function()
      local x = Tensor({ 1, 100 })
      assert.identical({ 1, 0 }, x:lt(1.5))
      assert.identical({ 0, 1 }, x:ge(1.5))
      assert.identical({ 1, 1 }, x:lt(2 ^ bits + 44))
      assert.identical({ 0, 0 }, x:eq(2 ^ bits + 100))
      assert.identical({ 0, 0 }, x:eq(1.5))
      assert.identical({ 1, 1 }, x:ne(1.5))
      assert.identical({ 0, 0 }, x:gt(NAN))
      assert.identical({ 2, 100 }, x:clamp(2, math.huge))
    end)

    it(kind .. ' computes with the number given, and then cuts', function()
      local x = Tensor({ 10, 7 })
      assert.identical({ 5, 3 }, x * 0.5)
      assert.identical({ 4, 2 }, x / 2.5)
      assert.identical({ 0, 0 }, x / (2 ^ bits + 2))
      assert.identical({ 10, 7 }, x % (2 ^ bits + 2))
      assert.identical({ 9, 6 }, x - 0.5)
      assert.identical({ 15, 10 }, torch.add(x, 0.5, x))
      assert.identical({ 110, 107 }, torch.addcdiv(x, 100, x, x))
      assert.identical({ 3, 2 }, x ^ 0.5)
      assert.identical({ 100, 49 }, x ^ 2)
      assert.identical({ 1, 0 }, Tensor({ 0, 1 }) * -1 + 1)
      assert.identical({ 75 }, torch.addmv(0.5, Tensor({ 1 }), 0.5, x:view(1, 2), x))
      assert.identical(
        { 5, 3 },
        torch.fuse(function(a)
          return a * 0.5
        end)(x)
      )
      assert.raises('finite', torch.mul, x, NAN)
      assert.raises('whole', torch.bitand, x, 0.5)
    end)

    it(kind .. ' refuses a total along a dimension that it cannot hold', function()
      local x, result = Tensor(2, 5):fill(2 ^ (bits - 2)), Tensor({ 7 })
      for _, name in ipairs({ 'sum', 'cumsum', 'prod', 'cumprod' }) do
        assert.raises(':long()', torch[name], result, x, 2)
      end
      assert.identical({ 7 }, result)
      x:select(2, 5):zero()
      assert.identical({ { 0 }, { 0 } }, x:prod(2))
    end)

    if kind ~= 'Byte' then
      it(kind .. ' wraps its lowest value over -1', function()
        local lowest = -2 ^ (bits - 1)
        assert.identical({ lowest, -6 }, Tensor({ lowest, 6 }):div(-1))
        assert.identical({ 0 }, Tensor({ lowest }):remainder(-1))
      end)
    end
  end

  it('a remainder is smaller than the divisor and has its sign, whatever the magnitudes', function()
    assert.identical({ 100000, 100000 }, torch.IntTensor({ 100000, -100000 }) % 200000)
    assert.identical({ math.fmod(1e300, 7), 0 }, torch.Tensor({ 1e300, -1e-300 }) % 7)
    assert.identical({ 0 }, torch.Tensor({ 1 }) % 0.1)
  end)

  it('a cut result wraps', function()
    assert.identical({ 5 * 2 ^ 29 - 2 ^ 32 }, torch.IntTensor({ 2 ^ 30 }) * 2.5)
    assert.identical({ 44 }, torch.ByteTensor({ 200 }) * 1.5)
  end)

  it('a Long past 2^53 is never rounded in silence', function()
    local id = torch.LongTensor({ 2 ^ 53, 5 }):add(1)
    assert.raises(':double()', id.totable, id)
    assert.raises(':double()', torch.mul, id, 0.5)
    assert.raises(':double()', id.apply, id, function(value)
      return value + 1
    end)
    assert.raises(':double()', id.apply, id, function() end)
    assert.is_true(id:equal(id:clone():apply(function(value)
      return value
    end)))
    assert.identical(
      { 3, 3 },
      id:clone():apply(function()
        return 3
      end)
    )
    assert.same({ 2 ^ 60 }, torch.LongTensor({ 2 ^ 60 }):totable())
  end)

  it('a count that a 16-bit real cannot hold is an error', function()
    assert.raises(':float()', torch.histc, torch.HalfTensor(3000):fill(1), 2, 0, 4)
  end)

  it('powers and ranges of Long are exact', function()
    assert.identical(
      { 3 },
      torch.LongTensor({ 3 }):cpow(torch.LongTensor({ 39 })):div(3 ^ 19):div(3 ^ 19)
    )
    assert.identical({ 0, 1, 2 }, torch.LongTensor():range(2 ^ 53, 2 ^ 53 + 2):csub(2 ^ 53))
  end)
end)

describe('NaN: #numeric', function()
  it('passes through maxima and minima from either side', function()
    for _, name in ipairs({ 'cmax', 'cmin' }) do
      assert.identical(
        { NAN, NAN },
        torch[name](torch.Tensor({ NAN, 1 }), torch.Tensor({ 1, NAN }))
      )
    end
    local x = torch.FloatTensor(100000):fill(1)
    x[77777] = NAN
    assert.identical({ NAN, NAN }, { x:max(), x:min() })
  end)

  it('ranks above every number wherever it stands', function()
    local values, indices = torch.Tensor({ 3, NAN, 1 / 0, 2, -NAN, 0 }):sort()
    assert.identical({ 0, 2, 3, 1 / 0, NAN, NAN }, values)
    assert.identical({ 6, 4, 1, 3, 2, 5 }, indices)
    for position = 1, 5 do
      local list = { 5, 4, 1, 3 }
      table.insert(list, position, NAN)
      assert.identical({ 5 }, (torch.Tensor(list):kthvalue(4)))
    end
  end)

  it('and infinity fall in no bin, and make no bound', function()
    local x = torch.Tensor({ 1, math.huge, NAN, 3 })
    assert.identical({ 1, 1 }, x:histc(2, 0, 4))
    assert.raises('finite', x.histc, x, 3)
    assert.raises('finite', x.histc, x:sub(1, 2), 3)
  end)

  it('reaches Lua as a number, whatever its bits', function()
    for _, kind in ipairs(reference.REALS) do
      local x = torch[kind .. 'Tensor'](1)
      ffi.fill(x:data(), x:elementSize(), 255)
      local bytes = torch.serialize(0):sub(1, 4) .. ('\255'):rep(8)
      local values = {
        x[1],
        x[{ 1 }],
        x:storage()[1],
        x:sum(),
        x:max(),
        x:totable()[1],
        torch.deserialize(bytes),
      }
      assert.identical({ NAN, NAN, NAN, NAN, NAN, NAN, NAN }, values)
    end
    assert.equal('number', type(torch.Tensor({ -2 }):log1p():data()[0]))
  end)
end)

describe('accuracy: #numeric', function()
  it('the infinity norm is the largest magnitude', function()
    local x = torch.Tensor({ { 1, -5 }, { 7, 2 } })
    assert.equal(7, x:norm(math.huge))
    assert.identical({ { 5 }, { 7 } }, x:norm(math.huge, 2))
  end)

  it('a norm neither overflows nor vanishes on the way', function()
    local x = torch.Tensor({ { 3e200, 4e200 }, { 3e-200, 4e-200 }, { 0, 0 }, { 1 / 0, 1 } })
    assert.close(
      { { 5 }, { 5 }, { 0 }, { 1 / 0 } },
      x:norm(2, 2):cdiv(torch.Tensor({ 1e200, 1e-200, 1, 1 }))
    )
    assert.close(1e30, torch.FloatTensor({ 1e30, 1 }):norm(20), 1e-6)
  end)

  it('a mean does not overflow on the way', function()
    local x = torch.Tensor({ { 1e308, 1e308 }, { 1, 1 / 0 } })
    assert.close({ { 1e308 }, { 1 / 0 } }, x:mean(2))
    assert.close(1e308, x[1]:mean())
  end)

  it('float products keep their digits over a long inner dimension, in every layout', function()
    local inner = 1000003
    local rows, ones = torch.FloatTensor(2, inner):fill(0.1), torch.FloatTensor(2):fill(1e4)
    rows[2]:mul(2)
    local square = inner * rows[1][1] ^ 2
    for _, matrix in ipairs({ rows, rows:t():clone():t() }) do
      assert.close(
        { 3 * square + 2e4, 6 * square + 2e4 },
        torch.addmv(2, ones, 3, matrix, rows[1]),
        1e-4
      )
      assert.close({ { square, 2 * square }, { 2 * square, 4 * square } }, matrix * rows:t(), 1e-4)
    end
  end)

  it('each whole number falls in its own bin', function()
    for _, Tensor in ipairs({ torch.FloatTensor, torch.DoubleTensor }) do
      for bins = 1, 300 do
        assert.equal(1, Tensor():range(0, bins - 1):histc(bins, 0, bins):max())
      end
    end
  end)

  it('lerp and linspace reach their ends, however far apart', function()
    local from, to = torch.FloatTensor({ 1e8, -3e38, 1 / 0 }), torch.FloatTensor({ 1, 3e38, 2 })
    assert.identical(from, torch.lerp(from, to, 0))
    assert.identical(to, torch.lerp(from, to, 1))
    assert.equal(0, torch.lerp(from, to, 0.5)[2])
    assert.same({ 1, 0 }, { torch.lerp(1e20, 1, 1), torch.lerp(-1e308, 1e308, 0.5) })
    for count = 2, 100 do
      assert.equal(0.9, torch.linspace(0.1, 0.9, count)[count])
    end
    assert.close({ -1e308, -5e307, 0, 5e307, 1e308 }, torch.linspace(-1e308, 1e308, 5))
  end)

  it('a variance keeps a small spread around a large mean', function()
    assert.close({ 1 }, torch.range(1, 3):add(1e9):var(1))
    assert.close(
      { { 2 }, { 4 } },
      torch.FloatTensor({ { 1, 3, 5 }, { 2, 6, 10 } }):add(30000):std(2)
    )
  end)
end)

describe('a result that is larger than the cache #numeric', function()
  it('is written whole from any alignment, and nothing beside it', function()
    local count = 5000003
    local x, parent = torch.FloatTensor():range(1, count), torch.FloatTensor(count + 9):zero()
    local result, total = parent:narrow(1, 4, count), count * (count + 1) / 2
    assert.same({ total, count }, { result:copy(x):sum(), result[count] })
    assert.same({ 2 * total, 2 }, { result:add(x, x):sum(), result[1] })
    assert.equal(0, result:dist(x * 2))
    assert.equal(2 * total, parent:sum())
  end)
end)

describe('many elements: #large', function()
  local MANY = 20000000

  it('float sums, means and dot products keep their digits', function()
    local x = torch.FloatTensor(MANY, 2):fill(0.1)
    local tenth = x[1][1]
    assert.close({ { MANY * tenth, MANY * tenth } }, x:sum(1), 1e-7)
    assert.close({ { tenth, tenth } }, x:mean(1), 1e-7)
    assert.close(2 * MANY * tenth ^ 2, x:dot(x), 1e-7)
  end)

  it('each element of a float range is the nearest float', function()
    local x = torch.FloatTensor():range(1, MANY)
    assert.same({ MANY, MANY, MANY - 100 }, { x:size(1), x[MANY], x[MANY - 100] })
  end)

  it('positions go past 2^31', function()
    local position = 2 ^ 31 + 9
    local x = torch.ByteTensor(2 ^ 31 + 16):zero()
    x[position] = 7
    assert.same({ 7, 7, 7 }, { x:storage()[position], x:narrow(1, position, 2)[1], x:sum() })
    assert.identical({ 7 }, x:index(1, torch.LongTensor({ position })))
    assert.identical({ position }, (select(2, x:max(1))))
  end)

  it('random integers cover a range wider than 2^32', function()
    local x = torch.LongTensor(200):random(1, 2 ^ 40)
    assert.is_true(x:min() >= 1 and x:max() > 2 ^ 39 and x:max() <= 2 ^ 40)
  end)
end)
