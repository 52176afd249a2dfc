---How a layer's windows move over some neighbouring dimensions of its input.
local C = require('torch.binding.library')
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local ffi = require('ffi')
local kernels = require('nn.support.kernels')
local lists = require('torch.binding.lists')

---@class nn.Windows
---@field layer nn.Layer
---@field first integer The dimension of the first window.
---@field axes integer
---@field groups integer For a convolution.
---@field extents integer[]
---@field positions integer[]
---@field fields ffi.cdata* An array of th_window.
local Windows = {}
Windows.__index = Windows

local FIELDS = 6
local Fields = ffi.typeof('int64_t[$]', FIELDS * C.TH_MAX_WINDOW_AXES)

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
  local windows = {
    layer = layer,
    first = first,
    axes = 0,
    groups = 1,
    extents = {},
    positions = {},
    fields = Fields(),
  }
  return setmetatable(windows, Windows)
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
  local fields, at = self.fields, self.axes * FIELDS
  fields[at], fields[at + 1], fields[at + 2] = extent, positions, size or 0
  fields[at + 3], fields[at + 4], fields[at + 5] = step or 1, padding or 0, dilation or 1
  self.axes = self.axes + 1
  self.extents[self.axes], self.positions[self.axes] = extent, positions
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
  local layer, padded = self.layer, false
  for i = 1, #axes do
    padded = padded or field(layer, axes[i].padding, 0, 0) > 0
  end
  local round = pooling and layer.ceil_mode and math.ceil or math.floor
  for i = 1, #axes do
    local size, step, padding, dilation = Windows.read(layer, axes[i])
    local dim = self.first + self.axes
    local extent, least = C.th_tensor_size(input, dim), dilation * (size - 1) + 1 - 2 * padding
    local positions = round((extent - least) / step) + 1
    if pooling then
      expect.that(2 * padding <= size, layer, axes[i].padding, padding, 'at most half of %d', size)
      positions = positions - (padded and (positions - 1) * step >= extent + padding and 1 or 0)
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
  local rank, sizes = C.th_tensor_rank(input), transposed and self.extents or self.positions
  expect.rank(self.layer, gradOutput, rank, nil, 'gradOutput')
  for dim = 1, rank do
    local size = sizes[dim - self.first + 1] or dim == self.first - 1 and planes
    expect.size(self.layer, gradOutput, dim, size or C.th_tensor_size(input, dim), 'gradOutput')
  end
  return gradOutput
end

---Applies a linear map along each dimension in turn.
---@param result torch.Tensor
---@param source torch.Tensor
---@param resampling integer A th_resampling.
---@param transposed? boolean
---@return torch.Tensor result
function Windows:resample(result, source, resampling, transposed)
  local layer, count = self.layer, self.axes
  -- The last dimension is the slow one, so it goes where the tensor is smallest.
  local lastFirst = (self.positions[count] > self.extents[count]) ~= (transposed or false)
  for turn = 1, count do
    local axis = lastFirst and count - turn or turn - 1
    local into = turn == count and result or buffers.scratch(layer, result)[turn]
    local window = self.fields + axis * FIELDS
    source = kernels.resample(
      layer,
      into,
      source,
      self.first + axis,
      resampling,
      window,
      not not transposed
    )
  end
  return source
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
    local value = lists.truncate(layer[axis[role]] or usual)
    table.insert(words, i > 1 and i == #axes and i - 1 or i, value)
    unusual = unusual or value ~= usual
  end
  return table.concat(words, separator), unusual
end

return Windows
