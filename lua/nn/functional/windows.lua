---Convolution and pooling over the last two dimensions, by nn's kernels.
local composing = require('nn.functional.composing')
local declaring = require('nn.functional.declaring')
local extend = require('torch.extend')
local layers = require('nn.support.kernels')

local define = declaring.define

---@param name string
---@param key string
---@param value number|number[]
---@param axis integer
---@param least integer
---@return integer
local function along(name, key, value, axis, least)
  local number = type(value) == 'table' and #value == 2 and value[axis] or value
  local holds = type(number) == 'number' and number >= least and number < 2 ^ 31 and number % 1 == 0
  if not holds then
    local wanted = ('a whole number of %d or more, or { height, width }'):format(least)
    extend.expect(false, name, key, wanted, number)
  end
  return number --[[@as integer]]
end

---@param name string
---@param x torch.Tensor
---@param size number|number[]
---@param options table
---@return nn.Window[]
local function windowsOver(name, x, size, options)
  local windows = {}
  for axis = 1, 2 do
    local window = {
      extent = x:size(axis - 3),
      size = along(name, 'size', size, axis, 1),
      step = along(name, 'stride', options.stride or size, axis, 1),
      padding = along(name, 'padding', options.padding, axis, 0),
      dilation = along(name, 'dilation', options.dilation or 1, axis, 1),
    }
    local least = window.dilation * (window.size - 1) + 1 - 2 * window.padding
    if window.extent < least then
      local wanted = ('a %s of at least %d'):format(axis == 1 and 'height' or 'width', least)
      extend.expect(false, name, 'x', wanted, x)
    end
    window.positions = math.floor((window.extent - least) / window.step) + 1
    windows[axis] = window
  end
  return windows
end

---@param name string
---@param argument string
---@param parameter torch.Tensor
---@param x torch.Tensor
---@return torch.Tensor parameter In the type of `x`.
local function beside(name, argument, parameter, x)
  local own, wanted = extend.typeOf(parameter), extend.typeOf(x)
  if own ~= wanted then
    local holds = extend.typeOf(composing.newWide(parameter)) == wanted
      and parameter:elementSize() == 2
      and assert(own).base ~= 'Short'
    extend.expect(holds, name, argument, 'a ' .. x:type(), parameter)
  end
  return parameter:typeAs(x)
end

define(
  'conv2d',
  'Correlates `... x channels x height x width` with a weight of '
    .. '`outputs x (channels / groups) x height x width`, and adds the bias. The stride, padding and '
    .. 'dilation are each a number or `{ height, width }`.',
  {
    'x: Tensor, weight: AnyTensor, [bias: AnyTensor], [options: { [stride: number|table = 1], '
      .. '[padding: number|table = 0], [dilation: number|table = 1], [groups: count = 1] }]',
    run = function(name, x, weight, bias, options)
      local groups = options.groups
      extend.expect(x:dim() >= 3, name, 'x', '... x channels x height x width', x)
      extend.expect(weight:dim() == 4, name, 'weight', 'outputs x inputs x height x width', weight)
      extend.expect(
        weight:size(1) % groups == 0,
        name,
        'groups',
        'a divisor of the outputs',
        groups
      )
      if x:size(-3) ~= weight:size(2) * groups then
        extend.expect(false, name, 'x', ('%d channels'):format(weight:size(2) * groups), x)
      end
      local windows = windowsOver(name, x, { weight:size(3), weight:size(4) }, options)
      weight, bias = beside(name, 'weight', weight, x), bias and beside(name, 'bias', bias, x)
      if x:dim() <= 4 then
        return layers.convolve(name, x.new(), x, weight, bias, windows, groups)
      end
      local sizes = extend.sizesOf(x)
      local batch = x:contiguous():view(-1, unpack(sizes, #sizes - 2))
      local result = layers.convolve(name, x.new(), batch, weight, bias, windows, groups)
      sizes[#sizes - 2], sizes[#sizes - 1], sizes[#sizes] = unpack(extend.sizesOf(result), 2)
      return result:view(unpack(sizes))
    end,
  }
)

---@param key string
---@param doc string
---@param pool fun(name: string, x: torch.Tensor, windows: nn.Window[]): torch.Tensor
local function definePooling(key, doc, pool)
  define(
    key,
    doc
      .. ' The size, stride and padding are each a number or `{ height, width }`, and the stride is '
      .. 'the size by default.',
    {
      'x: Tensor, size: number|table, [options: { [stride: number|table], [padding: number|table = 0] }]',
      run = function(name, x, size, options)
        extend.expect(x:dim() >= 2, name, 'x', '... x height x width', x)
        local windows = windowsOver(name, x, size, options)
        for _, window in ipairs(windows) do
          local holds = 2 * window.padding <= window.size
          extend.expect(holds, name, 'padding', 'at most half of the size', window.padding)
        end
        return pool(name, x, windows)
      end,
    }
  )
end

definePooling(
  'maxPool2d',
  'Gives the largest element of each window over the last two dimensions.',
  function(name, x, windows)
    return (layers.maxPool(name, x.new(), composing.newBeside(x, 'Long'), x, windows))
  end
)

definePooling(
  'avgPool2d',
  'Gives the mean of each window over the last two dimensions. Padding counts as zeros.',
  function(name, x, windows)
    local rows = layers.resample(name, x.new(), x, x:dim() - 1, 'paddedMean', windows[1], false)
    return layers.resample(name, x.new(), rows, x:dim(), 'paddedMean', windows[2], false)
  end
)
