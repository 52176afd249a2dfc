local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local function total(lane, term)
  return reference.sum(#lane, function(i)
    return term and term(lane[i]) or lane[i]
  end)
end

local function variance(lane, correction)
  local mean = total(lane) / #lane
  return total(lane, function(a)
    return (a - mean) ^ 2
  end) / (#lane - correction)
end

local function norm(lane, power)
  return total(lane, function(a)
    return math.abs(a) ^ power
  end) ^ (1 / power)
end

local function running(lane, start, combine)
  local totals = { [0] = start }
  for i, value in ipairs(lane) do
    totals[i] = combine(totals[i - 1], value)
  end
  return totals
end

local function times(a, b)
  return a * b
end

-- Name, kinds, statistic, the arguments before the dimension, and those after it.
-- stylua: ignore
local STATISTICS = {
  { 'sum', reference.KINDS, total },
  { 'prod', reference.KINDS, function(lane) return running(lane, 1, times)[#lane] end, range = { 0, 1 } },
  { 'min', reference.KINDS, function(lane) return running(lane, math.huge, math.min)[#lane] end },
  { 'max', reference.KINDS, function(lane) return running(lane, -math.huge, math.max)[#lane] end },
  { 'mean', reference.REALS, function(lane) return total(lane) / #lane end },
  { 'var', reference.REALS, function(lane) return variance(lane, 1) end },
  { 'std', reference.REALS, function(lane) return math.sqrt(variance(lane, 0)) end, after = true },
  { 'norm', reference.REALS, function(lane) return norm(lane, 1) end, before = 1 },
  { 'norm', reference.REALS, function(lane) return norm(lane, 2) end, before = 2 },
  { 'norm', reference.REALS, function(lane) return norm(lane, 3.5) end, before = 3.5 },
}

-- Positions in stable order, with NaN above every number.
local function ranking(lane, descending)
  local order = {}
  for i = 1, #lane do
    order[i] = i
  end
  table.sort(order, function(i, j)
    local a, b = lane[i] ~= lane[i] and 1e300 or lane[i], lane[j] ~= lane[j] and 1e300 or lane[j]
    return a == b and i < j or (a ~= b and (a > b) == descending)
  end)
  return order
end

-- Many floats are added in small groups before they are widened.
local function wholeTolerance(x)
  return x:nElement() >= 4096 and not x:type():find('Double') and 1e-6 or 1e-11
end

local function fits(kind, x, dim, statistic)
  local all = true
  reference.lanes(kind, x, dim, 1, function(lane)
    all = all and reference.round(kind, statistic(lane)) == statistic(lane)
    return { 0 }
  end)
  return all
end

describe('reductions #numeric', function()
  for _, row in ipairs(STATISTICS) do
    it(
      ('%s %s is right whole and along any dimension'):format(row[1], row.before or ''),
      property(function(draw)
        local kind, sizes = draw:pick(row[2]), draw:shape()
        local x, dim = draw:input(kind, sizes, unpack(row.range or {})), draw:integer(1, #sizes)
        assert.close(
          row[3](reference.of(x)),
          x[row[1]](x, row.before or row.after),
          wholeTolerance(x)
        )
        local expected = reference.lanes(kind, x, dim, 1, function(lane)
          return { row[3](lane) }
        end)
        local result = draw:result(kind, expected.sizes)
        if reference.BITS[kind] and not fits(kind, x, dim, row[3]) then
          return assert.raises(':long()', torch[row[1]], result, x, dim)
        end
        torch[row[1]](result, x, row.before or dim, row.before and dim or row.after)
        assert.close(expected, result)
      end)
    )
  end

  it(
    'scan along any dimension, also in place',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local x, dim = draw:tensor(kind, sizes, 0, 1), draw:integer(1, #sizes)
      local products = reference.lanes(kind, x, dim, sizes[dim], function(lane)
        return running(lane, 1, times)
      end)
      local sums = reference.lanes(kind, x, dim, sizes[dim], function(lane)
        return running(lane, 0, function(a, b)
          return a + b
        end)
      end)
      assert.close(products, x:cumprod(dim))
      if reference.BITS[kind] and not fits(kind, x, dim, total) then
        return assert.raises(':long()', x.cumsum, x, x, dim)
      end
      assert.close(sums, x:cumsum(x, dim))
    end)
  )

  it(
    'take dot products, distances and equality of unlike shapes',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local x, y = draw:input(kind, sizes), draw:input(kind, draw:reshaped(sizes))
      assert.close(total(reference.map(nil, times, x, y)), x:dot(y), 10 * wholeTolerance(x))
      if not reference.BITS[kind] then
        local gaps = reference.map(nil, function(a, b)
          return a - b
        end, x, y)
        assert.close(norm(gaps, 3), x:dist(y, 3), 1e-6)
      end
      local other = draw:layout(kind, sizes):copy(x)
      assert.is_true(x:equal(other))
      other[other:size()] = 10
      assert.is_false(x:equal(other))
    end)
  )

  it(
    'count into histograms',
    property(function(draw)
      local x, bins = draw:input(draw:pick(reference.REALS), draw:shape(2)), draw:pick({ 1, 2, 8 })
      local function counted(lane)
        local counts = reference.build({ bins }, function()
          return 0
        end)
        for _, value in ipairs(lane) do
          local bin = math.abs(value) <= 4
            and math.min(math.floor((value + 4) / 8 * bins) + 1, bins)
          counts[bin or 'outside'] = (counts[bin or 'outside'] or 0) + 1
        end
        return counts
      end
      assert.close(counted(reference.of(x)), x:histc(bins, -4, 4))
      assert.close(reference.lanes(nil, x, 2, bins, counted), x:bhistc(bins, -4, 4))
    end)
  )

  it(
    'hold slices to a norm',
    property(function(draw)
      local sizes = draw:shape(3)
      local x, dim = draw:input('Double', sizes), draw:integer(1, 3)
      local result = torch.renorm(x, 2, dim, 12)
      for i = 1, sizes[dim] do
        local size = norm(reference.of(x:select(dim, i)), 2)
        assert.close(
          x:select(dim, i) * (size > 12 and 12 / (size + 1e-7) or 1),
          result:select(dim, i)
        )
      end
    end)
  )
end)

describe('ordering #numeric', function()
  local function withTies(draw)
    local kind, sizes = draw:kind(), draw:shape()
    local x = draw:tensor(kind, sizes)
    if not reference.BITS[kind] and draw:chance(0.5) then
      x:round():apply(function(value)
        return value == 3 and 0 / 0 or value
      end)
    end
    return x, draw:integer(1, #sizes)
  end

  -- `pick(lane)` lists the positions that the call should give.
  local function assertPicks(x, dim, pick, values, indices)
    local length = indices:size(dim)
    assert.identical(reference.lanes('Long', x, dim, length, pick), indices)
    local expected = reference.lanes(nil, x, dim, length, function(lane)
      local picked = {}
      for i, position in ipairs(pick(lane)) do
        picked[i] = lane[position]
      end
      return picked
    end)
    assert.identical(expected, values)
  end

  it(
    'sorts stably, and takes any run of ranks',
    property(function(draw)
      local x, dim = withTies(draw)
      local descending, k = draw:chance(0.5), draw:integer(1, x:size(dim))
      local function ranks(first, last, reversed)
        return function(lane)
          return { unpack(ranking(lane, reversed), first, last) }
        end
      end
      local middle = math.ceil(x:size(dim) / 2)
      assertPicks(x, dim, ranks(1, x:size(dim), descending), x:sort(dim, descending))
      assertPicks(x, dim, ranks(1, k, descending), x:topk(k, dim, descending, true))
      assertPicks(x, dim, ranks(k, k, false), x:kthvalue(k, dim))
      assertPicks(x, dim, ranks(middle, middle, false), x:median(dim))
      assert.same({ x:size(dim), k }, { x:sort(dim):size(dim), x:topk(k, dim):size(dim) })
    end, 80)
  )

  it(
    'finds the first extreme, or the first NaN',
    property(function(draw)
      local x, dim = withTies(draw)
      local function first(descending)
        return function(lane)
          local top = ranking(lane, true)[1]
          return { lane[top] ~= lane[top] and top or ranking(lane, descending)[1] }
        end
      end
      assertPicks(x, dim, first(true), x:max(dim))
      assertPicks(x, dim, first(false), x:min(dim))
    end, 80)
  )

  it(
    'finds the smallest of the most frequent elements at its last place',
    property(function(draw)
      local sizes = draw:shape()
      local x, dim = draw:input(draw:pick(reference.INTEGERS), sizes), draw:integer(1, #sizes)
      assertPicks(x, dim, function(lane)
        local counts, best = {}, 1
        for i, value in ipairs(lane) do
          counts[value] = (counts[value] or 0) + 1
          local lead = counts[value] - counts[lane[best]]
          best = (lead > 0 or (lead == 0 and value <= lane[best])) and i or best
        end
        return { best }
      end, x:mode(dim))
    end)
  )
end)
