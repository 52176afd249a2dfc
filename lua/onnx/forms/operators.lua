---The forms that declarations name in their field `onnx`. Most are one ONNX operator with its
---arguments translated. A form asks for values by name, as a gradient's rule does: the operation's
---parameters, `graph`, the result's `sizes` and `type`, `axis` for `dim`, and `named` for all of these.
local Graph = require('onnx.Graph')
local shapes = require('onnx.shapes')
local transformer = require('onnx.forms.transformer')
local windows = require('onnx.forms.windows')

---@type table<string, function>
local forms = {
  Attention = transformer.Attention,
  LayerNormalization = transformer.LayerNormalization,
  Rotary = transformer.Rotary,
  Conv = windows.convolution(false),
  ConvTranspose = windows.convolution(true),
  MaxPool = windows.maxPool,
  MaxUnpool = windows.unpool,
  Resample = windows.resample,
}

-- Copies and fills. The tracer converts a form's result to the right type, and broadcasts it.

function forms.Identity(x, source)
  return source or x
end

function forms.Constant(graph, value, type)
  return graph:cast(value or 0, type)
end

function forms.Where(graph, x, mask, value, sizes)
  local condition = graph:cast(shapes.pair(graph, mask, sizes), 'Bool')
  return graph.Where(condition, graph:cast(value, x.type), x)
end

function forms.Tile(graph, x, sizes)
  local own, repeats = {}, {}
  for dim, size in ipairs(sizes) do
    own[dim] = x.sizes[dim - #sizes + #x.sizes] or 1
    repeats[dim] = size / own[dim]
  end
  return graph.Tile(shapes.reshape(graph, x, own), graph:integers(repeats))
end

function forms.Concat(graph, parts, dim, sizes)
  for i, part in ipairs(parts) do
    parts[i] = shapes.reshape(graph, part, shapes.with(sizes, dim, part.sizes[dim] or 1))
  end
  return shapes.concat(graph, parts, dim)
end

function forms.Trilu(graph, x, offset, operation)
  return graph.Trilu(x, graph:scalar(offset, 'Long'), { upper = operation.with[1] and 1 or 0 })
end

-- Selection

function forms.Embedding(graph, weight, indices)
  return forms.Gather(graph, weight, indices, 0)
end

function forms.Gather(graph, x, indices, axis)
  local vector = shapes.reshape(graph, indices, { shapes.count(indices.sizes) })
  return graph.Gather(x, graph:fromZero(vector), { axis = axis })
end

function forms.GatherElements(graph, x, indices, axis)
  return graph.GatherElements(x, graph:fromZero(indices), { axis = axis })
end

function forms.ScatterElements(graph, x, indices, source, value, axis)
  source = source or shapes.expand(graph, graph:cast(value, x.type), indices.sizes)
  for dim, size in ipairs(indices.sizes) do
    source = shapes.slice(graph, source, dim, 0, size)
  end
  return graph.ScatterElements(x, graph:fromZero(indices), source, { axis = axis })
end

---Whole slices at a vector of indices.
local function scatterSlices(graph, x, indices, source, axis, reduction)
  local column = {}
  for dim in ipairs(x.sizes) do
    column[dim] = dim == axis + 1 and shapes.count(indices.sizes) or 1
  end
  local sizes = shapes.with(x.sizes, axis + 1, column[axis + 1])
  local positions =
    shapes.expand(graph, shapes.reshape(graph, graph:fromZero(indices), column), sizes)
  source = shapes.expand(graph, shapes.pair(graph, graph:cast(source, x.type), sizes), sizes)
  return graph.ScatterElements(x, positions, source, { axis = axis, reduction = reduction })
end

function forms.ScatterSlices(graph, x, indices, source, value, axis)
  return scatterSlices(graph, x, indices, source or value, axis, nil)
end

function forms.AddSlices(graph, x, indices, source, axis)
  return scatterSlices(graph, x, indices, source, axis, 'add')
end

function forms.TopK(graph, x, axis, sizes, descending, largest)
  local attributes = { axis = axis, largest = (descending or largest) and 1 or 0 }
  local values = graph.TopK(x, graph:integers({ sizes[axis + 1] }), attributes)
  return values, graph:fromOne(graph:second(values, 'Long'), 'Long')
end

-- Reductions

---@param graph onnx.Graph
---@param operator string
---@param x onnx.Value
---@param named table With no `dim` in it, all elements are reduced.
---@return onnx.Value
local function reduce(graph, operator, x, named)
  local axes = named.dim and { named.axis }
  x = graph:cast(x, Graph.isInteger(x.type) and 'Long' or x.type)
  if operator == 'ReduceSum' then
    return graph.ReduceSum(x, axes and graph:integers(axes), { keepdims = axes and 1 or 0 })
  end
  return graph:node(operator, x, { axes = axes, keepdims = axes and 1 or 0 })
end

for _, operator in ipairs({ 'ReduceSum', 'ReduceProd', 'ReduceMean' }) do
  forms[operator] = function(graph, x, named)
    return reduce(graph, operator, x, named)
  end
end

for _, extreme in ipairs({ 'Min', 'Max' }) do
  forms['Reduce' .. extreme] = function(graph, x, dim, axis, named)
    local positions = dim
      and graph:fromOne(graph:node('Arg' .. extreme, x, { axis = axis }), 'Long')
    return reduce(graph, 'Reduce' .. extreme, x, named), positions
  end
end

function forms.Variance(graph, x, biased, sizes, named)
  local centred = graph.Sub(x, reduce(graph, 'ReduceMean', x, named))
  local variance = reduce(graph, 'ReduceMean', graph.Mul(centred, centred), named)
  local count = graph:cast(graph:integers({ shapes.count(x.sizes) / shapes.count(sizes) }), x.type)
  return biased and variance or graph.Mul(variance, graph.Div(count, graph.Sub(count, 1)))
end

function forms.Deviation(graph, x, biased, sizes, named)
  return graph.Sqrt(forms.Variance(graph, x, biased, sizes, named))
end

function forms.Norm(graph, x, y, p, named)
  x = y and graph.Sub(x, shapes.pair(graph, y, x.sizes)) or x
  if p == 1 or p == 2 then
    return reduce(graph, 'ReduceL' .. p, x, named)
  elseif math.abs(p) == math.huge then
    return reduce(graph, p > 0 and 'ReduceMax' or 'ReduceMin', graph.Abs(x), named)
  elseif p == 0 then
    return reduce(graph, 'ReduceSum', graph.Abs(graph.Sign(x)), named)
  end
  return graph.Pow(reduce(graph, 'ReduceSum', graph.Pow(graph.Abs(x), p), named), 1 / p)
end

function forms.CumSum(graph, x, axis)
  return graph.CumSum(x, graph:scalar(axis, 'Long'))
end

function forms.Softmax(graph, x, input, axis, logarithm, operation)
  local isLogarithm = logarithm or operation.with and operation.with[1]
  return graph:node(isLogarithm and 'LogSoftmax' or 'Softmax', x or input, { axis = axis })
end

-- Products

function forms.Dot(graph, x, y)
  return reduce(graph, 'ReduceSum', graph.Mul(x, shapes.reshape(graph, y, x.sizes)), {})
end

function forms.MatMul(graph, left, right, alpha, beta, addend, sizes, type)
  left, right = graph:cast(left, type), graph:cast(right, type)
  local product
  if #left.sizes == 1 then
    product = graph.Mul(graph.Unsqueeze(left, graph:integers({ 1 })), right)
  else
    product = graph.MatMul(left, right)
  end
  product = #left.sizes > #sizes
      and #left.sizes == 3
      and graph.ReduceSum(product, graph:integers({ 0 }), { keepdims = 0 })
    or product
  product = (alpha or 1) == 1 and product or graph.Mul(product, graph:cast(alpha, type))
  if not addend or beta == 0 then
    return product
  end
  addend = shapes.pair(graph, addend, sizes)
  addend = addend.pending == 'Expand' and addend.parts[1] or addend
  return graph.Add(product, beta == 1 and addend or graph.Mul(addend, graph:cast(beta, type)))
end

function forms.Distances(graph, x, y, gain)
  local function rows(value, axis)
    return graph.Unsqueeze(graph.Flatten(value), graph:integers({ axis }))
  end
  local squares =
    graph.ReduceSumSquare(graph.Sub(rows(x, 1), rows(y, 0)), { axes = { 2 }, keepdims = 0 })
  return gain and graph.Mul(squares, gain) or graph.Sqrt(squares)
end

-- Layers

function forms.Gemm(graph, input, x, weight, bias, type)
  input = input or x
  weight, bias = graph:cast(weight, type), bias and graph:cast(bias, type)
  if #input.sizes == 2 then
    return graph.Gemm(input, weight, bias, { transB = 1 })
  end
  local product = graph.MatMul(input, graph.Transpose(weight))
  return bias and graph.Add(product, bias) or product
end

---@param graph onnx.Graph
---@param value onnx.Value?
---@param default number
---@param input onnx.Value
---@return onnx.Value
local function perChannel(graph, value, default, input)
  local sizes = { input.sizes[2] }
  return value and shapes.reshape(graph, value, sizes)
    or shapes.expand(graph, graph:scalar(default, input.type), sizes)
end

function forms.BatchNormalization(graph, input, mean, variance, weight, bias, eps)
  local scale, shift = perChannel(graph, weight, 1, input), perChannel(graph, bias, 0, input)
  return graph.BatchNormalization(input, scale, shift, mean, variance, { epsilon = eps })
end

---With the statistics of the input itself, as in a layer that stays in training mode.
function forms.Standardize(graph, input, weight, bias, eps)
  local axes, spread = { 0 }, { -1 }
  for axis = 2, #input.sizes - 1 do
    axes[axis], spread[axis] = axis, 1
  end
  local mean = graph.ReduceMean(input, { axes = axes })
  local centred = graph.Sub(input, mean)
  local variance = graph.ReduceMean(graph.Mul(centred, centred), { axes = axes })
  local result = graph.Div(centred, graph.Sqrt(graph.Add(variance, eps)))
  for _, step in ipairs({ { 'Mul', weight }, { 'Add', bias } }) do
    result = step[2] and graph:node(step[1], result, graph.Reshape(step[2], graph:integers(spread)))
      or result
  end
  return result,
    graph.Reshape(mean, graph:integers({ -1 })),
    graph.Reshape(variance, graph:integers({ -1 }))
end

return forms
