-- The ways that only larger tensors take: tiles, panels, rounds of sorting, and writing past the
-- cache. Each is held to plain loops over the elements.
local property = require('spec.support.property')
local torch = require('torch')

local WIDE = { 'Int', 'Long', 'Float', 'Double' }

local function whole(draw, kind, sizes, most)
  local values = torch.DoubleTensor(torch.LongStorage(sizes))
  torch.manualSeed(draw:integer(1, 1e9))
  return draw:layout(kind, sizes):copy(values:random(kind == 'Byte' and 0 or -most, most))
end

local function expectEach(matrix, valueAt)
  local wrong
  for i = 1, matrix:size(1) do
    for j = 1, matrix:size(2) do
      local expected, actual = valueAt(i, j), matrix[{ i, j }]
      if expected ~= actual and (expected == expected or actual == actual) then
        wrong = wrong or ('expected %.17g at %d, %d, got %.17g'):format(expected, i, j, actual)
      end
    end
  end
  assert.is_nil(wrong)
end

local function side(draw)
  return draw:integer(1, draw:pick({ 7, 30, 70, 300 }))
end

describe('large work #numeric', function()
  local threads = torch.getnumthreads()
  after_each(function()
    torch.setnumthreads(threads)
  end)

  it(
    'multiplies across tiles, panels and shares',
    property(function(draw)
      local kind, sizes =
        draw:pick({ 'Long', 'Float', 'Double' }),
        { side(draw), draw:integer(1, 40), draw:integer(1, 40) }
      sizes[2] = draw:chance(0.4) and draw:integer(250, 600) or sizes[2]
      local m, k, n = unpack(draw:reshaped(sizes))
      m, k, n = k and m or sizes[1], k or sizes[2], n or sizes[3]
      local a, b, c =
        whole(draw, kind, { m, k }, 9),
        whole(draw, kind, { k, n }, 9),
        whole(draw, kind, { m, n }, 9)
      local before, beta, alpha = c:clone(), draw:integer(0, 2), draw:integer(1, 3)
      torch.setnumthreads(draw:integer(1, 5))
      expectEach(c:addmm(beta, alpha, a, b), function(i, j)
        local sum = 0
        for at = 1, k do
          sum = sum + a[{ i, at }] * b[{ at, j }]
        end
        return beta * before[{ i, j }] + alpha * sum
      end)
    end, 60)
  )

  it(
    'gives a product that is not thin the same bits in every layout',
    property(function(draw)
      local m, k, n = side(draw) + 8, draw:integer(2, 600), side(draw) + 8
      local a, b = torch.FloatTensor(m, k):normal(), torch.FloatTensor(k, n):normal()
      local turned = torch.FloatTensor(n, m):t():mm(a:t():clone():t(), b:t():clone():t())
      assert.is_true(turned:equal(a * b))
    end, 10)
  )

  it(
    'pairs operands that cross, repeat or stand still',
    property(function(draw)
      local kind, rows, columns =
        draw:pick({ 'Byte', 'Short', unpack(WIDE) }), side(draw), side(draw)
      local operands = {}
      for i = 1, 3 do
        local sizes =
          draw:pick({ { rows, columns }, { rows, columns }, { 1, columns }, { rows, 1 } })
        operands[i] = whole(draw, kind, sizes, 9)
        operands[i] = (draw:chance(0.5) and operands[i]:clone() or operands[i]):expand(
          rows,
          columns
        )
      end
      local a, b, c = unpack(operands)
      local result = draw:chance(0.5) and a.new() or draw:layout(kind, { rows, columns })
      expectEach(torch.addcmul(result, a, b, c), function(i, j)
        return a[{ i, j }] + b[{ i, j }] * c[{ i, j }]
      end)
      expectEach(a:lt(b), function(i, j)
        return a[{ i, j }] < b[{ i, j }] and 1 or 0
      end)
    end, 120)
  )

  it(
    'reduces and scans lanes of every length',
    property(function(draw)
      local kind, dim = draw:pick({ 'Char', unpack(WIDE) }), draw:integer(1, 2)
      local x = whole(
        draw,
        kind,
        { side(draw), draw:chance(0.1) and 1100 or side(draw) },
        kind == 'Char' and 1 or 50
      )
      x = draw:chance(0.5) and x:clone() or x
      for _ = 1, (kind == 'Float' or kind == 'Double') and draw:integer(0, 3) or 0 do
        x[{ draw:integer(1, x:size(1)), draw:integer(1, x:size(2)) }] =
          draw:pick({ 0 / 0, math.huge, -math.huge })
      end
      local function lanes(tensor)
        return tensor:transpose(dim, 2)
      end
      local rows, sum = lanes(x), 0
      for name, sign in pairs({ max = 1, min = -1 }) do
        local values, indices = x[name](x, dim)
        expectEach(lanes(indices), function(i)
          local best = 1
          for j = 2, rows:size(2) do
            local held, next = sign * rows[{ i, best }], sign * rows[{ i, j }]
            best = held == held and (next > held or next ~= next) and j or best
          end
          return best
        end)
        assert.identical(x:gather(dim, indices), values)
        assert.identical(values[name](values:view(-1), 1)[1], x[name](x))
      end
      if kind ~= 'Char' then
        local running = lanes(x:cumsum(dim))
        expectEach(running, function(i, j)
          sum = (j > 1 and sum or 0) + rows[{ i, j }]
          return sum
        end)
        assert.identical(running:narrow(2, rows:size(2), 1), lanes(x:sum(dim)))
      end
    end, 120)
  )

  it(
    'sorts stably and selects, whatever bits differ',
    property(function(draw)
      local count, descending =
        draw:integer(1, draw:pick({ 70, 700, 7000, 20000 })), draw:chance(0.5)
      local spread, rare = draw:pick({ 3, 1e3, 1e9 }), draw:pick({ 0, 0.01 })
      local unit = draw:pick({ 1, 2 ^ -50, 2 ^ -20 })
      local x = torch[draw:pick(WIDE) .. 'Tensor'](count):apply(function()
        return draw:chance(rare) and draw:pick({ 0 / 0, -1e300, 1e30, 0 })
          or 1 + unit * draw:integer(-spread, spread)
      end)
      local values, order = x:totable(), torch.range(1, count):totable()
      table.sort(order, function(i, j)
        local a, b = values[descending and j or i], values[descending and i or j]
        if a == b or (a ~= a and b ~= b) then
          return i < j
        end
        return a < b or b ~= b
      end)
      assert.same(order, select(2, x:sort(1, descending)):totable())
      local k = draw:integer(1, draw:pick({ math.min(count, 7000), math.ceil(count / 97) }))
      assert.same({ unpack(order, 1, k) }, select(2, x:topk(k, 1, descending, true)):totable())
    end, 80)
  )

  it(
    'finds any rank of a long lane, even where an even sample of it misleads',
    property(function(draw)
      local x = whole(draw, draw:pick(WIDE), { 1024 * draw:integer(16, 40) }, draw:pick({ 2, 1e6 }))
      if draw:chance(0.3) then
        x:unfold(1, 1, x:size(1) / 1024):fill(draw:pick({ -1e7, 1e7 }))
      end
      local sorted, order = x:sort()
      local k = draw:pick({ x:size(1), draw:integer(1, x:size(1)), draw:integer(1, x:size(1)) })
      local value, position = x:kthvalue(k, 1)
      assert.same({ sorted[k], order[k] }, { value[1], position[1] })
      k = math.floor(x:size(1) / draw:integer(8, 15))
      assert.is_true(
        select(2, x:sort(1, true)):sub(1, k):equal(select(2, x:topk(k, 1, true, true)))
      )
    end, 30)
  )

  it(
    'takes the variance of many floats that lie far from zero, or are all equal',
    property(function(draw)
      local dim, centre = draw:integer(1, 2), draw:pick({ 0, 0.1, 1e4, -3e7 })
      local x =
        whole(draw, 'Float', { draw:integer(64, 300), draw:integer(64, 300) }, 1000):add(centre)
      assert.close(x:double():var(dim), x:var(dim):double(), 1e-5)
      assert.close(x:double():std(), x:std(), 1e-5)
      assert.equal(0, x:fill(centre):std(dim):max() + x:std())
    end, 20)
  )

  it(
    'multiplies floats in tiles, to the same bits on any number of threads',
    property(function(draw)
      local rows, inner, columns =
        draw:integer(770, 800), draw:integer(256, 300), draw:integer(513, 600)
      local function matrix(height, width)
        local values = whole(draw, 'Float', { height, width }, 3)
        return draw:chance(0.5) and values:clone() or values:t():clone():t()
      end
      local a, b, c = matrix(rows, inner), matrix(inner, columns), matrix(rows, columns)
      local beta = draw:pick({ 0, 1, -2 })
      local expected = (a:double() * b:double() * 3 + c:double() * beta):float()
      assert.is_true(expected:equal(c:add(beta == 0 and 0 / 0 or 0):addmm(beta, c, 3, a, b)))
      torch.setnumthreads(1)
      local alone = a:normal() * b
      torch.setnumthreads(3)
      local shared = a * b
      assert.is_true(alone:equal(shared))
    end, 4)
  )

  it('repeats into a large result', function()
    local x = torch.range(1, 35):view(5, 7):t()
    local copies = x:repeatTensor(6, 20, 9):view(6, 20, 7, 9, 5)
    assert.identical(x:contiguous():view(1, 1, 7, 1, 5):expandAs(copies), copies)
  end)

  it(
    'takes the exact remainder and quotient',
    property(function(draw)
      local kind = draw:pick({ 'Float', 'Double' })
      local a, b = draw:tensor(kind, { 9, 40 }), draw:tensor(kind, { 9, 40 })
      a:copy(
        draw:chance(0.5) and torch.cmul(b, torch.round(a * 1000)) or a * 10 ^ draw:integer(-2, 20)
      )
      expectEach(torch.cfmod(a, b), function(i, j)
        return math.fmod(a[{ i, j }], b[{ i, j }])
      end)
      a, b =
        whole(draw, 'Int', { 9, 40 }, 2 ^ 31 - 1),
        whole(draw, 'Int', { 9, 40 }, 10 ^ draw:integer(1, 9))
      expectEach(torch.cdiv(a, b:maskedFill(b:eq(0), -1)), function(i, j)
        return (a[{ i, j }] - math.fmod(a[{ i, j }], b[{ i, j }])) / b[{ i, j }]
      end)
    end)
  )

  it(
    'draws the same numbers however they are grouped',
    property(function(draw)
      local name, count =
        draw:pick({ 'uniform', 'normal', 'logNormal', 'exponential', 'cauchy' }), 2500
      local rate = name == 'exponential' and 2 or nil
      local together, apart, done = torch.DoubleTensor(count), torch.DoubleTensor(count), 0
      torch.manualSeed(7)
      together[name](together, rate)
      local state = torch.getRNGState()
      torch.manualSeed(7)
      while done < count do
        local part = apart:narrow(
          1,
          done + 1,
          math.min(count - done, draw:integer(1, draw:pick({ 3, 40, 700 })))
        )
        done = done + part[name](part, rate):nElement()
      end
      assert.is_true(together:equal(apart) and state:equal(torch.getRNGState()))
    end, 15)
  )

  it('fills new results of megabytes, and those that outgrow the cache', function()
    for _, size in ipairs({ { 1201, 301 }, { 3, 3000017 } }) do
      local rows, columns = unpack(size)
      local x = torch.IntTensor():range(1, rows * columns):view(rows, columns)
      local joined, total = torch.cat(x, x * 2, 2), x:sum()
      local reversed = x:index(1, torch.LongTensor():range(rows, 1, -1))
      local shifted = x.new(rows * columns + 3):narrow(1, 4, rows * columns):copy(x)
      assert.same({ 3 * total, total, total }, { joined:sum(), reversed:sum(), shifted:sum() })
      assert.is_true(joined:narrow(2, 1, columns):equal(x) and reversed[1]:equal(x[rows]))
      assert.is_true(torch.csub(joined:narrow(2, columns + 1, columns), shifted):equal(x))
    end
  end)
end)
