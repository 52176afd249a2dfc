---The ONNX forms of the fused operations of nn.functional. Each follows the length of its input.
local shapes = require('onnx.shapes')
local torch = require('torch')

local transformer = {}

---@param graph onnx.Graph
---@param value onnx.Value
---@param dim integer
---@return onnx.Value size A scalar.
local function sizeOf(graph, value, dim)
  local size = graph.Shape(value, { start = dim - 1, ['end'] = dim })
  size.type = 'Long'
  return graph.Squeeze(size)
end

---@param graph onnx.Graph
---@param count onnx.Value
---@return onnx.Value column From 0.
local function positionsTo(graph, count)
  return graph.Unsqueeze(graph.Range(0, count, 1), graph:integers({ 1 }))
end

function transformer.LayerNormalization(graph, x, weight, bias, eps, centred)
  local size = { x.sizes[#x.sizes] }
  weight = weight and graph:cast(weight, x.type)
    or shapes.expand(graph, graph:scalar(1, x.type), size)
  if centred then
    return graph.LayerNormalization(x, weight, bias and graph:cast(bias, x.type), { epsilon = eps })
  end
  local power = graph.ReduceMean(graph.Mul(x, x), { axes = { -1 } })
  return graph.Mul(graph.Div(x, graph.Sqrt(graph.Add(power, eps))), weight)
end

function transformer.Rotary(graph, x, start, base, frequencies, inverse)
  local rank = #x.sizes
  local half = x.sizes[rank] / 2
  frequencies = frequencies
    or graph:constant(torch.pow(base, torch.DoubleTensor():range(0, half - 1) / -half))
  local positions =
    graph:cast(graph.Add(positionsTo(graph, sizeOf(graph, x, rank - 1)), start), x.type)
  local angles = graph.Mul(positions, graph:cast(frequencies, x.type))
  local cosine, sine = graph.Cos(angles), graph.Sin(inverse and graph.Neg(angles) or angles)
  local low, high = shapes.slice(graph, x, rank, 0, half), shapes.slice(graph, x, rank, half, half)
  return graph.Concat(
    graph.Sub(graph.Mul(low, cosine), graph.Mul(high, sine)),
    graph.Add(graph.Mul(high, cosine), graph.Mul(low, sine)),
    { axis = -1 }
  )
end

function transformer.Attention(graph, q, k, v, mask, scale, causal)
  local rank, order = #q.sizes, {}
  local heads, shared = q.sizes[rank - 2], k.sizes[rank - 2]
  local visible = mask and graph:cast(mask, 'Bool')
  if causal then
    local queries, keys = sizeOf(graph, q, rank - 1), sizeOf(graph, k, rank - 1)
    local last = graph.Add(positionsTo(graph, queries), graph.Sub(keys, queries))
    local earlier = graph.LessOrEqual(graph.Range(0, keys, 1), last)
    visible = visible and graph.And(visible, earlier) or earlier
  end
  if shared < heads then
    local serving = graph:constant(torch.LongTensor():range(0, heads - 1):div(heads / shared))
    k, v = graph.Gather(k, serving, { axis = -3 }), graph.Gather(v, serving, { axis = -3 })
  end
  for dim = 1, rank do
    order[dim] = dim == rank and rank - 2 or dim == rank - 1 and rank - 1 or dim - 1
  end
  local scores = graph.Mul(graph.MatMul(q, graph.Transpose(k, { perm = order })), scale)
  local weights = graph.Softmax(visible and graph.Where(visible, scores, -math.huge) or scores)
  -- A query that sees no key gives zeros.
  return graph.MatMul(visible and graph.Where(visible, weights, 0) or weights, v)
end

return transformer
