---Tensors made from the parts of other tensors.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local ffi = require('ffi')
local rules = require('torch.gradient.rules')
local steps = require('torch.tensor.steps')
local torch = require('torch.public')
local types = require('torch.binding.types')

declare.topic('Constructors')

local X = '[out result: Tensor], x: Tensor, '

declare.both('reshape', {
  doc = 'A copy with other sizes and the same number of elements.',
  steps.add('reshape', {
    X .. 'sizes: LongStorage|integer...',
    call = C.th_reshape,
    gradient = { x = rules.same },
    onnx = 'Identity',
  }),
})

local function sumOfTiles(g, sizes)
  local tiled, skipped = {}, g:dim() - #sizes
  for dim = 1, g:dim() do
    local size = sizes[dim - skipped] or 1
    tiled[2 * dim - 1], tiled[2 * dim] = g:size(dim) / size, size
  end
  local total = g:contiguous():view(unpack(tiled))
  for dim = 1, #tiled, 2 do
    total = tiled[dim] > 1 and total:sum(dim) or total
  end
  return total
end

declare.both('repeatTensor', {
  doc = 'A copy that is tiled `counts` times along each dimension. More counts than dimensions add '
    .. 'leading ones.',
  {
    X .. 'counts: LongStorage|integer...',
    call = C.th_repeat,
    gradient = { x = sumOfTiles },
    onnx = 'Tile',
  },
})

local function diagonalGradient(g, zeros, offset)
  local found = torch.diag(g, offset)
  if zeros:dim() == 1 then
    return found
  end
  local rows, columns =
    math.min(found:size(1), zeros:size(1)), math.min(found:size(2), zeros:size(2))
  zeros:sub(1, rows, 1, columns):copy(found:sub(1, rows, 1, columns))
  return zeros
end

declare.both('diag', {
  doc = "A diagonal matrix from a vector, or a copy of a matrix's diagonal. A positive `offset` is "
    .. 'above the main diagonal.',
  { X .. '[offset: integer = 0]', call = C.th_diag, gradient = { x = diagonalGradient } },
})

for name, side in pairs({ tril = 'lower', triu = 'upper' }) do
  declare.both(name, {
    doc = ('A copy of a matrix with zeros outside its %s triangle.'):format(side),
    {
      X .. '[offset: integer = 0]',
      call = C.th_triangle,
      with = { side == 'upper' },
      onnx = 'Trilu',
      gradient = {
        x = function(g, offset)
          return torch[name](g, offset)
        end,
      },
    },
  })
end

steps.add('cat', {
  'out result: Tensor, parts: table, dim: integer, lengths: table',
  call = function(result, parts, dim)
    local pointers = ffi.new('void *[?]', #parts)
    for i, part in ipairs(parts) do
      pointers[i - 1] = C.th_lua_object(part)
    end
    return C.th_cat(result, pointers, #parts, dim)
  end,
  onnx = 'Concat',
  gradient = {
    lengths = false,
    parts = function(g, dim, lengths)
      local slices, first = {}, 1
      for i, length in ipairs(lengths) do
        slices[i], first = length > 0 and g:narrow(dim, first, length), first + length
      end
      return slices
    end,
  },
})

---@param name string
---@param result? torch.Tensor
---@param parts torch.Tensor[]
---@param dim? number
---@return torch.Tensor
local function concatenate(name, result, parts, dim)
  local rank, held = 1, {}
  for i = 1, math.max(#parts, 1) do
    held[i] = parts[i]
    if not types.ofTensor(held[i]) then
      check.that(false, name, ('parts[%d]'):format(i), 'a tensor', held[i])
    end
    rank = math.max(rank, C.th_tensor_rank(held[i]))
  end
  dim = dim or -1
  dim = dim < 0 and -dim <= rank and rank + dim + 1 or dim
  local lengths = {}
  for i, part in ipairs(held) do
    lengths[i] = math.max(C.th_tensor_size(part, dim), math.min(C.th_tensor_rank(part), 1))
  end
  return steps.cat(name, result or types.of(held[1]).newTensor(), held, dim, lengths)
end

declare.both('cat', {
  doc = 'Joins tensors along `dim`, by default their last dimension. Empty tensors are skipped, and '
    .. 'missing last dimensions count as size 1.',
  {
    '[result: Tensor], x: Tensor, y: Tensor, [dim: integer]',
    run = function(result, x, y, dim)
      return concatenate('torch.cat', result, { x, y }, dim)
    end,
  },
  {
    '[result: Tensor], parts: table, [dim: integer]',
    run = function(result, parts, dim)
      return concatenate('torch.cat', result, parts, dim)
    end,
  },
})

return { concatenate = concatenate }
