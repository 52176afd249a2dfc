---Views that several layers take of their tensors.
local buffers = require('nn.support.buffers')
local expect = require('nn.support.expect')
local extend = require('torch.extend')
local torch = require('torch')

local shapes = {}

shapes.sizesOf = extend.sizesOf

---The number of storage elements from a tensor's first element to its last.
---@param tensor torch.Tensor
---@return integer
function shapes.spanOf(tensor)
  local span = math.min(tensor:dim(), 1)
  for dim = 1, tensor:dim() do
    span = span + (tensor:size(dim) - 1) * tensor:stride(dim)
  end
  return span
end

---Sizes from a constructor: numbers, or a LongStorage.
---@param layer nn.Layer
---@param ... any
---@return torch.Storage
function shapes.given(layer, ...)
  local sizes = torch.isStorage((...)) and (...):totable() or { ... }
  for i = 1, math.max(#sizes, 1) do
    local size = tonumber(sizes[i])
    local holds = size and size < 2 ^ 63 and (size >= 1 or size == -1)
    sizes[i] = expect.that(holds, layer, 'sizes', size or sizes[i], 'whole numbers of 1 or more')
  end
  return torch.LongStorage(sizes)
end

---A vector or a matrix, as a matrix.
---@param layer nn.Layer
---@param value any
---@param width? integer
---@param argument? string
---@return torch.Tensor
function shapes.rows(layer, value, width, argument)
  local rank = expect.rank(layer, value, 1, 2, argument)
  if width then
    expect.size(layer, value, rank, width, argument)
  end
  return rank == 2 and value or value:unsqueeze(1)
end

---Drops the batch dimension of a result, if the input had none.
---@param result torch.Tensor
---@param input torch.Tensor
---@return torch.Tensor result
function shapes.unbatch(result, input)
  if input:dim() == 1 then
    torch.squeeze(result, result, 1)
  end
  return result
end

---A tensor with `rank` dimensions, of which `dim` holds all its elements.
---@param vector torch.Tensor
---@param dim integer
---@param rank integer
---@return torch.Tensor
function shapes.along(vector, dim, rank)
  local sizes = {}
  for i = 1, rank do
    sizes[i] = i == dim and -1 or 1
  end
  return vector:contiguous():view(unpack(sizes))
end

---One slice without its dimension, but of a vector a vector of one element.
---@param tensor torch.Tensor
---@param dim integer
---@param index integer
---@return torch.Tensor
function shapes.slice(tensor, dim, index)
  return tensor:dim() > 1 and tensor:select(dim, index) or tensor:narrow(1, index, 1)
end

---The sizes of tensors that are joined along `dim`.
---@param layer nn.Layer
---@param parts any[]
---@param dim integer
---@param uneven boolean The other sizes may differ, and the largest counts.
---@param argument string
---@return integer[]
function shapes.joinedSizes(layer, parts, dim, uneven, argument)
  local sizes = extend.sizesOf(parts[1])
  for i = 2, #parts do
    expect.rank(layer, parts[i], #sizes, nil, argument)
    for d, size in ipairs(sizes) do
      if d ~= dim and not uneven then
        expect.size(layer, parts[i], d, size, argument)
      end
      sizes[d] = d == dim and size + parts[i]:size(d) or math.max(size, parts[i]:size(d))
    end
  end
  return sizes
end

---The views of `whole` that those tensors fill: in a row along `dim`, and centred along the others.
---@param whole torch.Tensor
---@param parts torch.Tensor[]
---@param dim integer
---@return torch.Tensor[]
function shapes.parts(whole, parts, dim)
  local views, first = {}, 1
  for i, part in ipairs(parts) do
    views[i], first = whole:narrow(dim, first, part:size(dim)), first + part:size(dim)
    for d = 1, whole:dim() do
      local spare = views[i]:size(d) - part:size(d)
      if spare > 0 then
        views[i] = views[i]:narrow(d, math.floor(spare / 2) + 1, part:size(d))
      end
    end
  end
  return views
end

---Points a field at `source` with other sizes, or at a copy if that is not contiguous.
---@param layer nn.Layer
---@param key string
---@param source torch.Tensor
---@param ... integer
---@return torch.Tensor
function shapes.viewInto(layer, key, source, ...)
  return torch.view(buffers.like(layer, key, source), buffers.contiguous(layer, key, source), ...)
end

---The backward pass of a layer that only changes sizes.
---@param layer nn.Layer
---@param input any
---@param gradOutput any
---@return torch.Tensor
function shapes.viewGradient(layer, input, gradOutput)
  local count = expect.tensor(layer, input):nElement()
  local holds = expect.tensor(layer, gradOutput, 'gradOutput'):nElement() == count
  expect.that(holds, layer, 'gradOutput', gradOutput, '%d elements', count)
  return shapes.viewInto(layer, 'gradInput', gradOutput, unpack(extend.sizesOf(input)))
end

---The text of a layer that pads four sides.
---@param layer nn.Layer
---@return string
function shapes.describeBorders(layer)
  local format = '%s(l=%d, r=%d, t=%d, b=%d)'
  return format:format(torch.type(layer), layer.pad_l, layer.pad_r, layer.pad_t, layer.pad_b)
end

return shapes
