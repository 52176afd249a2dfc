local ffi = require('ffi')
local property = require('spec.support.property')
local reference = require('spec.support.reference')
local torch = require('torch')

local ALL, REALS, INTEGERS = reference.KINDS, reference.REALS, reference.INTEGERS

ffi.cdef('double erf(double); double lgamma(double);')

local function flag(condition)
  return condition and 1 or 0
end

local function divide(kind, a, b)
  return reference.BITS[kind] and reference.truncate(a / b) or a / b
end

-- Name, kinds, formula, then the range of each tensor. The formula gets the kind last.
local ANY, POSITIVE, SMALL, UNIT = {}, { 1, 9 }, { 1, 3 }, { -0.9, 0.9 }
-- stylua: ignore
local OF_TENSORS = {
  { 'add', ALL, function(a, b) return a + b end, ANY, ANY },
  { 'csub', ALL, function(a, b) return a - b end, ANY, ANY },
  { 'cmul', ALL, function(a, b) return a * b end, ANY, ANY },
  { 'cdiv', ALL, function(a, b, kind) return divide(kind, a, b) end, ANY, POSITIVE },
  { 'cpow', ALL, function(a, b) return a ^ b end, POSITIVE, SMALL },
  { 'cfmod', ALL, function(a, b) return math.fmod(a, b) end, ANY, POSITIVE },
  { 'cmod', ALL, function(a, b) return math.fmod(a, b) end, ANY, POSITIVE },
  { 'cremainder', ALL, function(a, b) return a % b end, ANY, POSITIVE },
  { 'clshift', ALL, function(a, b) return a * 2 ^ b end, ANY, SMALL },
  { 'crshift', ALL, function(a, b, kind) return divide(kind, a, 2 ^ b) end, POSITIVE, SMALL },
  { 'cbitand', INTEGERS, function(a, b) return bit.band(a, b) end, ANY, ANY },
  { 'cbitor', INTEGERS, function(a, b) return bit.bor(a, b) end, ANY, ANY },
  { 'cbitxor', INTEGERS, function(a, b) return bit.bxor(a, b) end, ANY, ANY },
  { 'cmax', ALL, function(a, b) return math.max(a, b) end, ANY, ANY },
  { 'cmin', ALL, function(a, b) return math.min(a, b) end, ANY, ANY },
  { 'atan2', REALS, function(a, b) return math.atan2(a, b) end, ANY, ANY },
  { 'addcmul', ALL, function(a, b, c) return a + b * c end, ANY, ANY, ANY },
  { 'addcdiv', ALL, function(a, b, c, kind) return a + divide(kind, b, c) end, ANY, ANY, POSITIVE },
  { 'neg', ALL, function(a) return -a end, ANY },
  { 'abs', ALL, function(a) return math.abs(a) end, ANY },
  { 'sign', ALL, function(a) return flag(a > 0) - flag(a < 0) end, ANY },
  { 'cinv', REALS, function(a) return 1 / a end, POSITIVE },
  { 'rsqrt', REALS, function(a) return a ^ -0.5 end, POSITIVE },
  { 'log1p', REALS, function(a) return math.log(1 + a) end, POSITIVE },
  { 'expm1', REALS, function(a) return math.exp(a) - 1 end, ANY },
  { 'log2', REALS, function(a) return math.log(a) / math.log(2) end, POSITIVE },
  { 'log10', REALS, function(a) return math.log10(a) end, POSITIVE },
  { 'erf', REALS, function(a) return ffi.C.erf(a) end, ANY },
  { 'lgamma', REALS, function(a) return ffi.C.lgamma(a) end, POSITIVE },
  { 'sigmoid', REALS, function(a) return 1 / (1 + math.exp(-a)) end, ANY },
  { 'trunc', REALS, function(a) return reference.truncate(a) end, ANY },
  { 'frac', REALS, function(a) return a - reference.truncate(a) end, ANY },
  { 'round', REALS, function(a) return reference.truncate(a + (a < 0 and -0.5 or 0.5)) end, ANY },
}
for range, names in pairs({
  [ANY] = 'floor ceil exp sin cos atan sinh cosh tanh',
  [POSITIVE] = 'sqrt log',
  [UNIT] = 'tan asin acos',
}) do
  for name in names:gmatch('%w+') do
    local function formula(a)
      return math[name](a)
    end
    table.insert(OF_TENSORS, { name, REALS, formula, range })
  end
end

-- These take a number where the operation of the same row takes its second tensor.
-- stylua: ignore
local NUMBER_FORMS = {
  add = 'add', csub = 'csub', cmul = 'mul', cdiv = 'div', cfmod = 'fmod', cmod = 'mod',
  cremainder = 'remainder', clshift = 'lshift', crshift = 'rshift', cbitand = 'bitand',
  cbitor = 'bitor', cbitxor = 'bitxor', cmax = 'cmax', cmin = 'cmin',
}

describe('element-wise maths #numeric', function()
  for _, row in ipairs(OF_TENSORS) do
    local name, kinds, formula = row[1], row[2], row[3]

    local function expectation(kind, ...)
      return reference.map(kind, function(...)
        return formula(unpack(reference.with({ ... }, select('#', ...) + 1, kind)))
      end, ...)
    end

    it(
      name .. ' follows its formula in every form, for any type, shape and strides',
      property(function(draw)
        local kind, sizes, operands = draw:pick(kinds), draw:shape(), {}
        for i = 4, #row do
          operands[i - 3] =
            draw:input(kind, i == 5 and draw:reshaped(sizes) or sizes, unpack(row[i]))
        end
        local expected = expectation(kind, unpack(operands))
        assert.close(expected, torch[name](unpack(operands)))
        assert.close(expected, torch[name](draw:result(kind, sizes), unpack(operands)))
        local self = draw:layout(kind, sizes):copy(operands[1])
        assert.close(expected, self[name](self, unpack(operands, 2)))
      end, 24)
    )

    if NUMBER_FORMS[name] then
      it(
        NUMBER_FORMS[name] .. ' with a number is ' .. name .. ' with a tensor of it',
        property(function(draw)
          local kind, number = draw:pick(kinds), draw:integer(1, 3)
          local x = draw:input(kind, draw:shape(), unpack(row[4]))
          assert.close(
            expectation(kind, x, x:clone():fill(number)),
            torch[NUMBER_FORMS[name]](x, number)
          )
        end, 16)
      )
    end
  end

  it(
    'scales, clamps, interpolates and raises by numbers',
    property(function(draw)
      local kind, sizes = draw:pick(REALS), draw:shape()
      local x, y, power =
        draw:input(kind, sizes, 1, 3), draw:input(kind, sizes), draw:integer(-6, 6) / 2
    -- stylua: ignore
    for actual, formula in pairs({
      [torch.add(x, 0.5, y)] = function(a, b) return a + 0.5 * b end,
      [torch.csub(x, 0.5, y)] = function(a, b) return a - 0.5 * b end,
      [torch.lerp(x, y, 0.25)] = function(a, b) return a + 0.25 * (b - a) end,
      [torch.clamp(y, -1, 2)] = function(_, b) return math.min(math.max(b, -1), 2) end,
      [torch.pow(x, power)] = function(a) return a ^ power end,
      [torch.pow(2, y)] = function(_, b) return 2 ^ b end,
      [3 / x] = function(a) return 3 / a end,
      [y / x] = function(a, b) return b / a end,
      [x ^ power] = function(a) return a ^ power end,
      [2 ^ y] = function(_, b) return 2 ^ b end,
      [x ^ x] = function(a) return a ^ a end,
      [3 - x] = function(a) return 3 - a end,
    }) do
      assert.close(reference.map(kind, formula, x, y), actual)
    end
    end)
  )

  -- stylua: ignore
  for name, holds in pairs({
    lt = function(a, b) return a < b end, le = function(a, b) return a <= b end,
    gt = function(a, b) return a > b end, ge = function(a, b) return a >= b end,
    eq = function(a, b) return a == b end, ne = function(a, b) return a ~= b end,
  }) do
    it(name .. ' gives flags as bytes or in the type of its operands', property(function(draw)
      local kind, sizes, number = draw:kind(), draw:shape(), draw:integer(-300, 300) % 305 - 3
      local x, y = draw:input(kind, sizes, 0, 2), draw:input(kind, draw:reshaped(sizes), 0, 2)
      local function compared(a, b) return flag(holds(a, b or number)) end
      assert.identical(reference.map('Byte', compared, x, y), torch[name](x, y))
      assert.identical(reference.map(kind, compared, x, y), torch[name](draw:result(kind, sizes), x, y))
      assert.identical(reference.map('Byte', compared, x), x[name](x, number))
    end))
  end

  it(
    'broadcasts operands whose counts differ',
    property(function(draw)
      local kind, sizes, operands = draw:kind(), draw:shape(draw:integer(2, 4)), {}
      local owner, dim = draw:integer(1, 3), draw:integer(1, #sizes)
      sizes[1], sizes[dim] = sizes[1] + 1, sizes[dim] + 1
      for i = 1, 3 do
        local own = i == owner and sizes or reference.with(sizes, dim, 1)
        operands[i] = draw:input(kind, { unpack(own, i == owner and 1 or draw:integer(1, 2)) })
      end
      local a, b, c =
        reference.of(operands[1]), reference.of(operands[2]), reference.of(operands[3])
      local expected = reference.build(sizes, function(at)
        return reference.at(a, at) + reference.at(b, at) * reference.at(c, at)
      end, kind)
      assert.close(expected, torch.addcmul(unpack(operands)))
    end)
  )

  it('never grows an operand in place', function()
    local column = torch.ones(2, 1)
    assert.raises('broadcast to 2x1 in place, got 2x3', column.add, column, torch.ones(2, 3))
    assert.identical({ { 1 }, { 1 } }, column)
  end)

  it(
    'is unaffected by a result that overlaps an operand',
    property(function(draw)
      local kind, sizes = draw:kind(), draw:shape()
      local result, x = draw:overlapping(kind, sizes)
      local expected = torch.add(x:clone(), 2, result:clone())
      assert.identical(expected, torch.add(result, x, 2, result))
    end, 100)
  )

  it(
    'writes nothing outside a strided result',
    property(function(draw)
      local kind = draw:kind()
      local result = draw:layout(kind, draw:shape())
      result:add(draw:input(kind, result:size():totable(), 0, 9), 1)
      assert.equal(#result:storage() - result:nElement(), result.new(result:storage()):eq(77):sum())
    end)
  )

  it(
    'rounds an element alike wherever it stands',
    property(function(draw)
      local x = draw:tensor(draw:pick(REALS), { 67 })
      local whole, at = torch.sigmoid(x), draw:integer(1, 67)
      assert.equal(whole[at], torch.sigmoid(x:narrow(1, at, 1))[1])
    end)
  )

  it(
    'digamma is the slope of lgamma',
    property(function(draw)
      local x = draw:integer(-6, 30) + draw:number(0.1, 0.9)
      assert.close((torch.lgamma(x + 1e-6) - torch.lgamma(x - 1e-6)) / 2e-6, torch.digamma(x), 1e-6)
    end)
  )

  it('digamma keeps its recurrence at any size, and agrees between the types', function()
    local x = torch.logspace(-35, 35, 701):float():double()
    local exact = torch.digamma(x)
    local size = torch.abs(exact):cmax(1)
    assert.is_true((torch.digamma(x + 1) - torch.cinv(x) - exact):cdiv(size):abs():max() < 1e-14)
    assert.is_true((torch.digamma(x:float()):double() - exact):cdiv(size):abs():max() < 1e-6)
    assert.near(-0.5772156649015329, torch.digamma(torch.ones(1))[1], 1e-15)
  end)

  it('rounds Half once', function()
    -- The product 2049 is no Half, and would round to 2048 before the addition.
    assert.identical(
      { 2050 },
      torch.HalfTensor({ 1 }):addcmul(torch.HalfTensor({ 3 }), torch.HalfTensor({ 683 }))
    )
    assert.equal(2050, torch.HalfTensor(1):fill(2049 + 2 ^ -30)[1])
  end)

  it('is right up to the end of the range', function()
    assert.close({ math.sinh(89) }, torch.FloatTensor({ 89 }):sinh())
    assert.close({ math.exp(355) / 2 * math.exp(355) }, torch.Tensor({ 710 }):cosh())
    assert.close({ math.log(3e38) }, torch.FloatTensor({ 3e38 }):log1p())
  end)
end)
