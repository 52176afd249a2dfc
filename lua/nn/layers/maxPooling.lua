---The greatest element of each window, and putting those back.
local Windows = require('nn.support.Windows')
local buffers = require('nn.support.buffers')
local define = require('nn.support.define')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local kernels = require('nn.support.kernels')
local pooling = require('nn.support.pooling')
local torch = require('torch')

extend.topic('Pooling, padding and resampling')

local SPATIAL, VOLUMETRIC = Windows.SPATIAL, Windows.VOLUMETRIC
local EXTENTS = { 'itime', 'iheight', 'iwidth' }

---@param name string
---@param description nn.Description
---@param windowsFor fun(self: any, input: any): nn.Windows
---@param offsetsFor? fun(self: any, input: torch.Tensor, windows: nn.Windows): torch.Tensor
---@return any class
local function defineMaximum(name, description, windowsFor, offsetsFor)
  description.clears = { 'indices' }
  local class = define(name, description)
  class.empty = class.clearState

  function class:updateOutput(input)
    local output, windows = buffers.result(self, 'output', input), windowsFor(self, input)
    for i, window in ipairs(windows) do
      self[EXTENTS[#EXTENTS - #windows + i]] = window.extent
    end
    local offsets = offsetsFor and offsetsFor(self, input, windows)
    return (
      kernels.maxPool(self, output, buffers.positions(self, 'indices'), input, windows, offsets)
    )
  end

  function class:updateGradInput(input, gradOutput)
    local result, windows = buffers.result(self, 'gradInput', input), windowsFor(self, input)
    windows:expectGradient(input, gradOutput)
    return kernels.unpool(self, result, gradOutput, buffers.positions(self, 'indices'), windows)
  end

  return class
end

for _, row in ipairs({
  {
    'Spatial',
    SPATIAL,
    'kW: count, kH: count, [dW: count = kW], [dH: count = kH], [padW: whole = 0], [padH: whole = 0]',
    '',
  },
  {
    'Volumetric',
    VOLUMETRIC,
    pooling.VOLUMETRIC .. ', [padT: whole = 0], [padW: whole = 0], [padH: whole = 0]',
    ', [dilationT: count = 1]',
  },
}) do
  local family, axes, takes = row[1], row[2], row[3]

  local function windowsFor(self, input)
    return Windows.overPlanes(self, input, #axes):slide(input, axes, true)
  end

  local function start(self)
    self.ceil_mode = self.ceil_mode or false
    self.indices = self.indices or torch.LongTensor()
  end

  local plain = defineMaximum(family .. 'MaxPooling', {
    doc = "Max pooling: the largest element of each window. The `k` arguments are the window's "
      .. 'sizes, `d` the strides and `pad` the padding on each side. A tie goes to the first '
      .. 'element, and a NaN wins. After `ceil()` a last window may lie partly outside the input, '
      .. 'and `floor()` undoes that.',
    takes = takes,
    version = #axes == 3 and 2 or 1,
    init = start,
    restore = start,
  }, windowsFor)
  pooling.addMethods(plain, axes)

  define(family .. 'DilatedMaxPooling', {
    parent = family .. 'MaxPooling',
    doc = 'Max pooling whose windows read elements that lie the given dilations apart.',
    takes = takes .. row[4] .. ', [dilationW: count = 1], [dilationH: count = 1]',
    init = start,
  })

  local Unpooling = define(family .. 'MaxUnpooling', {
    doc = 'Reverses a max pooling layer. It puts each element where the last forward pass of '
      .. '`pooling` found its maximum, and fills the rest with zeros.',
    takes = 'pooling: module',
    init = function(self, source)
      local holds = torch.isTypeOf(source, ('nn.%sMaxPooling'):format(family))
      for _, axis in ipairs(axes) do
        holds = holds and source[axis.size] == source[axis.step]
      end
      expect.that(
        holds,
        self,
        'pooling',
        source,
        'a %sMaxPooling whose steps are its sizes',
        family
      )
    end,
  })

  local function unpooled(self, input)
    local windows, indices =
      Windows.overPlanes(self, input, #axes), buffers.positions(self.pooling, 'indices')
    expect.that(
      indices:isSameSizeAs(input),
      self,
      'input',
      input,
      "the sizes of the pooling's last output"
    )
    for i = 1, #axes do
      windows:add(self.pooling[EXTENTS[#EXTENTS - #axes + i]], input:size(windows.first + i - 1))
    end
    return indices, windows
  end

  function Unpooling:updateOutput(input)
    return kernels.unpool(self, buffers.result(self, 'output', input), input, unpooled(self, input))
  end

  function Unpooling:updateGradInput(input, gradOutput)
    local result, indices, windows = buffers.result(self, 'gradInput', input), unpooled(self, input)
    windows:expectGradient(input, gradOutput, nil, true)
    local places = indices:view(
      -1,
      indices:nElement()
        / input:size(windows.first - 1)
        / (windows.first > 2 and input:size(1) or 1)
    )
    local planes = buffers.contiguous(self, 'gradOutput', gradOutput):view(places:size(1), -1)
    return torch.viewAs(result, torch.gather(result, planes, 2, places), input)
  end

  function Unpooling:__tostring__()
    return ('%s associated to %s'):format(torch.type(self), tostring(self.pooling))
  end
end

defineMaximum('TemporalMaxPooling', {
  doc = 'Max pooling over windows of `kW` frames of an input of `[batch x] frames x features`, '
    .. 'with a stride of `dW`.',
  takes = 'kW: count, [dW: count = kW]',
}, function(self, input)
  local rank = expect.rank(self, input, 2, 3)
  return Windows.from(self, rank - 1)
    :slide(input, Windows.TEMPORAL)
    :add(input:size(rank), input:size(rank), 1)
end)

defineMaximum('SpatialAdaptiveMaxPooling', {
  doc = 'Max pooling to an output that is `W` wide and `H` high, whatever the size of the input.',
  takes = 'W: count, H: count',
}, pooling.adaptiveWindows)

---@param name string
---@param letters string[] The axes, in the order of the input.
---@param order string[] The same, in the order of the arguments.
---@param doc string
local function defineFractional(name, letters, order, doc)
  local sizes, counts = {}, {}
  for i, letter in ipairs(order) do
    sizes[i], counts[i] = ('poolSize%s: count'):format(letter), ('out%s: number'):format(letter)
  end

  local class = defineMaximum(name, {
    doc = doc,
    takes = table.concat(sizes, ', ') .. ', ' .. table.concat(counts, ', '),
    init = function(self)
      for _, letter in ipairs(order) do
        local count = self['out' .. letter]
        expect.that(count > 0, self, 'out' .. letter, count, 'a size, or a ratio below 1')
        if count < 1 then
          self['out' .. letter], self['ratio' .. letter] = nil, count
        end
      end
    end,
  }, function(self, input)
    local windows = Windows.overPlanes(self, input, #letters)
    for i, letter in ipairs(letters) do
      local extent = input:size(windows.first + i - 1)
      local positions = math.floor(self['out' .. letter] or extent * self['ratio' .. letter])
      windows:add(extent, positions, self['poolSize' .. letter])
    end
    return windows
  end, function(self, input, windows)
    local batch, planes = windows.first > 2 and input:size(1) or 1, input:size(windows.first - 1)
    local samples = buffers.like(self, 'randomSamples', input)
    if not self.newRandomPool or samples:nElement() ~= batch * planes * #letters then
      samples:resize(batch, planes, #letters):uniform()
    end
    -- They are drawn for the last dimension first.
    local reversed = buffers.scratch(self, 'Long').reversed:range(#letters, 1, -1)
    return buffers.scratch(self, input).offsets:index(samples, 3, reversed)
  end)

  ---Chooses whether the random regions are kept from one pass to the next.
  function class:fixPoolingRegions(fixed)
    self.newRandomPool = fixed ~= false
    return self
  end

  function class:__tostring__()
    local outputs, windows = {}, {}
    for i, letter in ipairs(order) do
      outputs[i], windows[i] =
        self['out' .. letter] or self['ratio' .. letter], self['poolSize' .. letter]
    end
    return ('%s(%s, %s)'):format(
      torch.type(self),
      table.concat(outputs, 'x'),
      table.concat(windows, ',')
    )
  end
end

defineFractional(
  'SpatialFractionalMaxPooling',
  { 'H', 'W' },
  { 'W', 'H' },
  'Max pooling with windows at random places. `outW` and `outH` are the sizes of the output '
    .. "or, if below 1, its share of the input's sizes. After `fixPoolingRegions()` the windows "
    .. 'stay where they are.'
)

defineFractional(
  'VolumetricFractionalMaxPooling',
  { 'H', 'W', 'T' },
  { 'T', 'W', 'H' },
  'Max pooling with windows at random places, for an input of `[batch x] channels x height '
    .. 'x width x time`. The `out` arguments are the sizes of the output or, if below 1, its '
    .. "share of the input's sizes."
)
