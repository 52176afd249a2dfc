---Layers that add or multiply by a parameter, element by element.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---The parameter with the input's rank, and with sizes that are the input's or 1.
---@param layer nn.Module
---@param parameter torch.Tensor
---@param input torch.Tensor
---@return torch.Tensor
local function spread(layer, parameter, input)
  local sizes, count = shapes.sizesOf(input), parameter:nElement()
  local expands = parameter:dim() == #sizes
  for dim = 1, expands and #sizes or 0 do
    expands = expands and (parameter:size(dim) == 1 or parameter:size(dim) == sizes[dim])
  end
  if count == 1 then
    return shapes.along(parameter, 1, #sizes)
  elseif expands then
    return parameter
  elseif count ~= input:nElement() then
    local fits = count * sizes[1] == input:nElement()
    expect.that(fits, layer, 'input', input, '%d elements in a sample', count)
    sizes[1] = 1
  end
  return parameter:contiguous():view(unpack(sizes))
end

---Sums terms of the input's sizes down to a parameter's, and adds them to its gradient.
---@param layer nn.Module
---@param key string
---@param parameter torch.Tensor
---@param scale? number
---@param terms torch.Tensor
local function accumulate(layer, key, parameter, scale, terms)
  local view, scratch = spread(layer, parameter, terms), buffers.scratch(layer, terms)
  for dim = 1, terms:dim() do
    terms = view:size(dim) < terms:size(dim) and torch.sum(scratch[dim], terms, dim) or terms
  end
  buffers.gradient(layer, key, parameter):add(scale or 1, terms)
end

---@param name string
---@param description nn.Description
---@param fanIn fun(parameter: torch.Tensor): integer
local function defineAdding(name, description, fanIn)
  local class = define(name, description)

  function class:reset(deviation)
    return parameters.draw(self, deviation, fanIn(self.bias))
  end

  function class:updateOutput(input)
    return buffers.result(self, 'output', input):add(input, spread(self, self.bias, input))
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local result = buffers.result(self, 'gradInput', input)
      return buffers.assign(result, expect.like(self, gradOutput, input))
    end
  end

  function class:accGradParameters(input, gradOutput, scale)
    accumulate(
      self,
      'gradBias',
      self.bias,
      scale,
      expect.like(self, gradOutput, expect.tensor(self, input))
    )
  end
end

---@param name string
---@param description nn.Description
local function defineScaling(name, description)
  local class = define(name, description)

  function class:reset(deviation)
    return parameters.draw(self, deviation, self.weight:nElement())
  end

  function class:updateOutput(input)
    return buffers.result(self, 'output', input):cmul(input, spread(self, self.weight, input))
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local result = buffers.result(self, 'gradInput', input)
      return result:cmul(expect.like(self, gradOutput, input), spread(self, self.weight, input))
    end
  end

  function class:accGradParameters(input, gradOutput, scale)
    local terms = buffers.scratch(self, expect.tensor(self, input)).terms
    accumulate(
      self,
      'gradWeight',
      self.weight,
      scale,
      terms:cmul(input, expect.like(self, gradOutput, input))
    )
  end
end

---@param key string
---@return fun(self: nn.Module, ...: any)
local function sized(key)
  return function(self, ...)
    self.size = shapes.given(self, ...)
    parameters.create(self, key, self.size)
    self:reset()
  end
end

defineAdding('Add', {
  doc = 'Adds a learned bias of `inputSize` elements to each sample. With `scalar`, it adds one '
    .. 'learned number to every element.',
  takes = '[local inputSize: number|LongStorage], [scalar: flag = false]',
  init = function(self, inputSize, scalar)
    parameters.create(self, 'bias', shapes.given(self, scalar and 1 or inputSize))
    self:reset()
  end,
}, function(bias)
  return bias:size(1)
end)

defineAdding('CAdd', {
  doc = 'Adds a learned bias of the given sizes. The bias is repeated along its dimensions of '
    .. 'size 1, or for each sample of a batch.',
  takes = 'local sizes: LongStorage|integer...',
  init = sized('bias'),
}, torch.numel)

defineScaling('Mul', {
  doc = 'Multiplies every element by one learned number.',
  init = function(self)
    parameters.create(self, 'weight', 1)
    self:reset()
  end,
})

defineScaling('CMul', {
  doc = 'Multiplies element by element by a learned weight of the given sizes. The weight is '
    .. 'repeated along its dimensions of size 1, or for each sample of a batch.',
  takes = 'local sizes: LongStorage|integer...',
  init = sized('weight'),
})
