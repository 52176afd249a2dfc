---Pooling that is built on the sum of each window.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local formulas = require('nn.support.formulas')
local kernels = require('nn.support.kernels')
local nn = require('nn.public')
local parameters = require('nn.support.parameters')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param name string
---@param description nn.Description
---@param windowsFor fun(self: any, input: any): nn.Windows, integer The windows, and the planes' dimension.
local function defineSubSampling(name, description, windowsFor)
  ---@param self nn.Layer
  description.init = function(self, planes)
    parameters.create(self, 'weight', planes)
    parameters.create(self, 'bias', planes)
    self:reset()
  end
  local class = define(name, description)

  function class:reset(deviation)
    parameters.draw(self, deviation, self.kW * (self.kH or 1))
  end

  local function prepare(self, input)
    local windows, dim = windowsFor(self, input)
    expect.size(self, input, dim, self.weight:nElement())
    return windows, dim, buffers.scratch(self, input).sums
  end

  function class:updateOutput(input)
    local output, windows, dim = buffers.result(self, 'output', input), prepare(self, input)
    windows:resample(output, input, 'sum'):cmul(shapes.along(self.weight, dim, input:dim()))
    return output:add(shapes.along(self.bias, dim, input:dim()))
  end

  function class:updateGradInput(input, gradOutput)
    local result, windows, dim, sums =
      buffers.result(self, 'gradInput', input), prepare(self, input)
    sums:cmul(
      windows:expectGradient(input, gradOutput),
      shapes.along(self.weight, dim, input:dim())
    )
    return windows:resample(result, sums, 'sum', true)
  end

  function class:accGradParameters(input, gradOutput, scale)
    local windows, dim, sums = prepare(self, input)
    windows:resample(sums, input, 'sum'):cmul(windows:expectGradient(input, gradOutput))
    kernels.addSliceSums(
      self,
      buffers.gradient(self, 'gradWeight', self.weight),
      scale or 1,
      sums,
      dim
    )
    parameters.addBiasGradient(self, scale, gradOutput, dim)
  end
end

defineSubSampling('SpatialSubSampling', {
  doc = 'Sums each window of `kW x kH` pixels, and applies a learned weight and bias for each '
    .. 'channel.',
  takes = 'nInputPlane: count, kW: count, kH: count, [dW: count = 1], [dH: count = 1]',
}, function(self, input)
  local windows = Windows.overPlanes(self, input, 2):slide(input, Windows.SPATIAL)
  return windows, windows.first - 1
end)

defineSubSampling('TemporalSubSampling', {
  doc = 'Sums each window of `kW` frames, and applies a learned weight and bias for each feature.',
  takes = 'inputFrameSize: count, kW: count, [dW: count = 1]',
}, function(self, input)
  local rank = expect.rank(self, input, 2, 3)
  return Windows.from(self, rank - 1):slide(input, Windows.TEMPORAL), rank
end)

define('SpatialLPPooling', {
  parent = 'Sequential',
  doc = 'Pools each window of `kW x kH` pixels to `sum(x ^ pnorm) ^ (1 / pnorm)`.',
  takes = 'nInputPlane: count, local pnorm: number, kW: count, kH: count, [dW: count = kW], [dH: count = kH]',
  init = function(self, _, power, kW, kH, dW, dH)
    self:add(power == 2 and nn.Square() or nn.Power(power))
    self:add(nn.SpatialAveragePooling(kW, kH, dW, dH)):add(nn.MulConstant(kW * kH))
    self:add(power == 2 and nn.Sqrt() or nn.Power(1 / power))
  end,
})

---@class nn.FeatureLPPooling: nn.Module
local Features = define('FeatureLPPooling', {
  doc = 'Pools each window of `width` features to `sum(x ^ power) ^ (1 / power)`. The features '
    .. 'lie along dimension 1, or dimension 2 with `batch_mode`.',
  takes = 'width: count, stride: count, power: number, [batch_mode: flag = false]',
})

---@param self nn.FeatureLPPooling
---@param input any
---@return nn.Windows
local function featureWindows(self, input)
  local dim = expect.dimension(self, input, self.batch_mode and 2 or 1)
  local extent = input:size(dim)
  expect.that(extent >= self.width, self, 'input', input, 'at least %d features', self.width)
  return Windows.from(self, dim)
    :add(extent, math.floor((extent - self.width) / self.stride) + 1, self.width, self.stride)
end

function Features:updateOutput(input)
  local output, powers = buffers.result(self, 'output', input), buffers.scratch(self, input).powers
  featureWindows(self, input):resample(output, powers:pow(input, self.power), 'sum')
  return output:pow(1 / self.power)
end

function Features:updateGradInput(input, gradOutput)
  local result, scratch = buffers.result(self, 'gradInput', input), buffers.scratch(self, input)
  local gradient, root = expect.like(self, gradOutput, self.output), 1 / self.power
  local windows = featureWindows(self, input)
  local sums = windows:resample(scratch.sums, scratch.powers:pow(input, self.power), 'sum')
  formulas.power_gradient(self, sums, gradient, sums, nil, root)
  windows:resample(result, sums, 'sum', true)
  return formulas.power_gradient(self, result, result, input, nil, self.power)
end

function Features:__tostring__()
  return ('%s(%d, %d, %g)'):format(torch.type(self), self.width, self.stride, self.power)
end
