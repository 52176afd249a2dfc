---Convolutions whose filters join only some planes, or are not shared between positions.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local convolution = require('nn.layers.convolution')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

local SPATIAL = Windows.SPATIAL

---@param count integer
---@param pairAt fun(row: integer): integer, integer
---@return torch.Tensor
local function connections(count, pairAt)
  local rows = torch.Tensor(count, 2)
  for row = 1, count do
    rows[{ row, 1 }], rows[{ row, 2 }] = pairAt(row)
  end
  return rows
end

nn.tables = {}

---A table of connections from every input plane to every output plane.
---@param inputs integer
---@param outputs integer
---@return torch.Tensor
function nn.tables.full(inputs, outputs)
  return connections(inputs * outputs, function(row)
    return (row - 1) % inputs + 1, math.ceil(row / inputs)
  end)
end

---A table of connections from each input plane to the output plane of the same number.
---@param count integer
---@return torch.Tensor
function nn.tables.oneToOne(count)
  return connections(count, function(row)
    return row, row
  end)
end

---A table of connections to each output plane from `fanIn` random input planes.
---@param inputs integer
---@param outputs integer
---@param fanIn integer
---@return torch.Tensor
function nn.tables.random(inputs, outputs, fanIn)
  extend.expect(fanIn <= inputs, 'nn.tables.random', 'fanIn', 'at most the inputs', fanIn)
  local order, used, usable = torch.randperm(inputs), 0, math.floor(inputs / fanIn) * fanIn
  return connections(outputs * fanIn, function(row)
    local from = order[used + 1]
    used = (used + 1) % usable
    order = used == 0 and torch.randperm(inputs) or order
    return from, math.ceil(row / fanIn)
  end)
end

---Each connection is a plane of a grouped convolution, between a gather and a sum.
---@param name string
---@param doc string
---@param transposed boolean
---@return any class
local function defineMap(name, doc, transposed)
  local class = define(name, {
    doc = doc,
    takes = 'connTable: AnyTensor, kW: count, kH: count, [dW: count = 1], [dH: count = 1]',
    init = function(self, table, kW, kH)
      expect.size(self, table, expect.rank(self, table, 2, nil, 'connTable'), 2, 'connTable')
      self.nInputPlane, self.nOutputPlane = table:select(2, 1):max(), table:select(2, 2):max()
      parameters.create(self, 'weight', table:size(1), kH, kW)
      parameters.create(self, 'bias', self.nOutputPlane)
      self:reset()
    end,
  })

  function class:reset(deviation)
    if deviation then
      return parameters.draw(self, deviation, 1)
    end
    local targets, fanIns = self.connTable:select(2, 2):totable(), {}
    for _, to in ipairs(targets) do
      fanIns[to] = (fanIns[to] or 0) + self.kW * self.kH
    end
    for row, to in ipairs(targets) do
      parameters.draw({ weight = self.weight[row] }, nil, fanIns[to])
    end
    for to = 1, self.nOutputPlane do
      parameters.draw({ bias = self.bias:narrow(1, to, 1) }, nil, fanIns[to] or math.huge)
    end
  end

  local function prepare(self, input)
    local windows = transposed and convolution.spreadWindows(self, input, SPATIAL)
      or Windows.overPlanes(self, input, 2):slide(input, SPATIAL)
    local dim, longs = windows.first - 1, buffers.scratch(self, 'Long')
    expect.indices(
      self,
      longs.from,
      self.connTable:select(2, 1),
      input:size(dim),
      "connTable's inputs"
    )
    expect.indices(
      self,
      longs.to,
      self.connTable:select(2, 2),
      self.nOutputPlane,
      "connTable's outputs"
    )
    windows.groups = self.connTable:size(1)
    return windows, dim, longs, buffers.scratch(self, input)
  end

  local function gradientOf(self, input, gradOutput)
    local windows, dim, longs, scratch = prepare(self, input)
    windows:expectGradient(input, gradOutput, self.nOutputPlane, transposed)
    return scratch.ends:index(gradOutput, dim, longs.to), windows, dim, longs, scratch
  end

  function class:updateOutput(input)
    local output, windows, dim, longs, scratch =
      buffers.result(self, 'output', input), prepare(self, input)
    local starts = scratch.starts:index(input, dim, longs.from)
    local sizes =
      shapes.sizesOf(windows:convolve(scratch.ends, starts, self.weight, nil, transposed))
    sizes[dim] = self.nOutputPlane
    output:resize(unpack(sizes)):zero():add(shapes.along(self.bias, dim, #sizes))
    return output:indexAdd(dim, longs.to, scratch.ends)
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local ends, windows, dim, longs, scratch = gradientOf(self, input, gradOutput)
      windows:convolve(scratch.starts, ends, self.weight, nil, not transposed)
      local result = buffers.result(self, 'gradInput', input):resizeAs(input):zero()
      return result:indexAdd(dim, longs.from, scratch.starts)
    end
  end

  function class:accGradParameters(input, gradOutput, scale)
    local ends, windows, dim, longs, scratch = gradientOf(self, input, gradOutput)
    local starts, total =
      scratch.starts:index(input, dim, longs.from),
      buffers.gradient(self, 'gradWeight', self.weight)
    windows:addWeightGradient(total, scale, starts, ends, transposed)
    parameters.addBiasGradient(self, scale, gradOutput, dim)
  end

  return class
end

---@class nn.SpatialConvolutionMap: nn.Module
local Map = defineMap(
  'SpatialConvolutionMap',
  'A 2D convolution that connects only some channels. Each row `(from, to)` of `connTable` '
    .. 'has a filter, and `nn.tables` makes such tables. `decayParameters(decay)` shrinks the '
    .. 'parameters by that fraction.',
  false
)
defineMap(
  'SpatialFullConvolutionMap',
  'A transposed 2D convolution with a filter for each row `(from, to)` of `connTable`.',
  true
)

---Multiplies the weight and the bias by `1 - decay`.
---@param decay number
function Map:decayParameters(decay)
  self.weight:mul(1 - decay)
  self.bias:mul(1 - decay)
end

---@class nn.SpatialConvolutionLocal: nn.Module
local Local = define('SpatialConvolutionLocal', {
  doc = 'A locally connected layer: a 2D convolution with separate filters at each position. The '
    .. 'input must be `iW` wide and `iH` high.',
  takes = 'nInputPlane: count, nOutputPlane: count, iW: count, iH: count, kW: count, kH: count, '
    .. '[dW: count = 1], [dH: count = 1], [padW: whole = 0], [padH: whole = padW]',
  clears = { 'finput', 'fgradInput' },
  init = function(self, inputs, outputs, width, height, kW, kH)
    local sample = torch.Tensor(1):expand(1, height, width)
    local windows = Windows.overPlanes(self, sample, 2):slide(sample, SPATIAL)
    self.oH, self.oW = windows[1].positions, windows[2].positions
    parameters.create(self, 'weight', self.oH, self.oW, outputs, inputs, kH, kW)
    parameters.create(self, 'bias', outputs, self.oH, self.oW)
    self:reset()
  end,
})

function Local:reset(deviation)
  parameters.draw(self, deviation, self.kW * self.kH * self.nInputPlane)
end

---Views of a padded batch of zeros: where the input goes, and positions x batch x window.
---@param self nn.SpatialConvolutionLocal
---@param input any
---@return torch.Tensor inside, torch.Tensor windows, table scratch
local function padded(self, input)
  local rank, scratch = expect.rank(self, input, 3, 4), buffers.scratch(self, input)
  for dim, size in ipairs({ self.nInputPlane, self.iH, self.iW }) do
    expect.size(self, input, rank - 3 + dim, size)
  end
  local batch = rank == 4 and input:size(1) or 1
  local whole =
    scratch.padded:resize(batch, self.nInputPlane, self.iH + 2 * self.padH, self.iW + 2 * self.padW)
  local windows = whole:zero():unfold(3, self.kH, self.dH):unfold(4, self.kW, self.dW)
  return whole:narrow(3, self.padH + 1, self.iH):narrow(4, self.padW + 1, self.iW),
    windows:permute(3, 4, 1, 2, 5, 6),
    scratch
end

---@param self nn.SpatialConvolutionLocal
---@param input any
---@return torch.Tensor patches, table scratch Positions x batch x window.
local function patchesOf(self, input)
  local inside, windows, scratch = padded(self, input)
  inside:copy(input)
  return scratch.patches
    :resize(self.oH * self.oW, inside:size(1), inside:size(2) * self.kH * self.kW)
    :copy(windows),
    scratch
end

---@param self nn.SpatialConvolutionLocal
---@param weight torch.Tensor
---@return torch.Tensor
local function byPosition(self, weight)
  return weight:view(self.oH * self.oW, self.nOutputPlane, -1)
end

---@param self nn.SpatialConvolutionLocal
---@param input torch.Tensor
---@param gradOutput any
---@return torch.Tensor gradient Positions x batch x planes.
local function localGradient(self, input, gradOutput)
  Windows.overPlanes(self, input, 2)
    :slide(input, SPATIAL)
    :expectGradient(input, gradOutput, self.nOutputPlane)
  return buffers
    .contiguous(self, 'gradOutput', gradOutput)
    :view(-1, self.nOutputPlane, self.oH * self.oW)
    :permute(3, 1, 2)
end

function Local:updateOutput(input)
  local output, patches, scratch = buffers.result(self, 'output', input), patchesOf(self, input)
  scratch.products:bmm(patches, byPosition(self, self.weight):transpose(2, 3))
  output
    :resize(patches:size(2), self.nOutputPlane, self.oH, self.oW)
    :copy(scratch.products:permute(2, 3, 1))
  return input:dim() == 4 and output:add(self.bias)
    or torch.viewAs(output, output:add(self.bias), self.bias)
end

function Local:updateGradInput(input, gradOutput)
  if self.gradInput then
    local result, inside, windows, scratch =
      buffers.result(self, 'gradInput', input), padded(self, input)
    -- The windows overlap, and adding into them accumulates.
    windows:add(
      scratch.patches:bmm(localGradient(self, input, gradOutput), byPosition(self, self.weight))
    )
    return result:resizeAs(input):copy(inside)
  end
end

function Local:accGradParameters(input, gradOutput, scale)
  local patches, scratch = patchesOf(self, input)
  local gradient = localGradient(self, input, gradOutput)
  local total = byPosition(self, buffers.gradient(self, 'gradWeight', self.weight))
  total:baddbmm(scale or 1, gradient:transpose(2, 3), patches)
  local sums = torch.sum(scratch.sums, gradient, 2):transpose(1, 3)
  buffers.gradient(self, 'gradBias', self.bias):add(scale or 1, sums)
end

function Local:__tostring__()
  local geometry = convolution.geometryText(self, SPATIAL)
  return ('%s(%d -> %d, %dx%d, %s)'):format(
    torch.type(self),
    self.nInputPlane,
    self.nOutputPlane,
    self.iW,
    self.iH,
    geometry
  )
end
