---Layers that give their input other sizes, and copy it only if they must.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local inPlace = require('nn.support.inPlace')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Shapes and reductions')

---@param name string
---@param description nn.Description
---@param sizesFor fun(self: any, input: torch.Tensor): integer[]
---@return any class
local function defineView(name, description, sizesFor)
  local class = define(name, description)
  class.updateGradInput = shapes.viewGradient

  function class:updateOutput(input)
    return shapes.viewInto(
      self,
      'output',
      input,
      unpack(sizesFor(self, expect.tensor(self, input)))
    )
  end

  return class
end

---Says how many dimensions one sample has, so that a batch can be told from it. Returns the layer.
---@param self nn.Module
---@param count integer
---@return nn.Module
local function setNumInputDims(self, count)
  self.numInputDims =
    expect.that(count == nil or type(count) == 'number', self, 'count', count, 'a number')
  return self
end

---@param sizes torch.Storage
---@param batch? integer
---@return integer[]
local function listed(sizes, batch)
  local list = { batch }
  for i = 1, #sizes do
    list[#list + 1] = sizes[i]
  end
  return list
end

---Sets the sizes of the view, and returns the layer.
---@param self nn.Module
---@param ... any
---@return nn.Module
local function resetSize(self, ...)
  local sizes, count, free = shapes.given(self, ...), 1, 0
  for _, size in ipairs(listed(sizes)) do
    count, free = count * math.abs(size), free + (size < 0 and 1 or 0)
  end
  expect.that(free <= 1, self, 'sizes', free, 'at most one -1')
  self.size, self.numElements = sizes, count
  return self
end

---@class nn.View: nn.Module
local View = defineView('View', {
  doc = 'Gives each sample the given sizes, without copying. One size may be -1, to be inferred. '
    .. 'By default it guesses the batch from the number of elements, so a batch of one loses its '
    .. 'first dimension. To keep it, say how many dimensions a sample has with '
    .. '`setNumInputDims(n)`. `resetSize(...)` changes the sizes.',
  takes = 'local sizes: LongStorage|integer...',
  init = resetSize,
}, function(self, input)
  local sampleRank = math.min(self.numInputDims or math.huge, input:dim())
  local leading, sizes = 1, listed(self.size)
  for dim = 1, input:dim() - sampleRank do
    leading = leading * input:size(dim)
  end
  local samples = input:nElement() / leading / self.numElements
  expect.that(samples % 1 == 0, self, 'input', input, 'a multiple of %d elements', self.numElements)
  local batch = leading * (math.min(unpack(sizes)) < 0 and 1 or samples)
  return (batch > 1 or sampleRank < input:dim()) and listed(self.size, batch) or sizes
end)
View.resetSize, View.setNumInputDims = resetSize, setNumInputDims

function View:__tostring__()
  return ('%s(%s)'):format(torch.type(self), table.concat(listed(self.size), ', '))
end

---@class nn.Reshape: nn.Module
local Reshape = defineView('Reshape', {
  doc = 'Gives each sample the given sizes. A last argument `batchMode` of true says that the '
    .. 'input is always a batch, and false that it never is. Without it, the input is one sample '
    .. 'if it has just that many elements and its first size is not 1.',
  takes = 'local sizes: LongStorage|integer..., [local batchMode: boolean]',
  clears = { '_input', '_gradOutput' },
  init = function(self, ...)
    local sizes = { ... }
    if type(sizes[#sizes]) == 'boolean' then
      self.batchMode = table.remove(sizes)
    end
    resetSize(self, unpack(sizes))
    self.nelement, self.numElements = self.numElements, nil
    self.batchsize = torch.LongStorage(listed(self.size, 0))
  end,
}, function(self, input)
  local whole = input:nElement() == self.nelement and input:size(1) ~= 1
  local batch = not (self.batchMode == false or (self.batchMode == nil and whole)) and input:size(1)
    or nil
  local sizes, samples = listed(self.size, batch), input:nElement() / (batch or 1) / self.nelement
  local fits = samples == 1 or (samples % 1 == 0 and math.min(unpack(sizes)) < 0)
  expect.that(fits, self, 'input', input, '%d elements in a sample', self.nelement)
  return sizes
end)

function Reshape:__tostring__()
  return ('%s(%s)'):format(torch.type(self), table.concat(listed(self.size), 'x'))
end

defineView('Collapse', {
  doc = 'Flattens the input to a vector. If it has more than `nInputDim` dimensions, the first is '
    .. 'a batch, and each sample is flattened.',
  takes = 'nInputDim: count',
}, function(self, input)
  return input:dim() > self.nInputDim and { input:size(1), -1 } or { -1 }
end)

defineView('Contiguous', {
  doc = 'Makes the input contiguous in memory, and likewise the gradient. It copies only when it '
    .. 'has to.',
}, function(_, input)
  return shapes.sizesOf(input)
end)

---@class nn.Squeeze: nn.Module
local Squeeze = defineView('Squeeze', {
  doc = 'Removes all dimensions of size 1, or only `dim`. If the input has `numInputDims + 1` '
    .. 'dimensions, the first is a batch and is kept. `setNumInputDims(n)` sets that number.',
  takes = '[dim: integer], [numInputDims: count]',
}, function(self, input)
  local only, kept = self.dim and expect.dimension(self, input, self.dim, self.numInputDims), {}
  for dim, size in ipairs(shapes.sizesOf(input)) do
    local isBatch = dim == 1 and input:dim() - 1 == self.numInputDims
    kept[#kept + 1] = (size > 1 or isBatch or dim ~= (only or dim)) and size or nil
  end
  return kept[1] and kept or { 1 }
end)
Squeeze.setNumInputDims = setNumInputDims

---@param self nn.Module
---@param input torch.Tensor
---@return integer
local function batchDimensions(self, input)
  return input:dim() - math.min(self.numInputDims or math.huge, input:dim())
end

---@class nn.Unsqueeze: nn.Module
local Unsqueeze = defineView('Unsqueeze', {
  doc = 'Inserts a dimension of size 1 at position `pos`. With `numInputDims`, or after '
    .. '`setNumInputDims(n)`, the position counts within the last `n` dimensions.',
  takes = 'pos: count, [numInputDims: count]',
}, function(self, input)
  local sizes, dim = shapes.sizesOf(input), self.pos + batchDimensions(self, input)
  expect.rank(self, input, math.max(dim - 1, self.numInputDims or 1), math.huge)
  table.insert(sizes, dim, 1)
  return sizes
end)
Unsqueeze.setNumInputDims = setNumInputDims

function Unsqueeze:__tostring__()
  return ('%s(dim %d)'):format(torch.type(self), self.pos)
end

---@class nn.Transpose: nn.Module
local Transpose = define('Transpose', {
  doc = 'Swaps each given pair of dimensions in turn, as in `nn.Transpose({ 1, 2 }, { 2, 3 })`, '
    .. 'and returns a contiguous copy. After `setNumInputDims(n)`, dimensions count within the '
    .. 'last `n`.',
  takes = 'local pair: table, ...',
  init = function(self, ...)
    self.permutations = { ... }
    for _, pair in ipairs(self.permutations) do
      expect.list(self, pair, 2, 2, 'permutations')
    end
  end,
})
Transpose.setNumInputDims = setNumInputDims

---@param self nn.Transpose
---@param tensor torch.Tensor
---@return torch.Tensor
local function transposed(self, tensor)
  local skipped = batchDimensions(self, tensor)
  for _, pair in ipairs(self.permutations) do
    local one = expect.dimension(self, tensor, pair[1] + skipped)
    tensor = tensor:transpose(one, expect.dimension(self, tensor, pair[2] + skipped))
  end
  return tensor
end

function Transpose:updateOutput(input)
  return buffers.assign(
    buffers.like(self, 'output', expect.tensor(self, input)),
    transposed(self, input)
  )
end

function Transpose:updateGradInput(input, gradOutput)
  local result = buffers.like(self, 'gradInput', expect.tensor(self, input)):resizeAs(input)
  local view = transposed(self, result)
  view:copy(expect.like(self, gradOutput, view))
  return result
end

---@class nn.Replicate: nn.Module
local Replicate = define('Replicate', {
  doc = 'Repeats the input `nfeatures` times along a new dimension `dim`, without copying. If the '
    .. 'input has more than `ndim` dimensions, the first is a batch and is not counted.',
  takes = 'nfeatures: count, [dim: count = 1], [ndim: whole]',
})

---@param self nn.Replicate
---@param input any
---@return torch.Tensor view, integer dim
local function replicated(self, input)
  local dim = self.dim + (expect.tensor(self, input):dim() > (self.ndim or math.huge) and 1 or 0)
  expect.rank(self, input, dim - 1, math.huge)
  local sizes = shapes.sizesOf(input)
  table.insert(sizes, dim, self.nfeatures)
  return input:unsqueeze(dim):expand(unpack(sizes)), dim
end

function Replicate:updateOutput(input)
  local view = replicated(self, input)
  -- Its slices are all the same elements, even after a SplitTable.
  return inPlace.hold(buffers.like(self, 'output', view):set(view))
end

function Replicate:updateGradInput(input, gradOutput)
  local view, dim = replicated(self, input)
  local result =
    torch.sum(buffers.like(self, 'gradInput', view), expect.like(self, gradOutput, view), dim)
  return torch.viewAs(result, result, input)
end

---@class nn.PixelShuffle: nn.Module
local PixelShuffle = define('PixelShuffle', {
  doc = 'Rearranges channels into pixels. Each group of `upscaleFactor ^ 2` channels becomes one '
    .. 'channel that is `upscaleFactor` times as high and as wide.',
  takes = 'upscaleFactor: count',
  init = function(self, factor)
    self.upscaleFactorSquared = factor * factor
  end,
})

---@param self nn.PixelShuffle
---@param planes torch.Tensor Contiguous.
---@return torch.Tensor view, integer[] sizes The view is in the output's row-major order.
local function interleaved(self, planes)
  local rank, factor, sizes =
    expect.rank(self, planes, 3, 4), self.upscaleFactor, shapes.sizesOf(planes)
  local count, height, width = unpack(sizes, rank - 2)
  expect.that(count % factor ^ 2 == 0, self, 'input', planes, 'a multiple of %d planes', factor ^ 2)
  sizes[rank - 2], sizes[rank - 1], sizes[rank] =
    count / factor ^ 2, height * factor, width * factor
  return planes:view(-1, factor, factor, height, width):permute(1, 4, 2, 5, 3), sizes
end

function PixelShuffle:updateOutput(input)
  local output = buffers.result(self, 'output', input)
  local view, sizes = interleaved(self, buffers.contiguous(self, 'input', input))
  return output:resize(unpack(sizes)):copy(view)
end

function PixelShuffle:updateGradInput(input, gradOutput)
  local result = buffers.result(self, 'gradInput', input):resizeAs(input)
  local view = interleaved(self, result)
  view:copy(expect.like(self, gradOutput, view))
  return result
end
