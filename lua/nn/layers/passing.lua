---Layers that pass their input on: as it is, converted, or with a constant.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local inPlace = require('nn.support.inPlace')
local nested = require('nn.support.nested')
local nn = require('nn.public')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.Identity: nn.Module
local Identity = define(
  'Identity',
  { doc = 'Returns its input itself, and likewise its gradient. The input may be a table.' }
)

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
  doc = 'Passes its input and its gradient on unchanged, and prints their sizes after `prefix`.',
  takes = "[prefix: string = 'PrintSize']",
})

---@param value nn.Value
---@return string
local function sizesText(value)
  if type(value) ~= 'table' then
    return extend.describe(value)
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
local ZeroGrad = define('ZeroGrad', {
  doc = 'Passes its input on, and returns a gradient of zeros, so that the layers before it learn '
    .. 'nothing from this path.',
})
ZeroGrad.updateOutput, ZeroGrad.updateGradInput = showInput, zeroGradient

---@class nn.GradientReversal: nn.Module
local GradientReversal = define('GradientReversal', {
  doc = 'Passes its input on, and multiplies the gradient by `-lambda`. `setLambda(lambda)` '
    .. 'changes the factor.',
  takes = '[lambda: number = 1]',
  version = 2,
})
GradientReversal.updateOutput = showInput

---Sets the factor of the reversed gradient.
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
  doc = 'Passes its input on, and penalises its size. The field `loss` is `l1weight * sum(|x|)`, '
    .. 'and the gradient of that is added in the backward pass.',
  takes = 'l1weight: number, [sizeAverage: flag = false], [provideOutput: flag = true]',
})

---@param self nn.L1Penalty
---@param input torch.Tensor
---@return number
local function penaltyFor(self, input)
  return self.l1weight / (self.sizeAverage and input:nElement() or 1)
end

function L1Penalty:updateOutput(input)
  self.loss = penaltyFor(self, expect.tensor(self, input)) * input:norm(1)
  return inPlace.hold(showInput(self, input))
end

function L1Penalty:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input):sign(input):mul(penaltyFor(self, input))
  return self.provideOutput and result:add(expect.like(self, gradOutput, input)) or result
end

---An in-place constant undoes its work in the backward pass. Within a container that would spoil the
---input of the next layer, which may be needed later, so only a script's own `forward` overwrites.
---@param class torch.Class
---@param apply fun(self: any, result: torch.Tensor, input: torch.Tensor): torch.Tensor
---@param undo fun(self: any, input: torch.Tensor)
---@param slope fun(self: any): number
local function addConstantPasses(class, apply, undo, slope)
  function class:forward(input)
    buffers.private(self).mayOverwrite = input
    return getmetatable(class).forward(self, input)
  end

  function class:updateOutput(input)
    local private = buffers.private(self)
    local harmless = rawequal(private.mayOverwrite, input) and 0 or -1
    private.mayOverwrite = nil
    local output, overwrites = inPlace.result(self, 'output', input, harmless)
    private.overwrote = overwrites
    return apply(self, output, input)
  end

  function class:updateGradInput(input, gradOutput)
    gradOutput = expect.like(self, gradOutput, expect.tensor(self, input))
    local result = inPlace.result(self, 'gradInput', gradOutput):mul(gradOutput, slope(self))
    local private = buffers.private(self)
    if private.overwrote then
      private.overwrote = false
      undo(self, input)
    end
    return result
  end
end

---@class nn.MulConstant: nn.Module
local MulConstant = define('MulConstant', {
  doc = 'Multiplies by a fixed number. With `inplace`, a direct call of `forward` overwrites the '
    .. 'input, and `backward` restores it.',
  takes = 'constant_scalar: number, [inplace: flag = false]',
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

addConstantPasses(MulConstant, function(self, result, input)
  return result:mul(input, self.constant_scalar)
end, function(self, input)
  input:div(self.constant_scalar)
end, function(self)
  return self.constant_scalar
end)

---@class nn.AddConstant: nn.Module
local AddConstant = define('AddConstant', {
  doc = 'Adds a fixed number to each element, or a fixed vector to each row. With `inplace`, a '
    .. 'direct call of `forward` overwrites the input, and `backward` restores it.',
  takes = 'constant_scalar: number|AnyTensor, [inplace: flag = false]',
})

addConstantPasses(AddConstant, function(self, result, input)
  local constant = self.constant_scalar
  if type(constant) ~= 'number' and constant:nElement() == input:nElement() then
    constant = expect.like(self, constant, input, 'constant_scalar')
  elseif type(constant) ~= 'number' then
    expect.size(self, input, input:dim(), constant:size(constant:dim()))
  end
  return result:add(input, constant)
end, function(self, input)
  input:csub(self.constant_scalar)
end, function()
  return 1
end)

---@class nn.Constant: nn.Module
local Constant = define('Constant', {
  doc = 'Returns `value`, a number or a tensor, whatever the input holds. If the input has more '
    .. 'than `nInputDim` dimensions, the value is repeated for each sample.',
  takes = 'value: number|AnyTensor, [nInputDim: count]',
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
  return buffers.assign(buffers.like(self, 'output', value), value)
end

---@class nn.Copy: nn.Module
local Copy, Module = define('Copy', {
  doc = 'Converts the input to the tensor type `outtype`, and the gradient to `intype`. If the '
    .. 'types are equal, it copies only with `forceCopy`. With `dontCast`, converting the '
    .. 'network leaves these types as they are.',
  takes = '[local intype: string], [local outtype: string], [forceCopy: flag = false], [dontCast: flag = false]',
  init = function(self, intype, outtype)
    for key, name in pairs({ gradInput = intype or self._type, output = outtype or self._type }) do
      expect.that(extend.typeNamed(name), self, 'type', name, 'a tensor class')
      self[key] = extend.typeNamed(name).newTensor()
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
  if not self.forceCopy and extend.typeOf(source) == extend.typeOf(result) then
    return result:set(source)
  end
  return result:set(buffers.assign(buffers.scratch(self, result)[key], source))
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
