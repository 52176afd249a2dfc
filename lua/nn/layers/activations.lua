---Element-wise layers. Each names a formula of lib/core/layers.def, and one for its gradient.
local buffers = require('nn.support.buffers')
local declare = require('torch.binding.declare')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

declare.topic('Element-wise layers')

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
  local mayOverwrite = (row.takes or ''):find('inplace')

  function class:updateOutput(input)
    local output = buffers.result(self, 'output', input)
    if mayOverwrite and self.inplace then
      output:set(input)
    end
    return kernels.map(self, formula, output, input, nil, nil, numbers(self))
  end

  function class:updateGradInput(input, gradOutput)
    local result = buffers.result(self, 'gradInput', input)
    gradOutput = expect.like(self, gradOutput, input)
    if mayOverwrite and self.inplace then
      result:set(gradOutput)
    end
    local known = row.fromOutput and expect.like(self, self.output, input, 'output') or input
    return kernels.map(self, gradient, result, gradOutput, known, nil, numbers(self))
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

---@param self nn.Module
local function checkThreshold(self)
  local holds = not self.inplace or self.val <= self.threshold
  expect.that(holds, self, 'val', self.val, 'at most the threshold, to work in place')
end

---@class nn.Threshold: nn.Module
local Threshold = activation('Threshold', {
  'threshold',
  'threshold_gradient',
  doc = '`x` where it is above the threshold, and `val` elsewhere.',
  takes = 'threshold: number = 1e-6, val: number = 0, inplace: flag = false',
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
  doc = '`max(x, 0)`. NaN passes through.',
  takes = 'inplace: flag = false',
  init = atZero,
  restore = function(self)
    -- cudnn's had neither field, and Threshold's default has been filled in.
    self.threshold = self.threshold == 1e-6 and 0 or self.threshold
  end,
})

activation('LeakyReLU', {
  'leaky',
  'leaky_gradient',
  doc = '`x` where it is positive, and `negval * x` elsewhere.',
  takes = 'negval: number = 0.01, inplace: flag = false',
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
  doc = '`x` where it is positive, and `alpha * (exp(x) - 1)` elsewhere.',
  takes = 'alpha: number = 1, inplace: flag = false',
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
  doc = 'Holds `x` between two bounds.',
  takes = 'min_val: number = -1, max_val: number = 1, inplace: flag = false',
  numbers = fields('min_val', 'max_val'),
  init = checkBounds,
})

define('Clamp', {
  parent = 'HardTanh',
  doc = 'The same as HardTanh.',
  takes = 'min_val: number, max_val: number',
  init = checkBounds,
})

activation('ReLU6', {
  'clamp',
  'clamp_gradient',
  doc = 'Holds `x` between 0 and 6.',
  takes = 'inplace: flag = false',
  numbers = function()
    return 0, 6
  end,
})

for kind, doc in pairs({
  Hard = 'and `x` elsewhere',
  Soft = 'and elsewhere `x` moved that far towards 0',
}) do
  activation(kind .. 'Shrink', {
    kind:lower() .. '_shrink',
    'shrink_gradient',
    doc = ('0 within `lambda` of 0, %s.'):format(doc),
    takes = 'lambda: number = 0.5',
    numbers = fields('lambda'),
  })
end

activation('SoftPlus', {
  'soft_plus',
  'soft_plus_gradient',
  doc = '`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above the field `threshold`.',
  takes = 'beta: number = 1',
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
  doc = '`x ^ pow`.',
  takes = 'pow: number',
  numbers = fields('pow'),
})

activation('Square', {
  'power_number',
  'power_gradient',
  doc = '`x ^ 2`.',
  numbers = function()
    return 2
  end,
})

activation('TanhShrink', {
  'tanh_shrink',
  'tanh_shrink_gradient',
  doc = '`x - tanh(x)`.',
  init = function(self)
    self.tanh = nn.Tanh()
  end,
})

activation('Sqrt', {
  'sqrt',
  'sqrt_gradient',
  fromOutput = true,
  doc = 'The square root, with a slope of 0 at 0.',
  takes = 'eps: number = 0',
})
activation('Tanh', { 'tanh', 'tanh_gradient', fromOutput = true, doc = '`tanh(x)`.' })
activation(
  'Sigmoid',
  { 'sigmoid', 'sigmoid_gradient', fromOutput = true, doc = '`1 / (1 + exp(-x))`.' }
)
activation('LogSigmoid', { 'log_sigmoid', 'log_sigmoid_gradient', doc = '`-log(1 + exp(-x))`.' })
activation('SoftSign', { 'soft_sign', 'soft_sign_gradient', doc = '`x / (1 + |x|)`.' })
activation('Abs', { 'abs', 'abs_gradient', doc = '`|x|`, with a slope of 1 at 0.' })
activation('Exp', { 'exp', 'multiply', fromOutput = true, doc = '`exp(x)`.' })
activation('Log', { 'log', 'divide', doc = '`log(x)`.' })

---@class nn.GatedLinearUnit: nn.Module
local GatedLinearUnit = define('GatedLinearUnit', {
  doc = 'The first half of a dimension, by default the last, times the sigmoid of the second half.',
  takes = 'dim: integer?',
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
  return kernels.map(self, 'gated', buffers.result(self, 'output', input), halves(self, input))
end

function GatedLinearUnit:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input):resizeAs(input)
  local values, gates = halves(self, input)
  local forValues, forGates = halves(self, result)
  gradOutput = expect.like(self, gradOutput, values)
  kernels.map(self, 'gated', forValues, gradOutput, gates)
  kernels.map(self, 'gate_gradient', forGates, gradOutput, values, gates)
  return result
end

---@class nn.CReLU: nn.Module
local CReLU, Sequential = define('CReLU', {
  parent = 'Sequential',
  doc = 'The ReLU of `x` and of `-x`, joined along the first dimension of a sample.',
  takes = 'nInputDims: count, inplace: flag = false',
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
