---Element-wise functions, which also take plain numbers.
local declare = require('torch.binding.declare')
local ffi = require('ffi')
local lists = require('torch.binding.lists')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')

declare.topic('Element-wise maths')

---A function of the C library that `math` lacks.
---@param name string
---@return fun(x: number): number
local function libm(name)
  ffi.cdef(('double th_libm_%s(double) asm("%s");'):format(name, name))
  return ffi.C['th_libm_' .. name]
end

---@param x torch.Tensor
---@return torch.Tensor
local function digamma(x)
  return steps.digamma('torch.digamma', x.new(), x)
end

---@param x torch.Tensor
---@param sign number
---@return torch.Tensor
local function onePlusSquare(x, sign)
  return torch.cmul(x, x):mul(sign):add(1)
end

-- The name, which is the formula's too; the description; the gradient; and the function of a number,
-- where `math` has none.
-- stylua: ignore
for _, row in ipairs({
  { 'abs', 'The absolute value', function(g, x) return torch.sign(x):cmul(g) end },
  { 'floor', 'The largest whole number not above the value', false },
  { 'ceil', 'The smallest whole number not below the value', false },
  { 'trunc', 'The whole part', false, lists.truncate },
  { 'round', 'The nearest whole number, with halves away from zero,', false, libm('round') },
  { 'frac', 'The fractional part, `x - trunc(x)`,', rules.same, function(a) return a - lists.truncate(a) end },
  { 'sqrt', 'The square root', function(g, result) return torch.cdiv(g, result):mul(0.5) end },
  {
    'rsqrt', 'The reciprocal of the square root',
    function(g, result) return torch.pow(result, 3):cmul(g):mul(-0.5) end,
    function(a) return 1 / math.sqrt(a) end,
  },
  { 'exp', 'The exponential', function(g, result) return torch.cmul(g, result) end },
  { 'log', 'The natural logarithm', function(g, x) return torch.cdiv(g, x) end },
  { 'log1p', '`log(1 + x)`, accurate near zero,', function(g, x) return torch.cdiv(g, x + 1) end, libm('log1p') },
  { 'expm1', '`exp(x) - 1`, accurate near zero,', function(g, x) return torch.exp(x):cmul(g) end, libm('expm1') },
  { 'log2', 'The logarithm to base 2', function(g, x) return torch.cdiv(g, x):div(math.log(2)) end, libm('log2') },
  { 'log10', 'The logarithm to base 10', function(g, x) return torch.cdiv(g, x):div(math.log(10)) end },
  {
    'erf', 'The error function',
    function(g, x) return torch.cmul(x, x):neg():exp():cmul(g):mul(2 / math.sqrt(math.pi)) end,
    libm('erf'),
  },
  {
    'lgamma', "The natural logarithm of the gamma function's absolute value",
    function(g, x) return digamma(x):cmul(g) end,
    libm('lgamma'),
  },
  {
    'digamma', 'The derivative of `lgamma`', nil,
    function(a) return digamma(torch.DoubleTensor({ a }))[1] end,
  },
  {
    'sigmoid', 'The logistic function, `1 / (1 + exp(-x))`,',
    function(g, result) return (1 - result):cmul(result):cmul(g) end,
    function(a) return 1 / (1 + math.exp(-a)) end,
  },
  { 'sin', 'The sine', function(g, x) return torch.cos(x):cmul(g) end },
  { 'cos', 'The cosine', function(g, x) return torch.sin(x):cmul(g):neg() end },
  { 'tan', 'The tangent', function(g, result) return onePlusSquare(result, 1):cmul(g) end },
  { 'asin', 'The arcsine', function(g, x) return onePlusSquare(x, -1):rsqrt():cmul(g) end },
  { 'acos', 'The arccosine', function(g, x) return onePlusSquare(x, -1):rsqrt():cmul(g):neg() end },
  { 'atan', 'The arctangent', function(g, x) return torch.cdiv(g, onePlusSquare(x, 1)) end },
  { 'sinh', 'The hyperbolic sine', function(g, x) return torch.cosh(x):cmul(g) end },
  { 'cosh', 'The hyperbolic cosine', function(g, x) return torch.sinh(x):cmul(g) end },
  {
    'tanh', 'The hyperbolic tangent',
    function(g, result) return torch.addcmul(g, -1, torch.cmul(g, result), result) end,
  },
}) do
  declare.both(row[1], {
    doc = row[2] .. ' of each element, or of a number.',
    inPlace = true,
    steps.add(row[1], { '[out result: Tensor], x: Tensor = self', formula = row[1], gradient = row[3] and { x = row[3] } }),
    { 'x: number', run = row[4] or math[row[1]], onTensors = row[1] },
  })
end

---@param g torch.Tensor
---@param x torch.Tensor
---@param y torch.Tensor
---@return torch.Tensor
local function overSquares(g, x, y)
  return torch.cdiv(g, torch.cmul(x, x) + torch.cmul(y, y))
end

-- stylua: ignore
declare.both('atan2', {
  doc = 'The angle whose tangent is `x / y`, in the quadrant that their signs give.',
  inPlace = true,
  { '[out result: Tensor], x: Tensor = self, y: Tensor', formula = 'atan2', gradient = {
    x = function(g, x, y) return overSquares(g, x, y):cmul(y) end,
    y = function(g, x, y) return overSquares(g, x, y):cmul(x):neg() end,
  } },
  { 'x: number, y: number', run = math.atan2, onTensors = 'atan2' },
})
