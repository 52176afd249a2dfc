---Tensors made from numbers, and from the parts of other tensors.
local C = require('torch.binding.library')
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local ffi = require('ffi')
local p = require('torch.binding.parameters')
local types = require('torch.binding.types')

declare.topic('Constructors')

local result, x = p.result(), p.tensor('x')
local first, last, offset = p.number('first'), p.number('last'), p.integer('offset', 0)

---@param name string
---@param doc string
---@param overload torch.Overload
local function declareFilling(name, doc, overload)
  declare.both(name, { doc = doc, selfIsResult = true, overload })
end

for name, value in pairs({ zeros = 0, ones = 1 }) do
  declareFilling(name, ('A tensor of %s.'):format(name), {
    result,
    p.sizes('sizes'),
    call = function(tensor, rank, sizes)
      return C.th_full(tensor, rank, sizes, value)
    end,
  })
end

declareFilling(
  'eye',
  'An identity matrix; square unless told.',
  { result, p.integer('rows'), p.integer('columns', 0), call = C.th_eye }
)
declareFilling(
  'range',
  '`first`, `first + step` and so on, up to `last`.',
  { result, first, last, p.number('step', 1), call = C.th_range }
)
declareFilling(
  'linspace',
  'Evenly spaced reals.',
  { result, first, last, p.integer('count', 100), call = C.th_linspace }
)
declareFilling(
  'logspace',
  '10 to the powers that `linspace` gives.',
  { result, first, last, p.integer('count', 100), call = C.th_logspace }
)

declare.both('reshape', {
  doc = 'A copy with other sizes of the same element count.',
  { result, x, p.sizes('sizes'), call = C.th_reshape },
})

declare.both('repeatTensor', {
  doc = 'A copy that is tiled `counts` times along each dimension, with new leading ones if need be.',
  { result, x, p.sizes('counts'), call = C.th_repeat },
})

declare.both('diag', {
  doc = "A diagonal matrix from a vector, or a copy of a matrix's diagonal. A positive offset is above it.",
  { result, x, offset, call = C.th_diag },
})

for name, side in pairs({ tril = 'lower', triu = 'upper' }) do
  declare.both(name, {
    doc = ('A matrix with zeros outside its %s triangle.'):format(side),
    {
      result,
      x,
      offset,
      call = function(triangle, matrix, diagonal)
        return C.th_triangle(triangle, matrix, diagonal, side == 'upper')
      end,
    },
  })
end

---@param joined? torch.Tensor
---@param parts torch.Tensor[]
---@param dim? number
---@return torch.Tensor
local function concatenate(joined, parts, dim)
  local count, rank, held = #parts, 1, {}
  for i = 1, math.max(count, 1) do
    held[i] = parts[i]
    check.that(types.ofTensor(held[i]), 'torch.cat', ('parts[%d]'):format(i), 'a tensor', held[i])
    rank = math.max(rank, C.th_tensor_rank(held[i]))
  end
  joined = joined or types.of(held[1]).newTensor()
  local pointers = ffi.new('void *[?]', count)
  errors.check('torch.cat', function()
    for i = 1, count do
      pointers[i - 1] = C.th_lua_object(held[i])
    end
    return C.th_cat(joined, pointers, count, (dim == nil or dim == -1) and rank or dim)
  end)
  return joined
end

local given, dim = p.optional(p.tensor('result')), p.optional(p.integer('dim'))
declare.both('cat', {
  doc = 'Joins tensors along `dim`, by default their last. Empty ones are skipped, and missing last '
    .. 'dimensions count as size 1.',
  {
    given,
    x,
    p.tensor('y'),
    dim,
    run = function(joined, a, b, along)
      return concatenate(joined, { a, b }, along)
    end,
  },
  { given, p.table('parts'), dim, run = concatenate },
})
