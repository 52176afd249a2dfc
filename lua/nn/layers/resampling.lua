---Layers that are fixed linear maps along each dimension: averages, borders and upsampling.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local pooling = require('nn.support.pooling')
local shapes = require('nn.support.shapes')
local torch = require('torch')

---@param name string
---@param description nn.Description
---@param mapFor fun(self: any, input: any): nn.Windows, string, number? The windows, the mode of resampling, and a gain.
---@return any class
local function defineResampling(name, description, mapFor)
  local class = define(name, description)

  function class:updateOutput(input)
    local output, windows, resampling, gain =
      buffers.result(self, 'output', input), mapFor(self, input)
    windows:resample(output, input, resampling)
    return gain and output:mul(gain) or output
  end

  function class:updateGradInput(input, gradOutput)
    if self.gradInput then
      local result, windows, resampling, gain =
        buffers.result(self, 'gradInput', input), mapFor(self, input)
      windows:resample(result, windows:expectGradient(input, gradOutput), resampling, true)
      return gain and result:mul(gain) or result
    end
  end

  return class
end

---@param axes nn.Axis[]
---@return fun(self: any, input: any): nn.Windows, string, number?
local function averaging(axes)
  return function(self, input)
    return Windows.overPlanes(self, input, #axes):slide(input, axes, true),
      self.count_include_pad == false and 'mean' or 'paddedMean',
      #axes == 2 and not self.divide and self.kW * self.kH or nil
  end
end

---@class nn.SpatialAveragePooling: nn.Module
local Average = defineResampling('SpatialAveragePooling', {
  doc = 'The mean of each window of `kW x kH` pixels. The strides `dW` and `dH` are 1 by default. '
    .. 'Padding counts as zeros, until `setCountExcludePad()`, and `setCountIncludePad()` undoes '
    .. 'that. After `ceil()` a last window may lie partly outside the input, and `floor()` '
    .. 'undoes that.',
  takes = 'kW: count, kH: count, [dW: count = 1], [dH: count = 1], [padW: whole = 0], [padH: whole = 0]',
  init = function(self)
    self.ceil_mode, self.count_include_pad, self.divide = false, true, true
  end,
}, averaging(Windows.SPATIAL))
pooling.addMethods(Average, Windows.SPATIAL)

for method, counts in pairs({ setCountIncludePad = true, setCountExcludePad = false }) do
  ---Chooses whether padding counts towards the divisor, and returns the layer.
  Average[method] = function(self)
    self.count_include_pad = counts
    return self
  end
end

pooling.addMethods(
  defineResampling('VolumetricAveragePooling', {
    doc = 'The mean of each window of an input of `[batch x] channels x time x height x width`.',
    takes = pooling.VOLUMETRIC,
  }, averaging(Windows.VOLUMETRIC)),
  Windows.VOLUMETRIC
)

defineResampling('SpatialAdaptiveAveragePooling', {
  doc = 'Average pooling to an output that is `W` wide and `H` high, whatever the size of the '
    .. 'input.',
  takes = 'W: count, H: count',
}, function(self, input)
  return pooling.adaptiveWindows(self, input), 'mean'
end)

---@param resampling string
---@param ... string The fields for before and after each dimension.
---@return fun(self: any, input: any): nn.Windows, string
local function bordering(resampling, ...)
  local sides = { ... }
  return function(self, input)
    local windows = Windows.overPlanes(self, input, #sides / 2)
    for i = 1, #sides, 2 do
      local dim, before, after = windows.first + #windows, self[sides[i]], self[sides[i + 1]]
      local extent = input:size(dim)
      expect.that(
        extent + before + after >= 1,
        self,
        'input',
        input,
        'more than %d in dimension %d',
        -before - after,
        dim
      )
      windows:add(extent, extent + before + after, 1, 1, before)
    end
    return windows, resampling
  end
end

for name, row in pairs({
  SpatialReflectionPadding = {
    'reflect',
    'Pads the left, right, top and bottom with a mirror image that does not repeat the edge.',
  },
  SpatialReplicationPadding = {
    'replicate',
    'Pads the left, right, top and bottom by repeating the edge.',
  },
}) do
  defineResampling(name, {
    doc = row[2] .. ' A negative amount crops.',
    takes = 'pad_l: integer, [pad_r: integer = pad_l], [pad_t: integer = pad_l], [pad_b: integer = pad_l]',
  }, bordering(row[1], 'pad_t', 'pad_b', 'pad_l', 'pad_r')).__tostring__ =
    shapes.describeBorders
end

---@class nn.VolumetricReplicationPadding: nn.Module
local Replication = defineResampling('VolumetricReplicationPadding', {
  doc = 'Pads the six sides of a volume by repeating the edge. A negative amount crops.',
  takes = 'pleft: integer, [pright: integer = pleft], [ptop: integer = pleft], [pbottom: integer = pleft], '
    .. '[pfront: integer = pleft], [pback: integer = pleft]',
}, bordering('replicate', 'pfront', 'pback', 'ptop', 'pbottom', 'pleft', 'pright'))

function Replication:__tostring__()
  local format = '%s(left=%d, right=%d, top=%d, bottom=%d, front=%d, back=%d)'
  return format:format(
    torch.type(self),
    self.pleft,
    self.pright,
    self.ptop,
    self.pbottom,
    self.pfront,
    self.pback
  )
end

local SIZES = { 'odepth', 'oheight', 'owidth' }

---@param self nn.Module
---@param scale any A factor, or a table of sizes.
local function takeScale(self, scale)
  if type(scale) == 'table' then
    self.odepth, self.oheight, self.owidth = scale.odepth, scale.oheight, scale.owidth
  else
    local holds = tonumber(scale) and scale + 0 >= 1 and scale % 1 == 0
    self.scale_factor =
      tonumber(expect.that(holds, self, 'scale', scale, 'a whole number of 1 or more'))
  end
end

---@param self nn.Module
---@param input any
---@param axes integer
---@return nn.Windows
local function enlarging(self, input, axes)
  local windows = Windows.overPlanes(self, input, axes)
  for i = 1, axes do
    local extent, key = input:size(windows.first + i - 1), SIZES[#SIZES - axes + i]
    local size = self.scale_factor and extent * self.scale_factor or self[key]
    windows:add(extent, expect.that(type(size) == 'number', self, key, size, 'a size'))
  end
  return windows
end

defineResampling('SpatialUpSamplingNearest', {
  doc = 'Enlarges each channel `scale` times in height and width, by repeating each pixel.',
  takes = 'local scale: number',
  init = takeScale,
}, function(self, input)
  return enlarging(self, input, 2), 'nearest'
end)

---@class nn.SpatialUpSamplingBilinear: nn.Module
local Bilinear = defineResampling('SpatialUpSamplingBilinear', {
  doc = 'Resizes each channel by bilinear interpolation, with the corner pixels aligned. `scale` '
    .. 'is a whole factor, or a table `{ owidth = , oheight = }`.',
  takes = 'local scale: number|table',
  init = takeScale,
}, function(self, input)
  return enlarging(self, input, 2), 'linear'
end)

function Bilinear:__tostring__()
  return ('%s(%s)'):format(
    torch.type(self),
    self.scale_factor or self.oheight .. ', ' .. self.owidth
  )
end

local MODES = { nearest = 'nearest', linear = 'linear', bilinear = 'linear', trilinear = 'linear' }

---@class nn.UpSampling: nn.Module
local UpSampling = defineResampling('UpSampling', {
  doc = "Enlarges a 4D or 5D batch by a whole factor, in the mode `'nearest'` or `'linear'`. In "
    .. 'the linear mode, `scale` may also be a table `{ odepth = , owidth = , oheight = }`.',
  takes = "local scale: number|table, [mode: string = 'nearest']",
  init = function(self, scale, mode)
    takeScale(self, scale)
    self.mode = MODES[mode:lower()]
    local holds = self.mode == 'linear' or (self.mode and self.scale_factor)
    expect.that(holds, self, 'mode', mode, "'linear', or with a factor 'nearest'")
  end,
}, function(self, input)
  local windows = enlarging(self, input, expect.rank(self, input, 4, 5) - 2)
  return windows, self.mode == 'nearest' and 'nearest' or 'linear'
end)

function UpSampling:__tostring__()
  local sizes = self.scale_factor and self.scale_factor .. 'x'
    or (self.odepth and self.odepth .. 'x' or '') .. self.oheight .. 'x' .. self.owidth
  return ('%s(%s, %s)'):format(torch.type(self), sizes, self.mode)
end
