---Convolutions in one, two and three dimensions. They are correlations: no filter is flipped.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

extend.topic('Convolution')

local TEMPORAL, SPATIAL, VOLUMETRIC = Windows.TEMPORAL, Windows.SPATIAL, Windows.VOLUMETRIC

---@class nn.Convolution: nn.Description
---@field axes nn.Axis[]
---@field transposed? boolean It goes from the windows' positions to their extents.
---@field planes? fun(self: any): integer, integer, integer Those of the input and the output, and the groups.
---@field filters? fun(self: any, weight: torch.Tensor): torch.Tensor A view in the kernel's order.
---@field biases? fun(self: any, bias: torch.Tensor): torch.Tensor The same.
---@field planesLast? fun(self: any): any Whether a sample is frames x planes.
---@field weightSizes fun(self: any, ...: integer): integer[] From the windows' sizes.
---@field text? fun(self: any): string

---@param self nn.Module
---@return integer inputs, integer outputs, integer groups
local function planesOf(self)
  return self.nInputPlane, self.nOutputPlane, self.groups or 1
end

---@param _ nn.Module
---@param tensor torch.Tensor
---@return torch.Tensor
local function asItIs(_, tensor)
  return tensor
end

---The windows that a transposed convolution's input came from.
---@param self nn.Module
---@param input torch.Tensor
---@param axes nn.Axis[]
---@param model? torch.Tensor Its sizes choose among those that give the same positions.
---@return nn.Windows
local function spreadWindows(self, input, axes, model)
  local windows = Windows.overPlanes(self, input, #axes)
  for i, axis in ipairs(axes) do
    local size, step, padding = Windows.read(self, axis)
    local positions, adjustment = input:size(windows.first + i - 1), self[axis.adjustment] or 0
    if model then
      expect.rank(self, model, #axes, math.huge, 'input[2]')
      adjustment = (model:size(model:dim() - #axes + i) + 2 * padding - size) % step
    end
    local extent = (positions - 1) * step - 2 * padding + size + adjustment
    expect.that(extent >= 1, self, 'input', input, 'one that outgrows the padding')
    windows:add(extent, positions, size, step, padding)
  end
  return windows
end

---@param self nn.Module
---@param axes nn.Axis[]
---@return string
local function geometryText(self, axes)
  local text = Windows.describe(self, axes, 'size', 'x', 1)
  local steps, strided = Windows.describe(self, axes, 'step', ',', 1)
  local paddings, padded = Windows.describe(self, axes, 'padding', ',', 0)
  local adjustments, adjusted = Windows.describe(self, axes, 'adjustment', ',', 0)
  text = text
    .. ((strided or padded) and ', ' .. steps or '')
    .. (padded and ', ' .. paddings or '')
  text = text .. (adjusted and ', ' .. adjustments or '')
  return self.dilationW and text .. ', ' .. Windows.describe(self, axes, 'dilation', ',', 1) or text
end

---@param class torch.Class
---@param row nn.Convolution
local function addPasses(class, row)
  local axes, transposed, planes = row.axes, row.transposed or false, row.planes or planesOf
  local filters, biases = row.filters or asItIs, row.biases or asItIs

  local function planesFirst(self, tensor)
    local turned = row.planesLast
      and row.planesLast(self)
      and torch.isTensor(tensor)
      and tensor:dim() > 1
    return turned and tensor:transpose(tensor:dim() - 1, tensor:dim()) or tensor
  end

  local function prepare(self, input)
    local model = transposed and type(input) == 'table' and input[2] or nil
    local source = model and input[1] or input
    local inputs, outputs, groups = planes(self)
    local rank = expect.rank(self, source, #axes + 1, #axes + 2)
    expect.size(
      self,
      source,
      row.planesLast and row.planesLast(self) and rank or rank - #axes,
      inputs
    )
    source = planesFirst(self, source)
    local windows = transposed and spreadWindows(self, source, axes, model)
      or Windows.overPlanes(self, source, #axes):slide(source, axes)
    windows.groups = groups
    return source, windows, outputs
  end

  local function gradientOf(self, source, windows, outputs, gradOutput)
    return windows:expectGradient(source, planesFirst(self, gradOutput), outputs, transposed)
  end

  ---Runs the kernel into `result`, whose layout has the planes last if the layer's has.
  local function convolve(self, result, source, bias, windows, backwards)
    local weight = filters(self, expect.tensor(self, self.weight, 'weight'))
    if not (row.planesLast and row.planesLast(self)) then
      return windows:convolve(result, source, weight, bias, backwards)
    end
    local work =
      windows:convolve(buffers.scratch(self, result).work, source, weight, bias, backwards)
    return buffers.assign(result, planesFirst(self, work))
  end

  function class:updateOutput(input)
    local source, windows = prepare(self, input)
    local bias = self.bias and biases(self, expect.tensor(self, self.bias, 'bias')) or nil
    return convolve(self, buffers.result(self, 'output', source), source, bias, windows, transposed)
  end

  function class:updateGradInput(input, gradOutput)
    if not self.gradInput then
      return nil
    end
    local source, windows, outputs = prepare(self, input)
    local gradient, result = gradientOf(self, source, windows, outputs, gradOutput), nil
    if type(input) == 'table' then
      local results = buffers.list(self, 'gradInput', 2)
      -- Only the sizes of the second entry count, so its gradient is one zero, repeated.
      local zero = buffers.scratch(self, source).zero:resize(1):zero()
      result = buffers.like(results, 1, source)
      buffers.like(results, 2, source):set(zero:expand(unpack(shapes.sizesOf(input[2]))))
    end
    convolve(
      self,
      result or buffers.result(self, 'gradInput', source),
      gradient,
      nil,
      windows,
      not transposed
    )
    return self.gradInput
  end

  function class:accGradParameters(input, gradOutput, scale)
    local source, windows, outputs = prepare(self, input)
    local gradient = gradientOf(self, source, windows, outputs, gradOutput)
    local total = filters(self, buffers.gradient(self, 'gradWeight', self.weight))
    windows:addWeightGradient(total, scale, source, gradient, transposed)
    if self.bias then
      total = biases(self, buffers.gradient(self, 'gradBias', self.bias))
      kernels.addSliceSums(self, total, scale or 1, gradient, windows.first - 1)
    end
  end
end

---@param name string
---@param row nn.Convolution
---@return any class
local function convolution(name, row)
  local axes, planes = row.axes, row.planes or planesOf

  local function sizesOf(self)
    local sizes, count = {}, 1
    for i, axis in ipairs(axes) do
      sizes[i], count = self[axis.size], count * self[axis.size]
    end
    return sizes, count
  end

  row.clears = { 'finput', 'fgradInput', '_input', '_gradOutput' }
  ---@param self nn.Layer
  row.init = function(self)
    for _, axis in ipairs(axes) do
      local adjustment, step = self[axis.adjustment] or 0, self[axis.step]
      expect.that(
        adjustment < step,
        self,
        axis.adjustment,
        adjustment,
        'less than the step of %d',
        step
      )
    end
    parameters.create(self, 'weight', unpack(row.weightSizes(self, unpack((sizesOf(self))))))
    parameters.create(self, 'bias', (select(2, planes(self))))
    if row.biases then
      parameters.create(self, 'bias', self.nOutputPlane, self.nInputPlane)
    end
    self:reset()
  end
  local class = define(name, row)
  addPasses(class, row)
  class.noBias = parameters.noBias

  function class:reset(deviation)
    parameters.draw(self, deviation, planes(self) * select(2, sizesOf(self)))
  end

  class.__tostring__ = row.text
    or function(self)
      local bias = (self.bias or #axes == 3 and not row.transposed) and '' or ' without bias'
      local format = '%s(%d -> %d, %s)%s'
      return format:format(
        torch.type(self),
        self.nInputPlane,
        self.nOutputPlane,
        geometryText(self, axes),
        bias
      )
    end
  return class
end

---@param self nn.Module
---@param ... integer
---@return integer[]
local function bank(self, ...)
  return { self.nOutputPlane, self.nInputPlane, ... }
end

---@param self nn.Module
---@param ... integer
---@return integer[]
local function transposedBank(self, ...)
  return { self.nInputPlane, self.nOutputPlane, ... }
end

---@param self nn.Module
---@param height integer
---@param width integer
---@return integer[]
local function flatBank(self, height, width)
  return { self.nOutputPlane, self.nInputPlane * height * width }
end

---@param self nn.Module
local function splitPadding(self)
  if self.padding then
    self.padW, self.padH, self.padding = self.padding, self.padding, nil
  end
end

local PLANES = 'nInputPlane: count, nOutputPlane: count, '
local SLIDING = PLANES
  .. 'kW: count, kH: count, [dW: count = 1], [dH: count = 1], [padW: whole = 0], '
local SLIDING_3D = PLANES
  .. 'kT: count, kW: count, kH: count, [dT: count = 1], [dW: count = 1], [dH: count = 1], [padT: whole = 0], '

convolution('SpatialConvolution', {
  doc = 'A 2D convolution of an input of `[batch x] channels x height x width`. The filters are '
    .. '`kW` wide and `kH` high, the strides are `dW` and `dH`, and `padW` and `padH` zeros are '
    .. 'added on each side. `noBias()` removes the bias.',
  takes = SLIDING .. '[padH: whole = padW]',
  axes = SPATIAL,
  weightSizes = bank,
  restore = function(self)
    splitPadding(self)
    for _, key in ipairs({ 'weight', 'gradWeight' }) do
      local tensor = self[key]
      if torch.isTensor(tensor) and tensor:dim() == 2 and tensor:isContiguous() then
        torch.view(tensor, tensor, self.nOutputPlane, -1, self.kH, self.kW)
      end
    end
  end,
})

convolution('SpatialConvolutionMM', {
  doc = 'A 2D convolution like `nn.SpatialConvolution`, whose weight is stored as a matrix with a '
    .. 'row for each output channel.',
  takes = SLIDING .. '[padH: whole = padW]',
  axes = SPATIAL,
  weightSizes = flatBank,
  restore = splitPadding,
})

convolution('SpatialDilatedConvolution', {
  parent = 'SpatialConvolution',
  doc = 'A 2D convolution whose filters read elements that are `dilationW` and `dilationH` apart.',
  takes = SLIDING .. '[padH: whole = padW], [dilationW: count = 1], [dilationH: count = 1]',
  axes = SPATIAL,
  weightSizes = bank,
})

convolution('SpatialFullConvolution', {
  doc = 'A transposed 2D convolution, which enlarges its input. Each size becomes `(size - 1) * d '
    .. '- 2 * pad + k + adj`. If the input is a table `{input, model}`, `adjW` and `adjH` are '
    .. 'chosen to match the height and width of the tensor `model`.',
  takes = SLIDING .. '[padH: whole = 0], [adjW: whole = 0], [adjH: whole = 0]',
  axes = SPATIAL,
  transposed = true,
  weightSizes = transposedBank,
})

convolution('SpatialDepthWiseConvolution', {
  doc = 'A depthwise 2D convolution. Each input channel has `nOutputPlane` filters of its own, so '
    .. 'the output has `nInputPlane * nOutputPlane` channels.',
  takes = SLIDING .. '[padH: whole = padW]',
  axes = SPATIAL,
  weightSizes = flatBank,
  planes = function(self)
    return self.nInputPlane, self.nInputPlane * self.nOutputPlane, self.nInputPlane
  end,
  filters = function(self, weight)
    return torch
      .view(weight, weight, self.nOutputPlane, self.nInputPlane, self.kH, self.kW)
      :transpose(1, 2)
  end,
  biases = function(_, bias)
    return bias:t()
  end,
})

convolution('VolumetricConvolution', {
  doc = 'A 3D convolution of an input of `[batch x] channels x time x height x width`. The `k` '
    .. "arguments are the filters' sizes, `d` the strides and `pad` the zeros on each side.",
  takes = SLIDING_3D .. '[padW: whole = padT], [padH: whole = padW]',
  axes = VOLUMETRIC,
  weightSizes = bank,
})

convolution('VolumetricDilatedConvolution', {
  parent = 'VolumetricConvolution',
  doc = 'A 3D convolution whose filters read elements that are `dilationT`, `dilationW` and '
    .. '`dilationH` apart.',
  takes = SLIDING_3D
    .. '[padW: whole = padT], [padH: whole = padW], [dilationT: count = 1], [dilationW: count = 1], [dilationH: count = 1]',
  axes = VOLUMETRIC,
  weightSizes = bank,
})

convolution('VolumetricFullConvolution', {
  doc = 'A transposed 3D convolution, which enlarges its input. Each size becomes `(size - 1) * d '
    .. '- 2 * pad + k + adj`.',
  takes = SLIDING_3D
    .. '[padW: whole = 0], [padH: whole = 0], [adjT: whole = 0], [adjW: whole = 0], [adjH: whole = 0]',
  axes = VOLUMETRIC,
  transposed = true,
  weightSizes = transposedBank,
  restore = function(self)
    if self.pW and not self.adjW then
      self.padT, self.padW, self.padH, self.pT, self.pW, self.pH =
        self.pT, self.pW, self.pH, nil, nil, nil
      for _, key in ipairs({ 'weight', 'gradWeight' }) do
        self[key] = self[key] and self[key]:transpose(1, 2):contiguous()
      end
    end
  end,
})

---@class nn.TemporalConvolution: nn.Module
local TemporalConvolution = convolution('TemporalConvolution', {
  doc = 'A 1D convolution along the frames of an input of `[batch x] frames x features`. Each '
    .. 'filter covers `kW` frames, and the stride is `dW`.',
  takes = 'inputFrameSize: count, outputFrameSize: count, kW: count, [dW: count = 1]',
  axes = TEMPORAL,
  text = torch.type,
  planesLast = function()
    return true
  end,
  planes = function(self)
    return self.inputFrameSize, self.outputFrameSize, 1
  end,
  weightSizes = function(self, width)
    return { self.outputFrameSize, self.inputFrameSize * width }
  end,
  filters = function(self, weight)
    return weight:view(self.outputFrameSize, self.kW, self.inputFrameSize):transpose(2, 3)
  end,
  restore = function(self)
    -- cudnn's was a 2D convolution, in which the frames were the height.
    if self.padH and self.kH then
      self.kW, self.dW, self.padW, self.kH, self.dH, self.padH =
        self.kH, self.dH, self.padH, nil, nil, nil
    elseif self.padH then
      self.padW, self.padH = self.padH, nil
    end
  end,
})
TemporalConvolution.sharedAccUpdateGradParameters =
  TemporalConvolution.defaultAccUpdateGradParameters

convolution('TemporalRowConvolution', {
  doc = 'A 1D convolution in which each feature has a filter of its own. A sample is `frames x '
    .. 'features`, or `features x frames` with `featFirst`.',
  takes = 'inputFrameSize: count, kW: count, [dW: count = 1], [featFirst: flag = false]',
  axes = TEMPORAL,
  planesLast = function(self)
    return not self.featFirst
  end,
  planes = function(self)
    return self.inputFrameSize, self.inputFrameSize, self.inputFrameSize
  end,
  weightSizes = function(self, width)
    return { self.inputFrameSize, 1, width }
  end,
  text = function(self)
    local step, bias = self.dW ~= 1 and ', ' .. self.dW or '', self.bias and '' or ' without bias'
    return ('%s(%d, %d%s)%s'):format(torch.type(self), self.inputFrameSize, self.kW, step, bias)
  end,
})

return { geometryText = geometryText, spreadWindows = spreadWindows }
