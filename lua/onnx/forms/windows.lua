---The ONNX forms of nn's kernels that move a window over their input.
local shapes = require('onnx.shapes')
local torch = require('torch')

local windows = {}

---ONNX's windows need a batch and channels before the dimensions that they move over.
---@param graph onnx.Graph
---@param input onnx.Value
---@param axes integer
---@param f fun(batch: onnx.Value): ...
---@return onnx.Value ...
function windows.batched(graph, input, axes, f)
  local added = { unpack({ 0, 1 }, 1, axes + 2 - #input.sizes) }
  if not added[1] then
    return f(input)
  end
  local results = { f(graph.Unsqueeze(input, graph:integers(added))) }
  for i, result in ipairs(results) do
    results[i] = graph.Squeeze(result, graph:integers(added))
  end
  return unpack(results)
end

---@param graph onnx.Graph
---@param input onnx.Value
---@param mode string
---@param margins table<integer, integer[]> By dimension, the elements to add before and after.
---@return onnx.Value
function windows.pad(graph, input, mode, margins)
  local rank, pads = #input.sizes, {}
  for dim = 1, rank do
    pads[dim], pads[rank + dim] = unpack(margins[dim] or { 0, 0 })
  end
  return graph.Pad(input, graph:integers(pads), { mode = mode })
end

---@param list nn.Window[]
---@return table attributes With the same padding on both sides.
local function attributesOf(list)
  local attributes = { kernel_shape = {}, strides = {}, dilations = {}, pads = {} }
  for i, window in ipairs(list) do
    attributes.kernel_shape[i], attributes.strides[i] = window.size, window.step
    attributes.dilations[i] = window.dilation
    attributes.pads[i], attributes.pads[#list + i] = window.padding, window.padding
  end
  return attributes
end

---@param window nn.Window
---@return integer spare The elements of the padded extent after the last window.
local function spareOf(window)
  local reach = (window.positions - 1) * window.step + (window.size - 1) * window.dilation + 1
  return window.extent + 2 * window.padding - reach
end

---@param transposed boolean
---@return function form
function windows.convolution(transposed)
  return function(graph, input, weight, bias, named)
    local list, groups = named.windows, named.groups
    local attributes, planes = attributesOf(list), input.sizes[#input.sizes - #list]
    local leading = transposed and { planes, 0 } or { 0, planes / groups }
    leading[transposed and 2 or 1] = shapes.count(weight.sizes)
      / shapes.count(attributes.kernel_shape)
      / math.max(unpack(leading))
    attributes.group, attributes.output_padding = groups, transposed and {} or nil
    for i, window in ipairs(list) do
      leading[i + 2] = window.size
      if transposed then
        attributes.output_padding[i] = spareOf(window)
      end
    end
    local filters = shapes.reshape(graph, weight, leading)
    bias = bias and shapes.reshape(graph, bias, { shapes.count(bias.sizes) })
    return windows.batched(graph, input, #list, function(batch)
      return graph:node(transposed and 'ConvTranspose' or 'Conv', batch, filters, bias, attributes)
    end)
  end
end

---@param extent integer
---@param positions integer
---@param position integer From 0.
---@return integer start, integer length Of a window that adapts to the sizes.
local function adaptiveSpan(extent, positions, position)
  local start = math.floor(position * extent / positions)
  return start, math.ceil((position + 1) * extent / positions) - start
end

---@param graph onnx.Graph
---@param input onnx.Value
---@param list nn.Window[]
---@return onnx.Value
local function adaptiveMaxima(graph, input, list)
  for i, window in ipairs(list) do
    local dim, parts = #input.sizes - #list + i, {}
    for position = 1, window.positions do
      local span =
        shapes.slice(graph, input, dim, adaptiveSpan(window.extent, window.positions, position - 1))
      parts[position] = shapes.sized(
        graph.ReduceMax(span, { axes = { dim - 1 } }),
        shapes.with(input.sizes, dim, 1)
      )
    end
    input = shapes.concat(graph, parts, dim)
  end
  return input
end

function windows.maxPool(graph, caller, input, offsets, named)
  local list = named.windows
  if offsets then
    error('ONNX has no fractional pooling', 0)
  elseif list[1].size == 0 then
    return adaptiveMaxima(graph, input, list)
  end
  local attributes = attributesOf(list)
  attributes.ceil_mode = type(caller) == 'table' and caller.ceil_mode and 1 or 0
  for i, window in ipairs(list) do
    -- ONNX keeps a last window that starts in the padding, so less padding takes its place.
    if attributes.ceil_mode == 1 and spareOf(window) > 0 then
      attributes.pads[#list + i] = window.padding - spareOf(window)
    end
    if attributes.pads[#list + i] < 0 then
      local dim = #input.sizes - #list + i
      input = shapes.slice(graph, input, dim, 0, window.extent + attributes.pads[#list + i])
      attributes.pads[#list + i] = 0
    end
  end
  return windows.batched(graph, input, #list, function(batch)
    local maxima, extents = graph.MaxPool(batch, attributes), graph.Shape(batch, { start = 2 })
    extents.type = 'Long'
    -- ONNX counts positions through the whole batch, and we within one channel.
    return maxima,
      graph:fromOne(graph.Mod(graph:second(maxima, 'Long'), graph.ReduceProd(extents)), 'Long')
  end)
end

function windows.unpool(graph, input, indices, sizes, named)
  local rows = {}
  for dim = 1, #sizes - #named.windows + 1 do
    rows[dim] = dim <= #sizes - #named.windows and 0 or -1
  end
  local function flat(value)
    return graph.Reshape(value, graph:integers(rows))
  end
  local zeros = flat(shapes.expand(graph, graph:scalar(0, input.type), sizes))
  local attributes = { axis = -1, reduction = 'add' }
  local filled =
    graph.ScatterElements(zeros, flat(graph:fromZero(indices)), flat(input), attributes)
  return shapes.reshape(graph, filled, sizes)
end

---Any of these maps along a dimension is a product with what it makes of an identity matrix.
local function byMatrix(graph, caller, input, dim, mode, window, transposed)
  local identity = torch.eye(input.sizes[dim], 'torch.DoubleTensor')
  local matrix = require('nn.support.kernels').resample(
    caller,
    identity.new(),
    identity,
    2,
    mode,
    window,
    transposed
  )
  local order = {}
  for i = 1, #input.sizes do
    order[i] = i == dim and #input.sizes or i == #input.sizes and dim or i
  end
  local turned = shapes.permute(graph, input, order)
  local product = graph.MatMul(turned, graph:cast(graph:constant(matrix), input.type))
  return shapes.permute(
    graph,
    shapes.sized(product, shapes.with(turned.sizes, #order, matrix:size(2))),
    order
  )
end

function windows.resample(graph, caller, input, dim, mode, window, transposed, sizes)
  local rank, after = #input.sizes, window.positions - window.extent - window.padding
  local isBorder = (
    mode == 'replicate' or mode == 'reflect' and math.max(window.padding, after) < window.extent
  ) and math.min(window.padding, after) >= 0
  local isMean = mode == 'mean' or mode == 'paddedMean' or mode == 'sum'
  if transposed then
    return byMatrix(graph, caller, input, dim, mode, window, transposed)
  elseif isBorder then
    return windows.pad(
      graph,
      input,
      mode == 'reflect' and mode or 'edge',
      { [dim] = { window.padding, after } }
    )
  elseif mode == 'nearest' or mode == 'linear' and rank == 4 then
    return graph.Resize(input, false, false, graph:integers(sizes), {
      mode = mode,
      nearest_mode = 'floor',
      coordinate_transformation_mode = mode == 'linear' and 'align_corners' or 'asymmetric',
    })
  elseif mode == 'mean' and window.size == 0 and window.positions == 1 then
    return graph.ReduceMean(input, { axes = { dim - 1 } })
  elseif
    not isMean
    or window.size == 0
    or dim <= 2
    or rank > 5
    or spareOf(window) < 0
    or spareOf(window) >= window.step
    or type(caller) == 'table' and caller.ceil_mode
  then
    return byMatrix(graph, caller, input, dim, mode, window, transposed)
  end
  local list = {}
  for i = 3, rank do
    list[i - 2] = i == dim and window or { size = 1, step = 1, padding = 0 }
  end
  local attributes = attributesOf(list)
  attributes.dilations, attributes.count_include_pad = nil, mode == 'mean' and 0 or 1
  local mean = graph.AveragePool(input, attributes)
  return mode == 'sum' and graph.Mul(mean, window.size) or mean
end

return windows
