---Layers that pass their input on: as it is, converted, or with a constant.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')
local types = require('torch.binding.types')

---@class nn.Identity: nn.Module
local Identity = define('Identity', { doc = 'Gives its input itself, and its gradient likewise.' })

function Identity:updateOutput(input)
  self.output = input
  return input
end

function Identity:updateGradInput(_, gradOutput)
  self.gradInput = gradOutput
  return gradOutput
end

Identity.clearState = nn.Container.clearState

---@class nn.PrintSize: nn.Identity
local PrintSize = define('PrintSize', {
  doc = 'An Identity that prints the sizes of what passes.',
  takes = "prefix: string = 'PrintSize'",
})

---@param value nn.Value
---@return string
local function sizesText(value)
  if type(value) ~= 'table' then
    return types.describe(value)
  end
  local words = {}
  for i, item in ipairs(value) do
    words[i] = sizesText(item)
  end
  return '{' .. table.concat(words, ', ') .. '}'
end

function PrintSize:updateOutput(input)
  print(('%s input: %s'):format(self.prefix, sizesText(input)))
  return Identity.updateOutput(self, input)
end

function PrintSize:updateGradInput(input, gradOutput)
  print(('%s gradOutput: %s'):format(self.prefix, sizesText(gradOutput)))
  return Identity.updateGradInput(self, input, gradOutput)
end

PrintSize.clearState = Identity.clearState

---@param layer nn.Module
---@param input any
---@return torch.Tensor
local function showInput(layer, input)
  return buffers.like(layer, 'output', expect.tensor(layer, input)):set(input)
end

---@param layer nn.Module
---@param input nn.Value
---@return nn.Value
local function zeroGradient(layer, input)
  layer.gradInput = nested.zeros(layer.gradInput, input)
  return layer.gradInput
end

---@class nn.ZeroGrad: nn.Module
local ZeroGrad = define('ZeroGrad', { doc = 'Passes its input, and gives a gradient of zeros.' })
ZeroGrad.updateOutput, ZeroGrad.updateGradInput = showInput, zeroGradient

---@class nn.GradientReversal: nn.Module
local GradientReversal = define('GradientReversal', {
  doc = 'Passes its input, and multiplies the gradient by `-lambda`. Has `setLambda`.',
  takes = 'lambda: number = 1',
  version = 2,
})
GradientReversal.updateOutput = showInput

---@param lambda number
function GradientReversal:setLambda(lambda)
  self.lambda = expect.that(type(lambda) == 'number', self, 'lambda', lambda, 'a number')
end

function GradientReversal:updateGradInput(input, gradOutput)
  return buffers
    .result(self, 'gradInput', input)
    :mul(expect.like(self, gradOutput, input), -self.lambda)
end

---@class nn.L1Penalty: nn.Module
local L1Penalty = define('L1Penalty', {
  doc = 'Passes its input, keeps `l1weight * |x|` in `loss`, and adds the gradient of that.',
  takes = 'l1weight: number, sizeAverage: flag = false, provideOutput: flag = true',
})

---@param self nn.L1Penalty
---@param input torch.Tensor
---@return number
local function penaltyFor(self, input)
  return self.l1weight / (self.sizeAverage and input:nElement() or 1)
end

function L1Penalty:updateOutput(input)
  self.loss = penaltyFor(self, expect.tensor(self, input)) * input:norm(1)
  return showInput(self, input)
end

function L1Penalty:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input):sign(input):mul(penaltyFor(self, input))
  return self.provideOutput and result:add(expect.like(self, gradOutput, input)) or result
end

---@param layer nn.Module
---@param key string
---@param source torch.Tensor
---@return torch.Tensor The field, which shows `source` if the layer works in place.
local function resultFor(layer, key, source)
  local result = buffers.result(layer, key, source)
  return layer.inplace and result:set(source) or result
end

---@class nn.MulConstant: nn.Module
local MulConstant = define('MulConstant', {
  doc = 'Multiplies by a number. In place, the backward pass also restores the input.',
  takes = 'constant_scalar: number, inplace: flag = false',
  init = function(self, factor, inplace)
    expect.that(
      not inplace or factor ~= 0,
      self,
      'constant_scalar',
      factor,
      'another to work in place'
    )
  end,
})

function MulConstant:updateOutput(input)
  return resultFor(self, 'output', input):mul(input, self.constant_scalar)
end

function MulConstant:updateGradInput(input, gradOutput)
  gradOutput = expect.like(self, gradOutput, expect.tensor(self, input))
  local result = resultFor(self, 'gradInput', gradOutput):mul(gradOutput, self.constant_scalar)
  if self.inplace then
    input:div(self.constant_scalar)
  end
  return result
end

---@class nn.AddConstant: nn.Module
local AddConstant = define('AddConstant', {
  doc = 'Adds a number, or a vector to each row. In place, the backward pass also restores the input.',
  takes = 'constant_scalar: any, inplace: flag = false',
  init = function(self, constant)
    local holds = type(constant) == 'number' or torch.isTensor(constant)
    expect.that(holds, self, 'constant_scalar', constant, 'a number or a tensor')
  end,
})

function AddConstant:updateOutput(input)
  local output, constant = resultFor(self, 'output', input), self.constant_scalar
  if type(constant) ~= 'number' and constant:nElement() ~= input:nElement() then
    expect.size(self, input, input:dim(), constant:size(constant:dim()))
  end
  return output:add(input, constant)
end

function AddConstant:updateGradInput(input, gradOutput)
  gradOutput = expect.like(self, gradOutput, expect.tensor(self, input))
  if self.inplace then
    input:csub(self.constant_scalar)
  end
  return kernels.assign(self, resultFor(self, 'gradInput', gradOutput), gradOutput)
end

---@class nn.Constant: nn.Module
local Constant = define('Constant', {
  doc = 'Gives `value`, a number or a tensor: once, or for each sample if the input has more than `nInputDim` dimensions.',
  takes = 'value: any, nInputDim: count?',
  init = function(self, value)
    self.value =
      expect.tensor(self, type(value) == 'number' and torch.Tensor({ value }) or value, 'value')
  end,
})
Constant.updateGradInput = zeroGradient

function Constant:updateOutput(input)
  local value = self.value
  if self.nInputDim and expect.tensor(self, input):dim() > self.nInputDim then
    value = value:expand(input:size(1), unpack(shapes.sizesOf(value)))
  end
  return kernels.assign(self, buffers.like(self, 'output', value), value)
end

---@class nn.Copy: nn.Module
local Copy, Module = define('Copy', {
  doc = 'Converts the input to `outtype`, and the gradient to `intype`. With equal types it copies only '
    .. 'if `forceCopy`. `dontCast` keeps it out of `type`.',
  takes = '~intype: string?, ~outtype: string?, forceCopy: flag = false, dontCast: flag = false',
  init = function(self, intype, outtype)
    for key, name in pairs({ gradInput = intype or self._type, output = outtype or self._type }) do
      self[key] = types
        .named(expect.that(types.named(name), self, 'type', name, 'a tensor class'))
        .newTensor()
    end
  end,
  restore = function(self)
    -- Torch7 marked one that does not copy by storing two functions in it.
    if self.forceCopy == nil then
      self.forceCopy = rawget(self, 'updateOutput') == nil
      self.updateOutput, self.updateGradInput = nil, nil
    end
  end,
})

---@param self nn.Copy
---@param key string
---@param source torch.Tensor
---@return torch.Tensor
local function convey(self, key, source)
  local result = buffers.own(self, key)
  if not self.forceCopy and types.of(source) == types.of(result) then
    return result:set(source)
  end
  return result:set(kernels.assign(self, buffers.scratch(self, result)[key], source))
end

function Copy:updateOutput(input)
  return convey(self, 'output', expect.tensor(self, input))
end

function Copy:updateGradInput(_, gradOutput)
  return convey(self, 'gradInput', expect.tensor(self, gradOutput, 'gradOutput'))
end

function Copy:type(name, cache)
  return name and self.dontCast and self or Module.type(self, name, cache)
end
