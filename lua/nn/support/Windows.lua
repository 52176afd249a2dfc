---How a layer's windows move over some neighbouring dimensions of its input.
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local kernels = require('nn.support.kernels')

---@class nn.Windows
---@field layer nn.Layer
---@field first integer The dimension of the first window.
---@field groups integer For a convolution.
---@field [integer] nn.Window
local Windows = {}
Windows.__index = Windows

---@class nn.Axis The names of a layer's fields for one dimension.
---@field size string
---@field step string
---@field padding string
---@field dilation string
---@field adjustment string

---@param ... string
---@return nn.Axis[]
local function axesNamed(...)
  local axes = {}
  for i, letter in ipairs({ ... }) do
    axes[i] = {
      size = 'k' .. letter,
      step = 'd' .. letter,
      padding = 'pad' .. letter,
      dilation = 'dilation' .. letter,
      adjustment = 'adj' .. letter,
    }
  end
  return axes
end

Windows.TEMPORAL = axesNamed('W')
Windows.SPATIAL = axesNamed('H', 'W')
Windows.VOLUMETRIC = axesNamed('T', 'H', 'W')

---@param layer nn.Layer
---@param first integer
---@return nn.Windows
function Windows.from(layer, first)
  return setmetatable({ layer = layer, first = first, groups = 1 }, Windows)
end

---For the last `count` dimensions of [batch x] planes x those.
---@param layer nn.Layer
---@param input any
---@param count integer
---@return nn.Windows
function Windows.overPlanes(layer, input, count)
  return Windows.from(layer, expect.rank(layer, input, count + 1, count + 2) - count + 1)
end

---@param extent integer
---@param positions integer
---@param size? integer Without one, the windows adapt to the positions.
---@param step? integer
---@param padding? integer
---@param dilation? integer
---@return nn.Windows
function Windows:add(extent, positions, size, step, padding, dilation)
  self[#self + 1] = {
    extent = extent,
    positions = positions,
    size = size or 0,
    step = step or 1,
    padding = padding or 0,
    dilation = dilation or 1,
  }
  return self
end

---@param layer nn.Layer
---@param key string
---@param least integer
---@param default? integer
---@return integer
local function field(layer, key, least, default)
  local value = layer[key] or default
  local holds = type(value) == 'number' and value >= least and value < 2 ^ 31
  return math.floor(expect.that(holds, layer, key, value, 'a whole number of %d or more', least))
end

---@param layer nn.Layer
---@param axis nn.Axis
---@return integer size, integer step, integer padding, integer dilation
function Windows.read(layer, axis)
  return field(layer, axis.size, 1),
    field(layer, axis.step, 1, 1),
    field(layer, axis.padding, 0, 0),
    field(layer, axis.dilation, 1, 1)
end

---Adds the windows that the layer's fields describe.
---@param input torch.Tensor
---@param axes nn.Axis[]
---@param pooling? boolean Padding is limited, and `ceil_mode` counts.
---@return nn.Windows
function Windows:slide(input, axes, pooling)
  local layer = self.layer
  local round = pooling and layer.ceil_mode and math.ceil or math.floor
  for i = 1, #axes do
    local size, step, padding, dilation = Windows.read(layer, axes[i])
    local dim = self.first + #self
    local extent, least = input:size(dim), dilation * (size - 1) + 1 - 2 * padding
    local positions = round((extent - least) / step) + 1
    if pooling then
      expect.that(2 * padding <= size, layer, axes[i].padding, padding, 'at most half of %d', size)
      -- A last window may be partly outside the input, but never wholly.
      positions = positions - ((positions - 1) * step >= extent + padding and 1 or 0)
      for start = -padding, dilation > extent and math.min(-1, (positions - 1) * step - padding) or -padding - 1, step do
        local holds = start % dilation < extent
        expect.that(
          holds,
          layer,
          'input',
          input,
          'an element in each window along dimension %d',
          dim
        )
      end
    end
    expect.that(positions >= 1, layer, 'input', input, 'at least %d in dimension %d', least, dim)
    self:add(extent, positions, size, step, padding, dilation)
  end
  return self
end

---Checks the sizes of a gradient, which may differ from the input's in its planes.
---@param input torch.Tensor
---@param gradOutput any
---@param planes? integer
---@param transposed? boolean The input had the positions, and the gradient has the extents.
---@return torch.Tensor gradOutput
function Windows:expectGradient(input, gradOutput, planes, transposed)
  local rank, key = input:dim(), transposed and 'extent' or 'positions'
  expect.rank(self.layer, gradOutput, rank, nil, 'gradOutput')
  for dim = 1, rank do
    local window = self[dim - self.first + 1]
    local size = window and window[key] or dim == self.first - 1 and planes
    expect.size(self.layer, gradOutput, dim, size or input:size(dim), 'gradOutput')
  end
  return gradOutput
end

---Applies a linear map along each dimension in turn.
---@param result torch.Tensor
---@param source torch.Tensor
---@param mode string As `kernels.resample` takes it.
---@param transposed? boolean
---@return torch.Tensor result
function Windows:resample(result, source, mode, transposed)
  local layer, count = self.layer, #self
  -- The last dimension is the slow one, so it goes where the tensor is smallest.
  local lastFirst = (self[count].positions > self[count].extent) ~= (transposed or false)
  for turn = 1, count do
    local axis = lastFirst and count + 1 - turn or turn
    local into = turn == count and result or buffers.scratch(layer, result)[turn]
    source =
      kernels.resample(layer, into, source, self.first + axis - 1, mode, self[axis], transposed)
  end
  return source
end

---@param result torch.Tensor
---@param source torch.Tensor
---@param weight torch.Tensor
---@param bias torch.Tensor?
---@param transposed boolean
---@return torch.Tensor result
function Windows:convolve(result, source, weight, bias, transposed)
  local kernel = transposed and kernels.convolveTransposed or kernels.convolve
  return kernel(self.layer, result, source, weight, bias, self, self.groups)
end

---Adds to the gradient of the weight that `convolve` took.
---@param total torch.Tensor
---@param scale? number
---@param input torch.Tensor
---@param gradOutput torch.Tensor
---@param transposed boolean
function Windows:addWeightGradient(total, scale, input, gradOutput, transposed)
  local wide, narrow = transposed and gradOutput or input, transposed and input or gradOutput
  kernels.convolutionWeightGradient(self.layer, total, scale or 1, wide, narrow, self, self.groups)
end

---Fields such as the steps, for a layer's text: in the order T, W, H.
---@param layer nn.Layer
---@param axes nn.Axis[]
---@param role string
---@param separator string
---@param usual integer
---@return string text, boolean unusual
function Windows.describe(layer, axes, role, separator, usual)
  local words, unusual = {}, false
  for i, axis in ipairs(axes) do
    local value = math.floor(layer[axis[role]] or usual)
    table.insert(words, i > 1 and i == #axes and i - 1 or i, value)
    unusual = unusual or value ~= usual
  end
  return table.concat(words, separator), unusual
end

return Windows
