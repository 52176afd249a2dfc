---Layers that reduce one dimension.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local torch = require('torch')

---@param layer nn.Module
---@param input any
---@return integer
local function dimensionOf(layer, input)
  return expect.dimension(layer, input, layer.dimension, layer.nInputDims)
end

---@param layer nn.Module
---@param input torch.Tensor
---@param gradOutput any
---@return torch.Tensor gradient, integer dim The gradient has the reduced dimension again.
local function unreduced(layer, input, gradOutput)
  local dim = dimensionOf(layer, input)
  return expect.like(layer, gradOutput, input:narrow(dim, 1, 1)), dim
end

local TAKES = '[dimension: integer = 1], [nInputDims: count]'

---@class nn.Sum: nn.Module
local Sum = define('Sum', {
  doc = 'Sums along `dimension`, which counts from the end if it is negative. If the input has '
    .. '`nInputDims + 1` dimensions, the first is a batch and is not counted. The dimension is '
    .. 'removed unless `squeeze` is false, and `sizeAverage` gives the mean instead.',
  takes = TAKES .. ', [sizeAverage: flag = false], [squeeze: flag = true]',
  clears = { '_gradOutput' },
})

function Sum:updateOutput(input)
  local output, dim = buffers.result(self, 'output', input), dimensionOf(self, input)
  torch[self.sizeAverage and 'mean' or 'sum'](output, input, dim)
  if self.squeeze ~= false then
    torch.squeeze(output, output, dim)
  end
  return output
end

function Sum:updateGradInput(input, gradOutput)
  local result, gradient, dim =
    buffers.result(self, 'gradInput', input), unreduced(self, input, gradOutput)
  return result:div(gradient:expandAs(input), self.sizeAverage and input:size(dim) or 1)
end

---@param self nn.Module
local function average(self)
  self.sizeAverage, self.squeeze = true, self.squeeze ~= false
end

define('Mean', {
  parent = 'Sum',
  doc = 'Averages along `dimension`, and removes it. If the input has `nInputDims + 1` '
    .. 'dimensions, the first is a batch and is not counted.',
  takes = TAKES,
  init = average,
  restore = average,
})

for name, doc in pairs({ Max = 'largest', Min = 'smallest' }) do
  local class = define(name, {
    doc = (
      'The %s element along `dimension`, which is removed. If the input has `nInputDims + 1` '
      .. 'dimensions, the first is a batch and is not counted.'
    ):format(doc),
    takes = TAKES,
    clears = { '_indices', '_output' },
  })
  local extreme = name:lower()

  function class:updateOutput(input)
    local output, dim = buffers.result(self, 'output', input), dimensionOf(self, input)
    torch[extreme](output, buffers.positions(self, '_indices'), input, dim)
    torch.squeeze(output, output, dim)
    return output
  end

  function class:updateGradInput(input, gradOutput)
    local result, gradient, dim =
      buffers.result(self, 'gradInput', input), unreduced(self, input, gradOutput)
    local places = buffers.positions(self, '_indices')
    expect.that(places:isSameSizeAs(gradient), self, 'input', input, 'that of the forward pass')
    return result:resizeAs(input):zero():scatter(dim, places, gradient)
  end
end

---@class nn.TemporalDynamicKMaxPooling: nn.Module
local KMax = define('TemporalDynamicKMaxPooling', {
  doc = 'Keeps the `k` largest frames of each feature, in their original order, where `k` is '
    .. '`max(minK, ceil(factor * frames))`.',
  takes = 'minK: count, [factor: number = 0]',
  clears = { 'indices' },
})

function KMax:updateOutput(input)
  local output, dim = buffers.result(self, 'output', input), expect.rank(self, input, 2, 3) - 1
  local k = math.max(self.minK, math.ceil(self.factor * input:size(dim)))
  expect.that(k <= input:size(dim), self, 'input', input, 'at least %d frames', k)
  local longs = buffers.scratch(self, 'Long')
  torch.topk(output, longs.greatest, input, k, dim, true)
  local places = torch.sort(buffers.positions(self, 'indices'), longs.order, longs.greatest, dim)
  return torch.gather(output, input, dim, places)
end

function KMax:updateGradInput(input, gradOutput)
  local result, dim = buffers.result(self, 'gradInput', input), expect.rank(self, input, 2, 3) - 1
  local gradient = expect.like(self, gradOutput, self.output)
  return result:resizeAs(input):zero():scatter(dim, buffers.positions(self, 'indices'), gradient)
end
