---Embeddings.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@class nn.LookupTable: nn.Module
local LookupTable, Module = define('LookupTable', {
  doc = 'An embedding. For a vector or matrix of indices from 1, it returns those rows of its '
    .. '`nIndex x nOutput` weight. The row `paddingValue` gets no gradient. With `maxNorm`, each '
    .. 'row that is read is first scaled down to that norm. `setPadding`, `setMaxNorm` and '
    .. '`setNormType` change the settings. `scaleGradByFreq()` divides each gradient by how '
    .. 'often its index occurs, and `accUpdateOnly()` drops `gradWeight`.',
  takes = 'local nIndex: count, local nOutput: count, [paddingValue: integer = 0], [maxNorm: number], [normType: number]',
  version = 4,
  clears = { '_count', '_input', '_gradOutput' },
  init = function(self, nIndex, nOutput)
    parameters.create(self, 'weight', nIndex, nOutput)
    self:reset()
  end,
})

LookupTable.sharedAccUpdateGradParameters = Module.defaultAccUpdateGradParameters

for method, key in pairs({
  setPadding = 'paddingValue',
  setMaxNorm = 'maxNorm',
  setNormType = 'normType',
}) do
  ---Sets the option that the method is named after, and returns the layer.
  LookupTable[method] = function(self, value)
    self[key] = expect.that(value == nil or type(value) == 'number', self, key, value, 'a number')
    return self
  end
end

---Divides each row's gradient by how often its index occurs in the batch.
---@return nn.LookupTable
function LookupTable:scaleGradByFreq()
  self.shouldScaleGradByFreq = true
  return self
end

---Drops `gradWeight` to save memory. The layer is then trained with `backwardUpdate`.
---@return nn.LookupTable
function LookupTable:accUpdateOnly()
  self.gradWeight, self.accUpdate = nil, true
  return self
end

function LookupTable:reset(deviation)
  self.weight:normal(0, deviation or 1)
end

---@param self nn.LookupTable
---@param input any
---@return torch.Tensor indices, integer width
local function indicesOf(self, input)
  expect.rank(self, input, 1, 2)
  expect.rank(self, self.weight, 2, nil, 'weight')
  local indices =
    expect.indices(self, buffers.scratch(self, 'Long').indices, input, self.weight:size(1), 'input')
  return torch.view(indices, indices, -1), self.weight:size(2)
end

function LookupTable:updateOutput(input)
  local indices, width = indicesOf(self, input)
  local output = buffers.like(self, 'output', self.weight):index(self.weight, 1, indices)
  if self.maxNorm then
    output:renorm(self.normType or 2, 1, self.maxNorm)
    if not self.frozen then
      self.weight:indexCopy(1, indices, output)
    end
  end
  return input:dim() == 1 and output
    or torch.view(output, output, input:size(1), input:size(2), width)
end

function LookupTable:updateGradInput(input)
  return buffers.like(self, 'gradInput', expect.tensor(self, input)):resizeAs(input):zero()
end

function LookupTable:accGradParameters(input, gradOutput, scale)
  local indices, width = indicesOf(self, input)
  local scratch, count = buffers.scratch(self, self.weight), indices:size(1)
  local rows = scratch.rows:resize(count, width)
  local holds = expect.tensor(self, gradOutput, 'gradOutput'):nElement() == count * width
  expect.that(holds, self, 'gradOutput', gradOutput, '%d rows of %d', count, width)
  rows:copy(gradOutput):mul(scale or 1)
  if self.shouldScaleGradByFreq then
    local counts = scratch.counts:resize(self.weight:size(1), 1):indexFill(1, indices, 0)
    counts:indexAdd(1, indices, scratch.ones:resize(count, 1):fill(1))
    rows:cdiv(scratch.ones:index(counts, 1, indices))
  end
  if (self.paddingValue or 0) > 0 then
    local padded = torch.eq(buffers.scratch(self, 'Byte').padded, indices, self.paddingValue)
    rows:maskedFill(padded:unsqueeze(2):expandAs(rows), 0)
  end
  buffers.gradient(self, 'gradWeight', self.weight):indexAdd(1, indices, rows)
end

---@class nn.OneHot: nn.Module
local OneHot = define('OneHot', {
  doc = 'Turns each index into a vector of `outputSize` zeros with a 1 at that index, along a new '
    .. 'last dimension. The input is a tensor of any type, or a number.',
  takes = 'outputSize: count',
})

function OneHot:updateOutput(input)
  local indices =
    expect.indices(self, buffers.scratch(self, 'Long').indices, input, self.outputSize, 'input')
  indices = type(input) == 'number' and indices or indices:unsqueeze(indices:dim() + 1)
  local last = indices:dim()
  local sizes = shapes.sizesOf(indices)
  sizes[last] = self.outputSize
  return buffers.own(self, 'output'):resize(unpack(sizes)):zero():scatter(last, indices, 1)
end

function OneHot:updateGradInput(input)
  if type(input) == 'number' then
    return 0
  end
  return buffers.own(self, 'gradInput'):resizeAs(expect.tensor(self, input)):zero()
end
