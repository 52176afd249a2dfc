---Layers that copy a part of their input, or copy it into a larger tensor.
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nested = require('nn.support.nested')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param name string
---@param description nn.Description
---@param range fun(self: any, size: integer): integer, integer The first slice, and their count.
local function defineSlice(name, description, range)
  local class, drops = define(name, description), name == 'Select'

  local function sliceOf(self, tensor)
    local dim = expect.dimension(self, tensor, self.dimension)
    local first, count = range(self, tensor:size(dim))
    local fits = first >= 1 and count >= 1 and first + count - 1 <= tensor:size(dim)
    expect.that(
      fits,
      self,
      'input',
      tensor,
      'slices %d to %d in dimension %d',
      first,
      first + count - 1,
      dim
    )
    local view = tensor:narrow(dim, first, count)
    if drops then
      torch.squeeze(view, view, dim)
    end
    return view
  end

  function class:updateOutput(input)
    local view = sliceOf(self, input)
    return buffers.assign(buffers.like(self, 'output', view), view)
  end

  function class:updateGradInput(input, gradOutput)
    local result =
      buffers.like(self, 'gradInput', expect.tensor(self, input)):resizeAs(input):zero()
    local view = sliceOf(self, result)
    view:copy(expect.like(self, gradOutput, view))
    return result
  end
end

defineSlice('Select', {
  doc = 'Copies slice `index` along `dimension`, and removes that dimension. Negative numbers '
    .. 'count from the end.',
  takes = 'dimension: integer, index: integer',
}, function(self, size)
  return self.index < 0 and size + self.index + 1 or self.index, 1
end)

defineSlice('Narrow', {
  doc = 'Copies `length` slices along `dimension`, starting at `index`. A negative `length` gives '
    .. 'the last slice, counted from the end. A negative `index` selects all but the last '
    .. '`length` slices.',
  takes = 'dimension: integer, index: integer, [length: integer = 1]',
}, function(self, size)
  local length = self.length < 0 and size - self.index + self.length + 2 or self.length
  if self.index < 0 then
    return 1, size - length
  end
  return self.index, length
end)

---Copies between an input and its padded form.
---@param name string
---@param description nn.Description
---@param layout fun(self: any, input: torch.Tensor): integer[], integer[][][] The padded sizes, and the blocks: lists of { dim, first in the input, first in the output, count }.
---@return any class
local function definePadding(name, description, layout)
  local class = define(name, description)

  local function eachBlock(blocks, plain, padded, toPadded)
    for _, block in ipairs(blocks) do
      local inner, outer = plain, padded
      for _, range in ipairs(block) do
        inner, outer =
          inner:narrow(range[1], range[2], range[4]), outer:narrow(range[1], range[3], range[4])
      end
      (toPadded and outer or inner):copy(toPadded and inner or outer)
    end
  end

  function class:updateOutput(input)
    local output, sizes, blocks =
      buffers.like(self, 'output', expect.tensor(self, input)), layout(self, input)
    eachBlock(blocks, input, output:resize(unpack(sizes)):fill(self.value or 0), true)
    return output
  end

  function class:updateGradInput(input, gradOutput)
    local result, sizes, blocks =
      buffers.like(self, 'gradInput', expect.tensor(self, input)), layout(self, input)
    expect.rank(self, gradOutput, #sizes, nil, 'gradOutput')
    for dim, size in ipairs(sizes) do
      expect.size(self, gradOutput, dim, size, 'gradOutput')
    end
    eachBlock(blocks, result:resizeAs(input):zero(), gradOutput, false)
    return result
  end

  return class
end

definePadding('Padding', {
  doc = 'Inserts `|pad|` slices of `value` along `dim`: at the start if `pad` is negative, and at '
    .. 'the end if it is positive. An `index` above 1 moves them that far inwards. If the input '
    .. 'does not have `nInputDim` dimensions, the first is a batch and is not counted.',
  takes = 'dim: count, pad: integer, [nInputDim: count], [value: number = 0], [index: count = 1]',
}, function(self, input)
  local batched = self.nInputDim and input:dim() ~= self.nInputDim
  local dim, sizes =
    expect.dimension(self, input, self.dim + (batched and 1 or 0)), shapes.sizesOf(input)
  local size, count, blocks = sizes[dim], math.abs(self.pad), {}
  local before = self.pad > 0 and size - self.index + 1 or self.index - 1
  expect.that(before >= 0 and before <= size, self, 'input', input, 'a slice %d', self.index - 1)
  blocks[1] = before > 0 and { { dim, 1, 1, before } } or nil
  blocks[#blocks + 1] = before < size and { { dim, before + 1, before + count + 1, size - before } }
    or nil
  sizes[dim] = size + count
  return sizes, blocks
end)

---@class nn.SpatialZeroPadding: nn.Module
local ZeroPadding = definePadding('SpatialZeroPadding', {
  doc = 'Pads each channel with zeros on the left, right, top and bottom. A negative amount '
    .. 'crops.',
  takes = 'pad_l: integer, [pad_r: integer = pad_l], [pad_t: integer = pad_l], [pad_b: integer = pad_l]',
}, function(self, input)
  local rank, sizes, block = expect.rank(self, input, 3, 4), shapes.sizesOf(input), {}
  for i, sides in ipairs({ { self.pad_t, self.pad_b }, { self.pad_l, self.pad_r } }) do
    local dim, before, after = rank - 2 + i, sides[1], sides[2]
    local kept = sizes[dim] + math.min(before, 0) + math.min(after, 0)
    expect.that(
      kept >= 1,
      self,
      'input',
      input,
      'more than %d in dimension %d',
      sizes[dim] - kept,
      dim
    )
    block[i] = { dim, 1 - math.min(before, 0), 1 + math.max(before, 0), kept }
    sizes[dim] = sizes[dim] + before + after
  end
  return sizes, { block }
end)

ZeroPadding.__tostring__ = shapes.describeBorders

---@class nn.Index: nn.Module
local Index = define('Index', {
  doc = 'Takes a table `{tensor, indices}`, and returns the slices of the tensor along '
    .. '`dimension` at those indices.',
  takes = 'dimension: integer',
})

---@param self nn.Module
---@param input any
---@return torch.Tensor source, torch.Tensor selection
local function operands(self, input)
  expect.list(self, input, 2)
  return expect.tensor(self, input[1], 'input[1]'), expect.tensor(self, input[2], 'input[2]')
end

---@param self nn.Index
---@param input any
---@return torch.Tensor source, integer dim, torch.Tensor indices
local function indexing(self, input)
  local source, indices = operands(self, input)
  local dim = expect.dimension(self, source, self.dimension)
  return source,
    dim,
    expect.indices(
      self,
      buffers.scratch(self, 'Long').indices,
      indices,
      source:size(dim),
      'input[2]'
    )
end

function Index:updateOutput(input)
  local source, dim, indices = indexing(self, input)
  return buffers.like(self, 'output', source):index(source, dim, indices)
end

function Index:updateGradInput(input, gradOutput)
  local source, dim, indices = indexing(self, input)
  self.gradInput = nested.zeros(self.gradInput, input, extend.typeOf(source))
  self.gradInput[1]:indexAdd(dim, indices, expect.like(self, gradOutput, self.output))
  return self.gradInput
end

---@class nn.MaskedSelect: nn.Module
local MaskedSelect = define('MaskedSelect', {
  doc = 'Takes a table `{tensor, mask}`, and returns a vector of the elements where the '
    .. 'ByteTensor `mask` is 1.',
})

function MaskedSelect:updateOutput(input)
  local source, mask = operands(self, input)
  return buffers.like(self, 'output', source):maskedSelect(source, mask)
end

function MaskedSelect:updateGradInput(input, gradOutput)
  local _, mask = operands(self, input)
  self.gradInput = nested.zeros(self.gradInput, input)
  if self.output:dim() > 0 then
    self.gradInput[1]:maskedCopy(mask, expect.like(self, gradOutput, self.output))
  end
  return self.gradInput
end
