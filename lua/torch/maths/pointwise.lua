---Element-wise maths. Each overload names a formula of lib/core/formulas.def.
local C = require('torch.binding.library')
local declare = require('torch.binding.declare')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local p = require('torch.binding.parameters')

declare.topic('Element-wise maths')

local pointwise = {}

local evaluate = C.th_pointwise
local result, x, y, z = p.result(), p.operand('x'), p.tensor('y'), p.tensor('z')
local value, scale = p.number('value'), p.number('scale', 1)

-- How the arguments after the result reach the formula: a, b and c are tensors, s and t numbers.
-- stylua: ignore
local ORDERS = {
  a = function(f) return function(r, a) return evaluate(f, r, a, nil, nil, 0, 0) end end,
  as = function(f) return function(r, a, s) return evaluate(f, r, a, nil, nil, s, 0) end end,
  sa = function(f) return function(r, s, a) return evaluate(f, r, a, nil, nil, s, 0) end end,
  ast = function(f) return function(r, a, s, t) return evaluate(f, r, a, nil, nil, s, t) end end,
  ab = function(f) return function(r, a, b) return evaluate(f, r, a, b, nil, 1, 0) end end,
  asb = function(f) return function(r, a, s, b) return evaluate(f, r, a, b, nil, s, 0) end end,
  abs = function(f) return function(r, a, b, s) return evaluate(f, r, a, b, nil, s, 0) end end,
  asbc = function(f) return function(r, a, s, b, c) return evaluate(f, r, a, b, c, s, 0) end end,
}

---An overload that evaluates a formula. Tensors and numbers reach it in the order of the parameters.
---@param formula string
---@param ... torch.Parameter The result, then the operands.
---@return torch.Overload
function pointwise.overload(formula, ...)
  local overload = { ... } ---@type torch.Overload
  local order, tensors, numbers = '', 0, 0
  for i = 2, #overload do
    if overload[i].typed then
      tensors = tensors + 1
      order = order .. ('abc'):sub(tensors, tensors)
    else
      numbers = numbers + 1
      order = order .. ('st'):sub(numbers, numbers)
    end
  end
  local found = C.th_formula_named(formula)
  assert(found ~= nil, formula)
  overload.call, overload.formula = ORDERS[order](found), found
  return overload
end

local overload = pointwise.overload

---@param name string
---@param doc string
---@param ... torch.Overload
local function inPlace(name, doc, ...)
  declare.both(name, { doc = doc, selfIsResult = true, ... })
end

for _, row in ipairs({ { 'add', 'add', '+' }, { 'csub', 'subtract', '-' } }) do
  inPlace(
    row[1],
    ('`x %s value`, or `x %s scale * y`.'):format(row[3], row[3]),
    overload(row[2] .. '_number', result, x, value),
    overload(row[2], result, x, scale, y)
  )
end

-- NAME takes a number, and cNAME a tensor.
for _, row in ipairs({
  { 'mul', 'multiply', '`x * %s`.' },
  { 'div', 'divide', '`x / %s`. Integers are cut towards zero.' },
  { 'fmod', 'fmod', 'The remainder of `x / %s` with the sign of `x`.' },
  { 'mod', 'fmod', 'The remainder of `x / %s` with the sign of `x`.' },
  { 'remainder', 'remainder', 'The remainder of `x / %s` with the sign of the divisor.' },
  { 'lshift', 'lshift', 'Shifts left by `%s` bits. Reals are multiplied by that power of 2.' },
  { 'rshift', 'rshift', 'Shifts right by `%s` bits, bringing in zeros. Reals are divided.' },
  { 'bitand', 'bitand', 'The bitwise and of integers with `%s`.' },
  { 'bitor', 'bitor', 'The bitwise or of integers with `%s`.' },
  { 'bitxor', 'bitxor', 'The bitwise exclusive or of integers with `%s`.' },
}) do
  inPlace(row[1], row[3]:format('value'), overload(row[2] .. '_number', result, x, value))
  inPlace('c' .. row[1], row[3]:format('y'), overload(row[2], result, x, y))
end

for _, row in ipairs({ { 'max', 'larger' }, { 'min', 'smaller' } }) do
  inPlace(
    'c' .. row[1],
    ('The %s of each pair; NaN if either is.'):format(row[2]),
    overload(row[1], result, x, y),
    overload(row[1] .. '_number', result, x, value)
  )
end

inPlace('addcmul', '`x + scale * y * z`.', overload('addcmul', result, x, scale, y, z))
inPlace('addcdiv', '`x + scale * y / z`.', overload('addcdiv', result, x, scale, y, z))
inPlace('cpow', '`x ^ y`.', overload('power', result, x, y))
inPlace(
  'clamp',
  'Holds `x` between two bounds.',
  overload('clamp', result, x, p.number('low'), p.number('high'))
)
inPlace('sign', '1, -1 or 0.', overload('sign', result, x))
inPlace('neg', '`-x`.', overload('neg', result, x))
inPlace('cinv', '`1 / x`, for reals.', overload('cinv', result, x))

inPlace(
  'pow',
  '`x ^ exponent` or `base ^ x`, for reals.',
  overload('power_number', result, x, p.number('exponent')),
  overload('number_power', result, p.number('base'), x),
  { p.number('base'), p.number('exponent'), run = math.pow }
)

inPlace(
  'atan2',
  'The angle whose tangent is `x / y`, for reals.',
  overload('atan2', result, x, y),
  { p.number('x'), p.number('y'), run = math.atan2 }
)

inPlace(
  'lerp',
  '`x + weight * (y - x)`, for reals.',
  overload('lerp', result, x, y, p.number('weight')),
  {
    p.number('x'),
    p.number('y'),
    p.number('weight'),
    run = function(from, to, weight)
      return from + weight * (to - from)
    end,
  }
)

ffi.cdef('double th_libm_log1p(double) asm("log1p"); double th_libm_round(double) asm("round");')

-- Functions of one tensor, which also take a plain number.
-- stylua: ignore
for _, row in ipairs({
  { 'abs', 'The magnitude.' },
  { 'floor', 'Rounds reals down.' },
  { 'ceil', 'Rounds reals up.' },
  { 'trunc', 'Rounds reals towards zero.', lists.truncate },
  { 'round', 'Rounds reals to the nearest whole number, halves away from zero.', ffi.C.th_libm_round },
  { 'frac', '`x - trunc(x)`, for reals.', function(a) return a - lists.truncate(a) end },
  { 'sqrt', 'The square root of reals.' },
  { 'rsqrt', '`1 / sqrt(x)`, for reals.', function(a) return 1 / math.sqrt(a) end },
  { 'exp', 'The exponential of reals.' },
  { 'log', 'The natural logarithm of reals.' },
  { 'log1p', '`log(1 + x)` of reals, accurate near zero.', ffi.C.th_libm_log1p },
  { 'sigmoid', '`1 / (1 + exp(-x))`, for reals.', function(a) return 1 / (1 + math.exp(-a)) end },
  { 'sin', 'The sine of reals.' },
  { 'cos', 'The cosine of reals.' },
  { 'tan', 'The tangent of reals.' },
  { 'asin', 'The arcsine of reals.' },
  { 'acos', 'The arccosine of reals.' },
  { 'atan', 'The arctangent of reals.' },
  { 'sinh', 'The hyperbolic sine of reals.' },
  { 'cosh', 'The hyperbolic cosine of reals.' },
  { 'tanh', 'The hyperbolic tangent of reals.' },
}) do
  local onNumber = { p.number('x'), run = row[3] or math[row[1]] }
  inPlace(row[1], row[2], overload(row[1], result, x), onNumber)
end

local flags, left = p.result('result', 'Byte'), p.tensor('x')
for _, row in ipairs({
  { 'lt', '<' },
  { 'le', '<=' },
  { 'gt', '>' },
  { 'ge', '>=' },
  { 'eq', '==' },
  { 'ne', '~=' },
}) do
  declare.both(row[1], {
    doc = ('1 where `x %s y`, and 0 elsewhere.'):format(row[2]),
    overload(row[1] .. '_number', flags, left, p.number('y')),
    overload(row[1] .. '_number', p.target('result'), left, p.number('y')),
    overload(row[1], flags, left, y),
    overload(row[1], p.target('result'), left, y),
  })
end

declare.both('fill', { doc = 'Sets every element.', { p.target(), value, call = C.th_fill } })

declare.both('zero', {
  doc = 'Sets every element to 0.',
  {
    p.target(),
    call = function(tensor)
      return C.th_fill(tensor, 0)
    end,
  },
})

return pointwise
