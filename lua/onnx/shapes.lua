---Changes of shape. They look through pending values, so that filling a buffer part by part comes out
---as one Concat, and an expanded operand as a broadcast.
local shapes = {}

---@param sizes integer[]
---@return integer
function shapes.count(sizes)
  local count = 1
  for _, size in ipairs(sizes) do
    count = count * size
  end
  return count
end

---@param one integer[]
---@param other integer[]
---@return boolean
function shapes.equal(one, other)
  return table.concat(one, 'x') == table.concat(other, 'x')
end

---@param sizes integer[]
---@param dim integer
---@param size integer
---@return integer[]
function shapes.with(sizes, dim, size)
  local changed = { unpack(sizes) }
  changed[dim] = size
  return changed
end

---@param value onnx.Value
---@param sizes integer[]
---@return onnx.Value value
function shapes.sized(value, sizes)
  value.sizes = sizes
  return value
end

---@param graph onnx.Graph
---@param value onnx.Value
---@param sizes integer[]
---@return onnx.Value
function shapes.expand(graph, value, sizes)
  if value.sizes and shapes.equal(value.sizes, sizes) then
    return value
  end
  local source = value.pending == 'Expand' and value.parts[1] or value
  return graph:add({ pending = 'Expand', parts = { source }, sizes = sizes, type = value.type })
end

---@param graph onnx.Graph
---@param type string
---@param sizes integer[]
---@return onnx.Value
function shapes.unwritten(graph, type, sizes)
  return graph:add({ pending = 'unwritten', sizes = sizes, type = type })
end

---@param graph onnx.Graph
---@param value onnx.Value
---@param sizes integer[]
---@return onnx.Value
function shapes.reshape(graph, value, sizes)
  if value.sizes and shapes.equal(value.sizes, sizes) then
    return value
  elseif value.pending == 'unwritten' then
    return shapes.unwritten(graph, value.type, sizes)
  elseif value.pending == 'Expand' and shapes.count(value.parts[1].sizes) == 1 then
    return shapes.expand(graph, shapes.reshape(graph, value.parts[1], {}), sizes)
  elseif value.tensor and value.tensor:isContiguous() and sizes[1] then
    return graph:constant(value.tensor:view(unpack(sizes)), value.name)
  end
  local source = graph:use(value.operator == 'Reshape' and value[1] or value)
  if source.sizes and shapes.equal(source.sizes, sizes) then
    return source
  end
  return shapes.sized(graph.Reshape(source, graph:integers(sizes, true)), sizes)
end

---An operand of element-wise work, which pairs up with the result or broadcasts to it.
---@param graph onnx.Graph
---@param value onnx.Value
---@param sizes integer[]
---@return onnx.Value
function shapes.pair(graph, value, sizes)
  return shapes.count(value.sizes) == shapes.count(sizes) and shapes.reshape(graph, value, sizes)
    or value
end

---@param graph onnx.Graph
---@param value onnx.Value
---@param order integer[] Dimensions from 1.
---@return onnx.Value
function shapes.permute(graph, value, order)
  local sizes, perm, moves = {}, {}, false
  for i, dim in ipairs(order) do
    sizes[i], perm[i], moves = value.sizes[dim], dim - 1, moves or dim ~= i
  end
  return moves and shapes.sized(graph.Transpose(value, { perm = perm }), sizes) or value
end

---@param graph onnx.Graph
---@param parts onnx.Value[]
---@param dim integer
---@return onnx.Value
function shapes.concat(graph, parts, dim)
  local flat, length = {}, 0
  for _, part in ipairs(parts) do
    local isAlike = part.pending == 'Concat' and part.axis == dim - 1
    for _, piece in ipairs(isAlike and part.parts or { part }) do
      flat[#flat + 1], length = piece, length + piece.sizes[dim]
    end
  end
  local sizes = shapes.with(flat[1].sizes, dim, length)
  return flat[2]
      and graph:add({
        pending = 'Concat',
        parts = flat,
        axis = dim - 1,
        sizes = sizes,
        type = flat[1].type,
      })
    or flat[1]
end

---Larger than any size, so that a slice to the end does not depend on the size.
local END = 2 ^ 62

---@param graph onnx.Graph
---@param value onnx.Value
---@param dim integer
---@param start integer From 0.
---@param length integer
---@param step? integer
---@return onnx.Value
function shapes.slice(graph, value, dim, start, length, step)
  local sizes, extent = shapes.with(value.sizes, dim, length), value.sizes[dim]
  step = step or 1
  if length == extent then
    return value
  elseif value.pending == 'unwritten' then
    return shapes.unwritten(graph, value.type, sizes)
  elseif value.pending == 'Expand' then
    local own = assert(value.parts[1].sizes)
    if (own[dim - #sizes + #own] or 1) == 1 then
      return shapes.expand(graph, value.parts[1], sizes)
    end
  elseif value.pending == 'Concat' and step == 1 then
    local parts, at = {}, 0
    for _, part in ipairs(value.parts) do
      local isAlong = value.axis == dim - 1
      local first = isAlong and math.max(start - at, 0) or start
      local taken = isAlong and math.min(start + length - at, part.sizes[dim]) - first or length
      parts[#parts + 1] = taken > 0 and shapes.slice(graph, part, dim, first, taken) or nil
      at = at + part.sizes[dim]
    end
    return shapes.concat(graph, parts, value.axis + 1)
  end
  local source, stop =
    graph:use(value), start + length * step >= extent and END or start + length * step
  local lists = {}
  for i, number in ipairs({ start, stop, dim - 1, step }) do
    lists[i] = graph:integers({ number })
  end
  return shapes.sized(graph.Slice(source, unpack(lists)), sizes)
end

return shapes
