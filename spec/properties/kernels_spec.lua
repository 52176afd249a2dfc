-- The CPU's quicker paths, at sizes that reach them, against plain Lua or the general path.
local ffi = require('ffi')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local int64 = ffi.typeof('int64_t')

local function filled(draw, kind, sizes)
  return draw:layout(kind, sizes):copy(torch.IntTensor(unpack(sizes)):random(1, 9))
end

describe('the kernels #numeric', function()
  before_each(function()
    torch.manualSeed(1)
  end)

  for _, kind in ipairs({ 'Byte', 'Char', 'Short', 'Int', 'Long' }) do
    it(
      'divide and shift the whole range of ' .. kind,
      property(function(draw)
        local count, bits = 200, reference.BITS[kind]
        local x, y, result = torch[kind .. 'Tensor'](count), torch[kind .. 'Tensor'](count), {}
        local a, b = x:data(), y:data()
        local function any(most)
          local power = int64(2) ^ draw:integer(0, most)
          return (power + power * draw:integer(0, 99) / 100 - draw:integer(0, 1))
            * draw:pick({ -1, 1 })
        end
        local most = draw:pick({ bits - 1, math.min(bits - 1, 46) })
        for i = 0, count - 1 do
          b[i] = any(most)
          b[i] = b[i] == 0 and 1 or b[i]
          a[i] = draw:chance(0.5) and any(most) or b[i] * (any(most) / b[i]) + draw:integer(-1, 1)
        end
        for _, name in ipairs({ 'cdiv', 'cfmod', 'cremainder' }) do
          result[name] = torch[name](x, y)
        end
        local counts = y:clone():random(0, bits + 1)
        local left, right = torch.clshift(x, counts), torch.crshift(x, counts)
        local cell = ffi.new(kind == 'Byte' and 'uint8_t[1]' or ('int%d_t[1]'):format(bits))
        local function expect(value, tensor, i)
          cell[0] = value
          local operands = ('%s and %s, or %d'):format(a[i], b[i], counts[i + 1])
          assert.equal(tostring(cell[0]), tostring(tensor:data()[i]), operands)
        end
        for i = 0, count - 1 do
          local p, q, by = a[i] + int64(0), b[i] + int64(0), counts[i + 1]
          local rest = q == -1 and int64(0) or p % q
          expect(q == -1 and -p or p / q, result.cdiv, i)
          expect(rest, result.cfmod, i)
          expect(rest ~= 0 and (rest < 0) ~= (q < 0) and rest + q or rest, result.cremainder, i)
          local unsigned = bit.band(p, bit.rshift(int64(-1), 64 - bits))
          expect(by < bits and bit.lshift(p, by) or 0, left, i)
          expect(by < bits and bit.rshift(unsigned, by) or 0, right, i)
        end
      end, 8)
    )

    it('sum and count long runs of ' .. kind, function()
      for _, value in ipairs({ -128, 127, 255 }) do
        local x = torch.IntTensor(1001):fill(value):type('torch.' .. kind .. 'Tensor')
        x[700] = 0
        assert.equal(1000 * x[1], x:sum())
        assert.equal(1000, x:ne(0):nonzero():size(1))
        assert.equal(math.min(x[1], 0), x:min())
        assert.is_false(x:ne(0):all())
      end
    end)
  end

  for kind, digits in pairs({ Float = 24, Double = 53 }) do
    it('give exact powers and logarithms in ' .. kind, function()
      local bases, exponents, powers = {}, {}, {}
      for base = -300, 300 do
        local power, exponent = base, 1
        while math.abs(base) > 1 and math.abs(power) < 2 ^ digits do
          bases[#bases + 1], exponents[#bases + 1], powers[#bases + 1] = base, exponent, power
          power, exponent = power * base, exponent + 1
        end
      end
      local Tensor = torch[kind .. 'Tensor']
      assert.is_true(torch.cpow(Tensor(bases), Tensor(exponents)):equal(Tensor(powers)))
      local steps = Tensor():range(0, 10)
      assert.is_true(torch.pow(10, steps):log10():equal(steps))
      steps:range(-120, 120)
      assert.is_true(torch.pow(2, steps):log2():equal(steps))
    end)
  end

  it('sum floats whose partial results leave the range of a float', function()
    for _, value in ipairs({ 2 ^ 127, 2 ^ 70, 2 ^ -100 }) do
      local x = torch.FloatTensor(64, 256):fill(value)
      x:select(2, 3):fill(1)
      x[3]:fill(1)
      local exact = x:double()
      assert.near(1, x:sum() / exact:sum(), 1e-6)
      assert.near(1, x:dot(x) / exact:dot(exact), 1e-6)
      for dim = 1, 2 do
        assert.near(
          0,
          x:mean(dim):double():cdiv(exact:mean(dim)):dist(exact:mean(dim):fill(1)),
          1e-5
        )
      end
    end
    local short = torch.FloatTensor(1001, 8):fill(1)
    short[500]:fill(2 ^ 127)
    short[1001]:fill(2 ^ -100)
    assert.identical(short:double():mean(2):float(), short:mean(2))
    assert.identical(short:sub(501, -1):double():norm(2, 2):float(), short:norm(2, 2):sub(501, -1))
    local tiny = torch.FloatTensor(64, 256):fill(2 ^ -100)
    assert.equal(2 ^ -93, tiny:norm())
    assert.equal(2 ^ -97, tiny:norm(2, 1):min())
    assert.equal(2 ^ -96, tiny:norm(2, 2):min())
  end)

  it(
    'sum many floats along any dimension',
    property(function(draw)
      local length = draw:pick({ draw:integer(2, 17), draw:integer(18, 130), 197, 1100 })
      local rows = math.ceil(4500 / length) + draw:integer(33, 150)
      local x =
        filled(draw, 'Float', { rows, length + 1 }):narrow(2, 1, length + draw:integer(0, 1))
      local exact = x:double()
      for dim = 1, 2 do
        assert.is_true(x:sum(dim):double():equal(exact:sum(dim)))
      end
      assert.equal(exact:dot(exact), x:dot(x))
      assert.equal(exact:sum(), x:sum())
    end, 60)
  )

  it(
    'join short rows of operands that lie apart or stand still',
    property(function(draw)
      local kind, rows, length = draw:kind(), draw:integer(8, 300), draw:integer(2, 70)
      local function operand(expands)
        local x = filled(draw, kind, { rows, length + 3 }):contiguous():narrow(2, 2, length)
        return expands and x:narrow(draw:integer(1, 2), 1, 1):expand(rows, length) or x
      end
      local x, y, result = operand(false), operand(draw:chance(0.6)), operand(false)
      local expected = reference.map(kind, function(a, b)
        return a * b
      end, x, y)
      assert.close(expected, result:cmul(x, y))
      assert.close(expected, result:clone())
      assert.close(expected, x:cmul(y))
    end, 40)
  )

  it('write new results that are in no cache, from any first element', function()
    local x = torch.FloatTensor(300, 4099):random(9)
    local run = torch.fuse(function(a)
      return (a * 2 + a):abs()
    end)
    local rows = torch.LongTensor():range(300, 1, -1)
    for first = 1, 3 do
      local part = x:narrow(2, first, 4096)
      local tripled = part:double():mul(3)
      assert.is_true((part * 3):double():equal(tripled))
      assert.is_true(run(part):double():equal(tripled))
      assert.is_true(part:index(1, rows):index(1, rows):equal(part))
      local heads = part:clone():view(300, 128, 32):transpose(1, 2)
      assert.is_true(heads:contiguous():equal(heads))
    end
  end)

  it(
    'fuse a chain of steps to the bits of the separate steps',
    property(function(draw)
      local kind, count = draw:pick({ 'Float', 'Double' }), draw:integer(600, 1500)
      local unary = { torch.abs, torch.neg, torch.tanh, torch.sin }
      unary[5] = function(a)
        return torch.pow(a, 2):add(1):cinv()
      end
      local binary = { torch.add, torch.csub, torch.cmul, torch.cmax, torch.atan2 }
      local program = {}
      for i = 1, draw:integer(1, 9) do
        local takesTwo = draw:chance(0.6)
        local first = draw:chance(0.6) and i + 2 or draw:integer(1, i + 2)
        program[i] =
          { draw:pick(takesTwo and binary or unary), first, takesTwo and draw:integer(1, i + 2) }
      end
      local function compute(...)
        local values = { ... }
        for _, step in ipairs(program) do
          local a, b = values[step[2]], values[step[3]]
          values[#values + 1] = b and step[1](b, a) or step[1](a)
        end
        return values[#values], values[4]
      end
      local x, y = draw:tensor(kind, { count }, -1, 1):clone(), draw:input(kind, { count }, -1, 1)
      local z = draw:tensor(kind, { count }, -1, 1):clone()
      local expected, fused = { compute(x, y, z) }, { torch.fuse(compute)(x, y, z) }
      assert.is_true(expected[1]:equal(fused[1]) and expected[2]:equal(fused[2]))
    end, 60)
  )

  it(
    'multiply a matrix by its own transpose, on any number of threads',
    property(function(draw)
      local before = torch.getnumthreads()
      local kind = draw:pick({ 'Float', 'Double', 'Long' })
      local x = filled(draw, kind, { draw:pick({ 32, 50, 97, 530 }), draw:pick({ 32, 300 }) })
      torch.setnumthreads(draw:integer(1, 5))
      local result = torch.mm(draw:result(kind, { x:size(1), x:size(1) }), x, x:t())
      torch.setnumthreads(before)
      assert.is_true(result:equal(x * x:clone():t()))
    end, 20)
  )

  it(
    'factorise large matrices in panels',
    property(function(draw)
      local kind = draw:pick({ 'Float', 'Double' })
      -- Some leave a last panel of one column, or one row.
      local columns = draw:pick({ 33, 97, draw:integer(17, 100) })
      local rows = columns == 97 and draw:pick({ 98, 129 }) or 500
      local tolerance = kind == 'Float' and 1e-3 or 1e-11
      local a = torch[kind .. 'Tensor'](rows, columns):normal()
      for _, matrix in ipairs({ a, a:t() }) do
        local q, r = torch.qr(matrix)
        assert.near(0, (q * r - matrix):abs():max(), tolerance)
        assert.near(0, (q:t() * q - a.new():eye(columns)):abs():max(), tolerance)
      end
      local packed, tau = torch.geqrf(a)
      local some, identity = tau:narrow(1, 1, draw:integer(1, columns)), a.new():eye(rows, columns)
      assert.near(0, torch.orgqr(packed, some):dist(torch.ormqr(packed, some, identity)), tolerance)
      local x = a.new(columns, 3):normal()
      assert.near(0, torch.gels(a * x, a):dist(x), tolerance)
    end, 16)
  )
end)
