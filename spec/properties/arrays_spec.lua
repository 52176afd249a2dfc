local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local NAN, at, with = 0 / 0, reference.at, reference.with
local KINDS = { 'BFloat16', unpack(reference.KINDS) }
local REALS = { 'BFloat16', unpack(reference.REALS) }

-- A tensor, its array, one of its dimensions, and that dimension as it is passed.
local function drawn(draw, kinds, low, high)
  local sizes = draw:shape()
  local x, dim = draw:input(draw:pick(kinds), sizes, low, high), draw:integer(1, #sizes)
  return x, reference.of(x), dim, draw:chance(0.5) and dim or dim - #sizes - 1
end

-- The same, with few distinct values, among which reals have NaN.
local function withTies(draw, kinds)
  local x, array, dim, given = drawn(draw, kinds, 0, 9)
  x = draw:layout(array.kind, array.sizes):copy(x:long())
  if not reference.BITS[array.kind] and draw:chance(0.5) then
    x:maskedFill(x:eq(4), NAN)
  end
  return x, reference.of(x), dim, given
end

local function key(value)
  return value ~= value and math.huge or value
end

local function sorted(lane)
  local keys = {}
  for i, value in ipairs(lane) do
    keys[i] = key(value)
  end
  table.sort(keys)
  return keys
end

local function countIf(lane, holds)
  return reference.sum(#lane, function(i)
    return holds(lane[i]) and 1 or 0
  end)
end

describe('arranging #numeric', function()
  it(
    'flip, roll and pad move slices',
    property(function(draw)
      local x, array, dim, given = drawn(draw, KINDS)
      local length, shift, before = array.sizes[dim], draw:integer(-9, 9), draw:integer(0, 2)
      local function moved(size, from)
        return reference.build(with(array.sizes, dim, size), function(position)
          local source = from(position[dim])
          return source >= 1 and source <= length and at(array, with(position, dim, source)) or 7
        end, array.kind)
      end
      assert.identical(
        moved(length, function(i)
          return length + 1 - i
        end),
        x:flip(given)
      )
      assert.identical(
        moved(length, function(i)
          return (i - shift - 1) % length + 1
        end),
        x:roll(shift, given)
      )
      assert.identical(
        moved(before + length + 1, function(i)
          return i - before
        end),
        x:pad(given, before, 1, 7)
      )
    end)
  )

  it(
    'stack adds a dimension, and flatten merges some',
    property(function(draw)
      local x, array, dim = drawn(draw, KINDS)
      local y, sizes = draw:input(array.kind, array.sizes), { unpack(array.sizes) }
      table.insert(sizes, dim + 1, 2)
      local parts = { array, reference.of(y) }
      local expected = reference.build(sizes, function(position)
        local part = table.remove(position, dim + 1)
        return at(parts[part], position)
      end, array.kind)
      local stacked = torch.stack({ x, y }, dim + 1)
      assert.identical(expected, stacked)
      expected.sizes = with(array.sizes, dim, 2 * array.sizes[dim])
      assert.identical(expected, stacked:flatten(dim, dim + 1))
      array.sizes = { #array }
      assert.identical(array, x:flatten())
    end)
  )

  it(
    'a range with a step is a view of every so many positions',
    property(function(draw)
      local x, array, dim = drawn(draw, KINDS)
      local first, step, index = draw:integer(1, array.sizes[dim]), draw:integer(1, 4), {}
      for i = 1, dim do
        index[i] = i == dim and { first, -1, step } or {}
      end
      local count = math.floor((array.sizes[dim] - first) / step) + 1
      local expected = reference.build(with(array.sizes, dim, count), function(position)
        return at(array, with(position, dim, first + (position[dim] - 1) * step))
      end, array.kind)
      assert.identical(expected, x[index])
      assert.is_true(x[index]:storage() == x:storage())
    end)
  )

  it(
    'broadcast and where repeat dimensions of size 1',
    property(function(draw)
      local x, array, dim = drawn(draw, KINDS)
      local mask = draw:input('Byte', with(array.sizes, dim, 1), 0, 2)
      local y, flags = draw:input(array.kind, array.sizes), reference.of(mask)
      local function chosen(kind, yes, no)
        return reference.build(array.sizes, function(position)
          local from = at(flags, position) ~= 0 and yes or no
          return type(from) == 'number' and from or at(reference.of(from), position)
        end, kind)
      end
      local wide, other = torch.broadcast(mask, x), reference.of(y)
      assert.identical(chosen('Byte', flags, 0), wide)
      assert.identical(chosen(array.kind, array, other), torch.where(mask, x, y))
      assert.identical(chosen(array.kind, array, 3), mask:where(x, 3))
      assert.identical(chosen(array.kind, 3, other), torch.where(mask, 3, y))
      assert.identical(chosen('Double', 0.5, 2), torch.where(wide, 0.5, 2))
    end)
  )
end)

describe('searching #numeric', function()
  it(
    'argmax, argmin and argsort give the first of equal elements',
    property(function(draw)
      local x, array, dim, given = withTies(draw, KINDS)
      for name, sign in pairs({ argmax = 1, argmin = -1 }) do
        local function first(lane)
          local best = 1
          for i, value in ipairs(lane) do
            best = key(sign * value) > key(sign * lane[best]) and i or best
          end
          return { best }
        end
        assert.equal(first(array)[1], x[name](x))
        assert.identical(reference.lanes('Long', x, dim, 1, first), x[name](x, given))
      end
      local expected = reference.lanes('Long', x, dim, array.sizes[dim], function(lane)
        local order = {}
        for _, wanted in ipairs({ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, math.huge }) do
          for i, value in ipairs(lane) do
            order[#order + 1] = key(value) == wanted and i or nil
          end
        end
        return order
      end)
      assert.identical(expected, x:argsort(given))
    end)
  )

  it(
    'unique lists each value once, and where it stands',
    property(function(draw)
      local x, array = withTies(draw, KINDS)
      local values, counts, places = {}, {}, {}
      for _, value in ipairs(sorted(array)) do
        places[value] = places[value] or #values + 1
        values[places[value]] = value < math.huge and value or NAN
        counts[places[value]] = (counts[places[value]] or 0) + 1
      end
      local found = { x:unique() }
      assert.identical(values, found[1])
      assert.identical(counts, found[2])
      assert.identical(
        reference.map('Long', function(a)
          return places[key(a)]
        end, x),
        found[3]
      )
    end)
  )

  it(
    'searchsorted counts the elements that come before',
    property(function(draw)
      local x, array = withTies(draw, KINDS)
      local list, right =
        x:flatten():sub(1, math.min(#array, draw:integer(1, 40))):sort(), draw:chance(0.5)
      local lane = reference.of(list)
      local function position(value)
        return 1
          + countIf(lane, function(a)
            return key(a) < key(value) or right and key(a) == key(value)
          end)
      end
      assert.identical(reference.map('Long', position, x), torch.searchsorted(list, x, right))
      assert.same(
        { position(2.5), position(NAN) },
        { list:searchsorted(2.5, right), list:searchsorted(NAN, right) }
      )
      local rows = torch.stack({ x:flatten(), x:flatten() })
      assert.identical(
        reference.map('Long', position, rows),
        list:repeatTensor(2, 1):searchsorted(rows, right)
      )
    end)
  )

  it(
    'bincount adds up ones or weights',
    property(function(draw)
      local x, array = drawn(draw, reference.INTEGERS, 1, 6)
      local weights = draw:input(draw:pick(REALS), array.sizes)
      local given = reference.of(weights)
      local function totals(n, kind, weightAt)
        return reference.build({ n }, function(_, bin)
          return reference.sum(#array, function(i)
            return array[i] == bin and weightAt(i) or 0
          end)
        end, kind)
      end
      assert.identical(
        totals(x:max(), 'Long', function()
          return 1
        end),
        x:bincount()
      )
      assert.close(
        totals(8, given.kind, function(i)
          return given[i]
        end),
        x:bincount(8, weights)
      )
      assert.close(x:bincount(x:max(), weights), x:bincount(weights))
      assert.raises('n: expected at least', x.bincount, x, x:max() - 1)
      assert.raises('1 or more', torch.bincount, x - x)
    end)
  )

  it(
    'selects any rank of a long lane as a sort does',
    property(function(draw)
      local count = draw:integer(65, 3000)
      local x = draw:tensor(draw:pick(KINDS), { count }, 0, draw:pick({ 1, 9, 120 }))
      local k, values, order = draw:integer(1, count), x:sort()
      local value, position = x:kthvalue(k)
      assert.same({ values[k], order[k] }, { value[1], position[1] })
    end)
  )
end)

describe('statistics #numeric', function()
  local function isNumber(a)
    return a == a
  end
  local function nansum(lane)
    return reference.sum(#lane, function(i)
      return isNumber(lane[i]) and lane[i] or 0
    end)
  end
  local function logsumexp(lane)
    return math.log(reference.sum(#lane, function(i)
      return math.exp(lane[i])
    end))
  end

  for _, row in ipairs({
    {
      'count',
      KINDS,
      function(lane)
        return countIf(lane, function(a)
          return a ~= 0
        end)
      end,
      'Long',
    },
    { 'nansum', REALS, nansum },
    {
      'nanmean',
      REALS,
      function(lane)
        return nansum(lane) / countIf(lane, isNumber)
      end,
    },
    { 'logsumexp', REALS, logsumexp },
  }) do
    it(
      row[1] .. ' is right whole and along any dimension',
      property(function(draw)
        local x, array, dim, given = withTies(draw, row[2])
        local expected = reference.lanes(row[4] or array.kind, x, dim, 1, function(lane)
          return { row[3](lane) }
        end)
        assert.close(row[3](array), torch[row[1]](x), array.kind == 'Double' and 1e-12 or 1e-6)
        assert.close(expected, torch[row[1]](draw:result(expected.kind, expected.sizes), x, given))
      end, 24)
    )
  end

  it(
    'quantile interpolates between the nearest ranks',
    property(function(draw)
      local x, array, dim, given = (draw:chance(0.5) and withTies or drawn)(draw, REALS)
      local q = draw:pick({ 0, 0.5, 1, draw:number(0, 1), draw:number(0, 1) })
      local function quantile(lane)
        local keys, below, part = sorted(lane), math.modf(q * (#lane - 1))
        local value = keys[below + 1] + part * ((keys[below + 2] or 0) - keys[below + 1])
        return { keys[#keys] < math.huge and value or NAN }
      end
      assert.close(quantile(array)[1], x:quantile(q))
      assert.close(reference.lanes(array.kind, x, dim, 1, quantile), x:quantile(q, given))
    end)
  )

  it(
    'softmax and logSoftmax follow their formulas',
    property(function(draw)
      local x, array, dim, given = drawn(draw, REALS)
      for name, finish in pairs({ softmax = math.exp, logSoftmax = tonumber }) do
        local expected = reference.lanes(array.kind, x, dim, array.sizes[dim], function(lane)
          local values, total = {}, logsumexp(lane)
          for i, value in ipairs(lane) do
            values[i] = finish(value - total)
          end
          return values
        end)
        assert.close(expected, torch[name](x, given))
      end
    end)
  )

  it(
    'isnan, isinf, isfinite and allclose tell the special values',
    property(function(draw)
      local x, array = withTies(draw, KINDS)
      local isReal = not reference.BITS[array.kind]
      x = isReal and torch.cdiv(x + 1, x - 1) or x
      for name, holds in pairs({
        isnan = function(a)
          return a ~= a
        end,
        isinf = function(a)
          return math.abs(a) == math.huge
        end,
        isfinite = function(a)
          return math.abs(a) < math.huge
        end,
      }) do
        assert.identical(
          reference.map('Byte', function(a)
            return holds(a) and 1 or 0
          end, x),
          x[name](x)
        )
      end
      local y, rtol, atol = x + 1, draw:number(0, 0.5), draw:number(0, 1.2)
      local far = reference.map('Byte', function(a, b)
        return (a == b or math.abs(a - b) <= atol + rtol * math.abs(b)) and 0 or 1
      end, x, y)
      assert.equal(nansum(far) == 0, x:allclose(y, rtol, atol))
    end)
  )

  it(
    'cov and corrcoef take columns as variables',
    property(function(draw)
      local kind, rows, columns = draw:pick(REALS), draw:integer(3, 30), draw:integer(1, 4)
      local x = draw:tensor(kind, { rows, columns })
      local lanes = x:t():totable()
      local function covariance(i, j)
        local a, b = lanes[i], lanes[j]
        local meanA, meanB = nansum(a) / rows, nansum(b) / rows
        return reference.sum(rows, function(k)
          return (a[k] - meanA) * (b[k] - meanB)
        end) / (rows - 1)
      end
      assert.close(
        reference.build({ columns, columns }, function(p)
          return covariance(p[1], p[2])
        end, kind),
        x:cov()
      )
      assert.close(
        reference.build({ columns, columns }, function(p)
          return covariance(p[1], p[2]) / math.sqrt(covariance(p[1], p[1]) * covariance(p[2], p[2]))
        end, kind),
        x:corrcoef()
      )
    end)
  )
end)

describe('BFloat16 #numeric', function()
  it(
    'rounds once, to even, from every type and at every magnitude',
    property(function(draw)
      local scale = 2 ^ draw:integer(-140, 120)
      local x = draw
        :tensor('Double', { 40 })
        :mul(8)
        :floor()
        :add(draw:pick({ 0, 256, 256.5, 2 ^ -30, 257 + 2 ^ -30 }))
        :mul(scale)
      for _, source in ipairs({ x, x:float(), x:half(), x:int() }) do
        assert.identical(reference.map('BFloat16', tonumber, source), source:bfloat16())
      end
    end)
  )

  it('computes in float, and accumulates in double', function()
    local Tensor = torch.BFloat16Tensor
    assert.identical({ 260 }, Tensor({ 2 }):addcmul(Tensor({ 3 }), Tensor({ 86 })))
    assert.equal(1000, Tensor(1000):fill(1):sum())
    assert.identical({ { 1000 } }, Tensor(1, 1000):fill(1) * Tensor(1000, 1):fill(1))
  end)

  it('passes through .t7 files and DLPack', function()
    local x = torch.BFloat16Tensor({ 1.5, -3e38, 1e-40 })
    for _, format in ipairs({ 'binary', 'ascii' }) do
      assert.identical(x, torch.deserialize(torch.serialize(x, format), format))
    end
    assert.identical(x, torch.fromDLPack(torch.toDLPack(x)))
  end)
end)

describe("a script's own function with a new name", function()
  it("wins, and does not disturb torch's", function()
    local class = torch.getmetatable('torch.DoubleTensor')
    local saved = { torch.where, class.where, class.flip }
    finally(function()
      torch.where, class.where, class.flip = unpack(saved)
    end)
    torch.where, class.where, class.flip = print, print, print
    assert.equal(1, torch.Tensor({ 1, NAN }):nansum())
    assert.identical({ 2, 1 }, (torch.grad(function(x)
      return x:cumsum():sum()
    end)(torch.ones(2))))
    assert.equal(print, torch.ones(1).flip)
  end)
end)
