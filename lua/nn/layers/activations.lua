---Element-wise layers. Each names a formula of lib/core/layers.def, and one for its gradient.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local formulas = require('nn.support.formulas')
local inPlace = require('nn.support.inPlace')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Element-wise layers')

---@class nn.Activation: nn.Description
---@field [1] string The formula.
---@field [2] string That of the gradient.
---@field fromOutput? boolean The gradient needs the output, and not the input.
---@field numbers? fun(self: any): number, number?
---@field text? string A format for those numbers, which follows the class's name.

local function none() end

---@param name string
---@param row nn.Activation
---@return any class
local function activation(name, row)
  local class = define(name, row)
  local formula, gradient, numbers = row[1], row[2], row.numbers or none
  if not rawget(formulas, formula) then
    formulas.declareActivation(formula, gradient, row.fromOutput)
  end

  function class:updateOutput(input)
    local output, overwrites = inPlace.result(self, 'output', input)
    formulas[formula](self, output, input, nil, nil, numbers(self))
    if row.fromOutput then
      inPlace.keepOutput(self, output)
    elseif overwrites then
      local rectifies = formula == 'leaky' or formula == 'threshold' and self.threshold == 0
      inPlace.hold(output, rectifies and inPlace.SIGNS or inPlace.VALUES)
    end
    return output
  end

  function class:updateGradInput(input, gradOutput)
    gradOutput = expect.like(self, gradOutput, expect.tensor(self, input))
    local result = inPlace.result(self, 'gradInput', gradOutput)
    local known = row.fromOutput and expect.like(self, self.output, input, 'output') or input
    if row.fromOutput and inPlace.isSpoilt(self, input) then
      known =
        formulas[formula](self, buffers.scratch(self, input).again, input, nil, nil, numbers(self))
    end
    return formulas[gradient](self, result, gradOutput, known, nil, numbers(self))
  end

  if row.text then
    function class:__tostring__()
      return torch.type(self) .. row.text:format(numbers(self))
    end
  end
  return class
end

---@param first string
---@param second? string
---@return fun(self: any): number, number?
local function fields(first, second)
  return function(self)
    return self[first], second and self[second]
  end
end

---Raises if the settings do not allow working in place.
---@param self nn.Module
local function checkThreshold(self)
  local holds = not self.inplace or self.val <= self.threshold
  expect.that(holds, self, 'val', self.val, 'at most the threshold, to work in place')
end

---@class nn.Threshold: nn.Module
local Threshold = activation('Threshold', {
  'threshold',
  'threshold_gradient',
  doc = 'Gives `x` where it is above `threshold`, and `val` elsewhere.',
  takes = '[threshold: number = 1e-6], [val: number = 0], [inplace: flag = false]',
  init = checkThreshold,
  numbers = function(self)
    checkThreshold(self)
    return self.threshold, self.val
  end,
})
Threshold.validateParameters = checkThreshold

---@param self nn.Module
local function atZero(self)
  self.threshold, self.val = 0, 0
end

define('ReLU', {
  parent = 'Threshold',
  doc = 'The rectified linear unit, `max(x, 0)`. NaN passes through.',
  takes = '[inplace: flag = false]',
  init = atZero,
  restore = function(self)
    -- cudnn's had neither field, and Threshold's default has been filled in.
    self.threshold = self.threshold == 1e-6 and 0 or self.threshold
  end,
})

activation('LeakyReLU', {
  'leaky',
  'leaky_gradient',
  doc = 'Gives `x` where it is positive, and `negval * x` elsewhere.',
  takes = '[negval: number = 0.01], [inplace: flag = false]',
  numbers = fields('negval'),
  text = '(%g)',
  init = function(self)
    self.inplace = self.inplace and self.negval >= 0
  end,
})

activation('ELU', {
  'elu',
  'elu_gradient',
  fromOutput = true,
  doc = 'The exponential linear unit: `x` where it is positive, and `alpha * (exp(x) - 1)` '
    .. 'elsewhere.',
  takes = '[alpha: number = 1], [inplace: flag = false]',
  numbers = fields('alpha'),
  text = ' (alpha:%f)',
})

---@param self nn.Module
local function checkBounds(self)
  expect.that(self.min_val < self.max_val, self, 'max_val', self.max_val, 'above %g', self.min_val)
end

activation('HardTanh', {
  'clamp',
  'clamp_gradient',
  doc = 'Clamps each element between `min_val` and `max_val`, which are -1 and 1 by default.',
  takes = '[min_val: number = -1], [max_val: number = 1], [inplace: flag = false]',
  numbers = fields('min_val', 'max_val'),
  init = checkBounds,
})

define('Clamp', {
  parent = 'HardTanh',
  doc = 'Clamps each element between `min_val` and `max_val`.',
  takes = 'min_val: number, max_val: number',
  init = checkBounds,
})

activation('ReLU6', {
  'clamp',
  'clamp_gradient',
  doc = 'Clamps each element between 0 and 6.',
  takes = '[inplace: flag = false]',
  numbers = function()
    return 0, 6
  end,
})

for kind, doc in pairs({
  Hard = 'and `x` itself elsewhere',
  Soft = 'and moves the other elements towards 0 by `lambda`',
}) do
  activation(kind .. 'Shrink', {
    kind:lower() .. '_shrink',
    'shrink_gradient',
    doc = ('Gives 0 where `|x|` is at most `lambda`, %s.'):format(doc),
    takes = '[lambda: number = 0.5]',
    numbers = fields('lambda'),
  })
end

activation('SoftPlus', {
  'soft_plus',
  'soft_plus_gradient',
  doc = 'A smooth rectifier, `log(1 + exp(beta * x)) / beta`. It gives `x` itself where `beta * '
    .. 'x` is above the field `threshold`, which is 20.',
  takes = '[beta: number = 1]',
  numbers = function(self)
    return self.beta, self.threshold or 20
  end,
  init = function(self)
    self.threshold = 20
  end,
})

activation('Power', {
  'power_number',
  'power_gradient',
  doc = 'Raises each element to the power `pow`. For a power below 1, the gradient at 0 is taken '
    .. 'to be 0.',
  takes = 'pow: number',
  numbers = fields('pow'),
})

activation('Square', {
  'power_number',
  'power_gradient',
  doc = 'Squares each element.',
  numbers = function()
    return 2
  end,
})

activation('TanhShrink', {
  'tanh_shrink',
  'tanh_shrink_gradient',
  doc = 'Gives `x - tanh(x)` for each element.',
  init = function(self)
    self.tanh = nn.Tanh()
  end,
})

activation('Sqrt', {
  'sqrt',
  'sqrt_gradient',
  fromOutput = true,
  doc = 'The square root of each element. The gradient at 0 is taken to be 0, and `eps` is not '
    .. 'used.',
  takes = '[eps: number = 0]',
})
activation(
  'Tanh',
  { 'tanh', 'tanh_gradient', fromOutput = true, doc = 'The hyperbolic tangent of each element.' }
)
activation('Sigmoid', {
  'sigmoid',
  'sigmoid_gradient',
  fromOutput = true,
  doc = 'The logistic function of each element, `1 / (1 + exp(-x))`.',
})
activation('LogSigmoid', {
  'log_sigmoid',
  'log_sigmoid_gradient',
  doc = 'The logarithm of the sigmoid of each element, `-log(1 + exp(-x))`.',
})
activation(
  'SoftSign',
  { 'soft_sign', 'soft_sign_gradient', doc = 'Gives `x / (1 + |x|)` for each element.' }
)
activation('Abs', {
  'abs',
  'abs_gradient',
  doc = 'The absolute value of each element. The gradient at 0 is taken to be 1.',
})
activation(
  'Exp',
  { 'exp', 'multiply', fromOutput = true, doc = 'The exponential of each element.' }
)
activation('Log', { 'log', 'divide', doc = 'The natural logarithm of each element.' })

---@class nn.GatedLinearUnit: nn.Module
local GatedLinearUnit = define('GatedLinearUnit', {
  doc = 'Splits the input in half along `dim`, by default the last dimension, and multiplies the '
    .. 'first half by the sigmoid of the second.',
  takes = '[dim: integer]',
})

---@param self nn.GatedLinearUnit
---@param tensor any
---@return torch.Tensor values, torch.Tensor gates
local function halves(self, tensor)
  local dim = expect.dimension(self, tensor, self.dim or -1)
  local half = tensor:size(dim) / 2
  expect.that(half % 1 == 0, self, 'input', tensor, 'an even size in dimension %d', dim)
  return tensor:narrow(dim, 1, half), tensor:narrow(dim, half + 1, half)
end

function GatedLinearUnit:updateOutput(input)
  return formulas.gated(self, buffers.result(self, 'output', input), halves(self, input))
end

function GatedLinearUnit:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input):resizeAs(input)
  local values, gates = halves(self, input)
  local forValues, forGates = halves(self, result)
  gradOutput = expect.like(self, gradOutput, values)
  formulas.gated(self, forValues, gradOutput, gates)
  formulas.gate_gradient(self, forGates, gradOutput, values, gates)
  return result
end

---@class nn.CReLU: nn.Module
local CReLU, Sequential = define('CReLU', {
  parent = 'Sequential',
  doc = 'Concatenates `max(x, 0)` and `max(-x, 0)` along the first dimension of a sample, which '
    .. 'has `nInputDims` dimensions.',
  takes = 'nInputDims: count, [inplace: flag = false]',
  init = function(self, _, inplace)
    self:add(nn.ConcatTable():add(nn.Identity()):add(nn.MulConstant(-1)))
    self:add(nn.JoinTable(2)):add(nn.ReLU(inplace))
  end,
})

---@param self nn.CReLU
---@param tensor any
---@param key string
---@return torch.Tensor rows, integer dim The first dimension of a sample.
local function samplesOf(self, tensor, key)
  local dim = expect.rank(self, tensor, self.nInputDims, self.nInputDims + 1, key)
    - self.nInputDims
    + 1
  return buffers.contiguous(self, key, tensor):view(dim == 2 and tensor:size(1) or 1, -1), dim
end

function CReLU:updateOutput(input)
  local rows, dim = samplesOf(self, input, 'input')
  local sizes = shapes.sizesOf(input)
  sizes[dim] = 2 * sizes[dim]
  self.output = Sequential.updateOutput(self, rows):view(unpack(sizes))
  return self.output
end

function CReLU:updateGradInput(input, gradOutput)
  local rows, gradient = samplesOf(self, input, 'input'), samplesOf(self, gradOutput, 'gradOutput')
  self.gradInput = Sequential.updateGradInput(self, rows, gradient):viewAs(input)
  return self.gradInput
end

CReLU.backward, CReLU.accGradParameters, CReLU.accUpdateGradParameters =
  CReLU.updateGradInput, none, none

function CReLU.__tostring__()
  return 'CReLU()'
end
