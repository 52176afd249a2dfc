---Element-wise arithmetic. Each overload names a formula of lib/core/formulas.def.
local declare = require('torch.binding.declare')
local rules = require('torch.gradient.rules')
local torch = require('torch.public')

declare.topic('Element-wise maths')

local same, scaled, except = rules.same, rules.scaled, rules.except
local X = '[out result: Tensor], x: Tensor = self'
local BY_NUMBER, BY_TENSOR = X .. ', value: number', X .. ', y: Tensor'

---@param name string
---@param doc string
---@param ... torch.Overload
local function inPlace(name, doc, ...)
  declare.both(name, { doc = doc, inPlace = true, ... })
end

-- The gradients of a shift's count.
-- stylua: ignore start
local function doubling(g, result) return torch.cmul(g, result):mul(math.log(2)) end
local function halving(g, result) return torch.cmul(g, result):mul(-math.log(2)) end
-- stylua: ignore end

---The gradient of each formula, for the operators too.
---@type table<string, table<string, function|false>|false>
-- stylua: ignore
local gradients = {
  add_number = { x = same, value = same },
  add = {
    x = same,
    y = function(g, scale) return scaled(g, scale) end,
    scale = function(g, y) return torch.cmul(g, y) end,
  },
  subtract_number = { x = same, value = rules.negated },
  subtract_from = { x = rules.negated, value = same },
  subtract = {
    x = same,
    y = function(g, scale) return g * -scale end,
    scale = function(g, y) return torch.cmul(g, y):neg() end,
  },
  multiply_number = {
    x = function(g, value) return g * value end,
    value = function(g, x) return torch.cmul(g, x) end,
  },
  multiply = {
    x = function(g, y) return torch.cmul(g, y) end,
    y = function(g, x) return torch.cmul(g, x) end,
  },
  divide_number = {
    x = function(g, value) return g / value end,
    value = function(g, result, value) return torch.cmul(g, result):div(-value) end,
  },
  divide = {
    x = function(g, y) return torch.cdiv(g, y) end,
    y = function(g, result, y) return torch.cmul(g, result):cdiv(y):neg() end,
  },
  number_divide = {
    x = function(g, result, x) return torch.cmul(g, result):cdiv(x):neg() end,
    value = function(g, x) return torch.cdiv(g, x) end,
  },
  fmod_number = { x = same, value = function(g, x, value) return (x / value):trunc():neg():cmul(g) end },
  fmod = { x = same, y = function(g, x, y) return torch.cdiv(x, y):trunc():neg():cmul(g) end },
  remainder_number = { x = same, value = function(g, x, value) return (x / value):floor():neg():cmul(g) end },
  remainder = { x = same, y = function(g, x, y) return torch.cdiv(x, y):floor():neg():cmul(g) end },
  lshift_number = { x = function(g, value) return torch.lshift(g, value) end, value = doubling },
  lshift = { x = function(g, y) return torch.clshift(g, y) end, y = doubling },
  rshift_number = { x = function(g, value) return torch.rshift(g, value) end, value = halving },
  rshift = { x = function(g, y) return torch.crshift(g, y) end, y = halving },
  neg = { x = rules.negated },
  power_number = {
    x = function(g, x, exponent)
      if rawequal(exponent, 2) then
        return torch.cmul(g, x):mul(2)
      end
      return exponent == 0 and g * 0 or torch.pow(x, exponent - 1):cmul(g):mul(exponent)
    end,
    exponent = function(g, x, result) return except(torch.log(x):cmul(result):cmul(g), result:eq(0)) end,
  },
  number_power = {
    x = function(g, result, base) return torch.cmul(g, result):mul(base == 0 and 0 or torch.log(base)) end,
    base = function(g, x, base) return except(torch.pow(base, x - 1):cmul(x):cmul(g), x:eq(0)) end,
  },
  power = {
    x = function(g, x, y) return except(torch.cpow(x, y - 1):cmul(y):cmul(g), y:expandAs(g):eq(0)) end,
    y = function(g, x, result) return except(torch.cmul(g, result):cmul(torch.log(x)), result:eq(0)) end,
  },
}

---@param parameters string
---@param formula string
---@return torch.Overload
local function overload(parameters, formula)
  return { parameters, formula = formula, gradient = gradients[formula] or false }
end

for _, row in ipairs({ { 'add', 'add', '+' }, { 'csub', 'subtract', '-' } }) do
  inPlace(
    row[1],
    ('`x %s value`, or `x %s scale * y`.'):format(row[3], row[3]),
    overload(BY_NUMBER, row[2] .. '_number'),
    overload(X .. ', [scale: number = 1], y: Tensor', row[2])
  )
end

-- NAME takes a number, and cNAME a tensor.
for _, row in ipairs({
  { 'mul', 'multiply', 'Multiplies each element by `%s`.' },
  { 'div', 'divide', 'Divides each element by `%s`. Integer results are rounded towards zero.' },
  { 'fmod', 'fmod', 'The remainder of `x / %s`, with the sign of `x`.' },
  { 'mod', 'fmod', 'The remainder of `x / %s`, with the sign of `x`.' },
  { 'remainder', 'remainder', 'The remainder of `x / %s`, with the sign of the divisor.' },
  {
    'lshift',
    'lshift',
    'Shifts left by `%s` bits. Floating-point elements are multiplied by that power of 2.',
  },
  {
    'rshift',
    'rshift',
    'Shifts right by `%s` bits, bringing in zeros. Floating-point elements are divided.',
  },
  { 'bitand', 'bitand', 'The bitwise and of integers with `%s`.' },
  { 'bitor', 'bitor', 'The bitwise or of integers with `%s`.' },
  { 'bitxor', 'bitxor', 'The bitwise exclusive or of integers with `%s`.' },
}) do
  inPlace(row[1], row[3]:format('value'), overload(BY_NUMBER, row[2] .. '_number'))
  inPlace('c' .. row[1], row[3]:format('y'), overload(BY_TENSOR, row[2]))
end

for _, row in ipairs({ { 'max', 'larger', 1 }, { 'min', 'smaller', -1 } }) do
  ---The part of `g` that goes to `chosen`. Equal operands share it.
  local function share(g, chosen, other)
    return (chosen - other):sign():mul(row[3] / 2):add(0.5):cmul(g)
  end
  -- stylua: ignore
  inPlace(
    'c' .. row[1],
    ('The %s of each pair of elements, or NaN if either is NaN.'):format(row[2]),
    { BY_TENSOR, formula = row[1], gradient = {
      x = function(g, x, y) return share(g, x, y) end,
      y = function(g, x, y) return share(g, y, x) end,
    } },
    { BY_NUMBER, formula = row[1] .. '_number', gradient = {
      x = function(g, x, value) return share(g, x, value) end,
      value = function(g, x, value) return share(g, value, x) end,
    } }
  )
end

---Like the formula, it starts from the nearer end, and avoids a difference that overflows.
local function interpolate(x, y, weight)
  local span = y - x
  if span * 0 ~= 0 then
    return weight == 0 and x or weight == 1 and y or (1 - weight) * x + weight * y
  end
  return weight < 0.5 and x + weight * span or y - (1 - weight) * span
end

local SCALED_PAIR = X .. ', [scale: number = 1], y: Tensor, z: Tensor'

-- stylua: ignore start
inPlace('addcmul', '`x + scale * y * z`, element by element.', { SCALED_PAIR, formula = 'addcmul', gradient = {
  x = same,
  y = function(g, scale, z) return torch.cmul(g, z):mul(scale) end,
  z = function(g, scale, y) return torch.cmul(g, y):mul(scale) end,
  scale = function(g, y, z) return torch.cmul(g, y):cmul(z) end,
} })

inPlace('addcdiv', '`x + scale * y / z`, element by element.', { SCALED_PAIR, formula = 'addcdiv', gradient = {
  x = same,
  y = function(g, scale, z) return torch.cdiv(g, z):mul(scale) end,
  z = function(g, scale, y, z) return torch.cmul(g, y):cdiv(z):cdiv(z):mul(-scale) end,
  scale = function(g, y, z) return torch.cmul(g, y):cdiv(z) end,
} })

inPlace('clamp', 'Limits each element to the range from `low` to `high`.', {
  X .. ', low: number, high: number',
  formula = 'clamp',
  gradient = {
    x = function(g, x, result) return except(g, x:ne(result)) end,
    low = function(g, x, low) return except(g, x:ge(low)) end,
    high = function(g, x, high) return except(g, x:le(high)) end,
  },
})

inPlace('cinv', '`1 / x`, element by element.', { X, formula = 'cinv', gradient = {
  x = function(g, result) return torch.cmul(g, result):cmul(result):neg() end,
} })

inPlace(
  'lerp',
  'Interpolates linearly: `x + weight * (y - x)`.',
  { BY_TENSOR .. ', weight: number', formula = 'lerp', gradient = {
    x = function(g, weight) return g * (1 - weight) end,
    y = function(g, weight) return g * weight end,
    weight = function(g, x, y) return (y - x):cmul(g) end,
  } },
  { 'x: number, y: number, weight: number', run = interpolate }
)
-- stylua: ignore end

inPlace('cpow', 'Raises each element to the matching element of `y`.', overload(BY_TENSOR, 'power'))
inPlace(
  'sign',
  '1, -1 or 0 for each element that is positive, negative or zero.',
  overload(X, 'sign')
)
inPlace('neg', 'Negates each element.', overload(X, 'neg'))

inPlace(
  'pow',
  '`x ^ exponent` or `base ^ x`, element by element.',
  overload(X .. ', exponent: number', 'power_number'),
  overload('[out result: Tensor], base: number, x: Tensor = self', 'number_power'),
  { 'base: number, exponent: number', run = math.pow, onTensors = 'cpow' }
)

return { overload = overload }
